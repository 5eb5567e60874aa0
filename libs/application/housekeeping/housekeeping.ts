/** Collecting what is no longer needed. No revision, draft or audit record is ever among it. */
import { refusalIn } from '../attempts.js';
import { refreshStaleClusters } from '../clusters/refresh.js';
import type { Dependencies } from '../context.js';
import type { Tables } from '../ports/store.js';

const HOUR_MS = 60 * 60 * 1000;
/** How long an operation can be followed, and an idempotency key is remembered. */
const OPERATION_LIFETIME_MS = 24 * HOUR_MS;
const COLLECT_EVERY_MS = 6 * HOUR_MS;
/** Far longer than any write, fetch or backup that may have read a manifest before it went. */
const UNUSED_CONTENT_LIFETIME_MS = 24 * HOUR_MS;

/** A content goes once every pass for a day has found it unused. */
export async function collectContents({ housekeeping }: Tables, now = new Date()): Promise<void> {
  await housekeeping.markUnusedContents(now);
  await housekeeping.deleteContentsUnusedSince(new Date(+now - UNUSED_CONTENT_LIFETIME_MS));
}

/** Every worker runs this now and then. A chore that fails holds up no other. */
export async function tidyUp({ store, eventRetentionMs }: Dependencies): Promise<void> {
  const { tables } = store;
  const keptSince = new Date(Date.now() - eventRetentionMs);
  const chores: (() => Promise<unknown>)[] = [
    // Nothing else tells a set that its author's rights, or its upstream's labels, have changed.
    () => tables.variants.wake('all'),
    () => refreshStaleClusters(tables),
    // Nor does anything tell a binding that its repository's policy has.
    () => tables.bindings.wake('all'),
    () => tables.bindings.deleteUnusedSources(),
    () => tables.events.prune(keptSince),
    () => tables.deliveries.prune(keptSince),
    () => tables.rollouts.prune(keptSince),
    () => tables.operations.deleteFinished(new Date(Date.now() - OPERATION_LIFETIME_MS)),
    () => tables.housekeeping.deletePreviews(keptSince),
    () => tables.housekeeping.deleteDeadJobs(keptSince),
    () => tables.housekeeping.scheduleCollection(new Date(Date.now() + COLLECT_EVERY_MS)),
  ];
  const faults: unknown[] = [];
  for (const chore of chores) {
    await chore().catch((error: unknown) => {
      // With the database away, each of the rest would wait for it in turn.
      if (refusalIn(error)?.code === 'UNAVAILABLE') throw error;
      faults.push(error);
    });
  }
  if (faults.length > 0) throw new AggregateError(faults, 'Some of the housekeeping failed');
}
