/** Everything here runs under the update's lock. */
import type { EventOf } from '#contract/actions.js';
import type { Outcome } from '#contract/bulk-updates.js';
import type { Db } from '#kernel/db.js';
import { defineHook } from '#kernel/hooks.js';
import { EVERYWHERE } from '#kernel/rights/caller.js';
import type { JournalEntry } from '#kernel/storage/journal.js';
import type { Transaction } from '#kernel/transaction.js';
import { slices } from '#platform/slices.js';
import { needsOf } from './gate.js';
import type { Chunk } from './jobs.js';
import type { UpdateRecord } from './records.js';
import { intervalOf, type Soak } from './soak.js';
import { bulkStore } from './store.js';
import type { BulkProgress } from './values.js';

/** A wave's gate asks for the health of its rollouts to be read after this time. */
export const healthWanted = defineHook<[db: Db, updateId: string, inMs: number]>();

/** It is called whenever an update is stored in a state other than Running. */
export const updateStopped = defineHook<[Db, UpdateRecord]>();

/** A chunk is large enough to share each statement's cost, and too small to hold a lock for long. */
export const CHUNK_SIZE = { least: 50, most: 100 };
/** Chunks grow only once there are this many for the threads to share. */
const ENOUGH_CHUNKS = 10;

function chunkSizeFor({ positions }: Chunk): number {
  const share = Math.ceil(positions.length / ENOUGH_CHUNKS);
  return Math.min(Math.max(share, CHUNK_SIZE.least), CHUNK_SIZE.most);
}

export function enqueue(db: Db, work: Chunk, size = chunkSizeFor(work)): Promise<void> {
  const chunks = slices(work.positions, size).map((positions) => ({ ...work, positions }));
  return bulkStore(db).enqueue(chunks);
}

export function withProgress(update: UpdateRecord, change: Partial<BulkProgress>): UpdateRecord {
  return { ...update, progress: { ...update.progress, ...change } };
}

export function recount(
  { ...counts }: BulkProgress['counts'],
  from: Outcome,
  to: Outcome,
  number = 1,
): BulkProgress['counts'] {
  counts[from] -= number;
  counts[to] += number;
  return counts;
}

export function updateEntry(
  { id, state, progress, actor: createdBy }: UpdateRecord,
  event: EventOf<'bulk-update'>,
  detail?: JournalEntry['detail'],
): JournalEntry {
  const { counts, wave } = progress;
  return {
    action: `bulk-update.${event}`,
    target: id,
    detail: { state, createdBy, counts, wave, ...detail },
  };
}

/** This many more targets may fail or conflict. Below 0, the update must pause. */
export function failuresLeft({ settings, progress }: UpdateRecord): number {
  const { maxFailures, tolerated, counts } = progress;
  if (maxFailures === null || settings.until === 'Preview') return Infinity;
  return maxFailures + tolerated - counts.failed - counts.conflicted;
}

function obstacleAtGate({ wave, waves }: BulkProgress): string | undefined {
  const current = waves[wave - 1];
  const [need] = current ? needsOf(current) : [];
  return need && `Wave ${wave} needs ${need}.`;
}

export function presentSoak({ progress: { waves, wave } }: UpdateRecord): Soak | undefined {
  return waves[wave - 1]?.soak;
}

/** The verdict is kept only if the present wave's gate asks for health. */
export function withSoak(
  update: UpdateRecord,
  verdict: Pick<Soak, 'passed' | 'message'>,
): UpdateRecord {
  const { waves, wave } = update.progress;
  const present = waves[wave - 1];
  if (!present?.soak) return update;
  const soak = { ...present.soak, ...verdict };
  return withProgress(update, { waves: waves.with(wave - 1, { ...present, soak }) });
}

/** A soak has no verdict while nothing reads its wave's health, or the wave is still changing. */
const UNJUDGED = { passed: false, message: null };

function paused({ record }: Transaction, update: UpdateRecord, message: string): UpdateRecord {
  const stopped = withProgress({ ...update, state: 'Paused' }, { waiting: false, message });
  record([updateEntry(stopped, 'paused', { message })]);
  return stopped;
}

/** Such a wave has tried nothing, and someone has turned its change down. */
async function isWaveDiscarded(db: Db, { id, progress: { wave } }: UpdateRecord): Promise<boolean> {
  const counts = await bulkStore(db).revisionCounts([{ id, wave }], EVERYWHERE);
  const standings = counts.flatMap((each) => (each.wave === wave ? each.standing : []));
  return standings.includes('discarded') && !standings.includes('published');
}

/** It queues every target that may run, and starts each wave whose turn has come. */
async function release(transaction: Transaction, update: UpdateRecord): Promise<UpdateRecord> {
  const { db, record } = transaction;
  const { id, progress, settings } = update;
  const positions = await bulkStore(db).release(id, progress.wave);
  await enqueue(db, { updateId: id, positions });
  const { isBusy, isHeld } = await bulkStore(db).activity(id, progress.wave);
  if (isBusy) return withProgress(withSoak(update, UNJUDGED), { waiting: false, message: null });

  const waitingFor = (message: string): UpdateRecord =>
    withProgress(update, { waiting: true, message });
  if (progress.wave >= progress.waves.length) {
    return waitingFor('The rest need their upstreams to be published.');
  }
  if (settings.until !== 'Preview') {
    if (isHeld)
      return withSoak(waitingFor(`Wave ${progress.wave} needs to be published.`), UNJUDGED);
    if (progress.discardedWave !== progress.wave && (await isWaveDiscarded(db, update))) {
      const message = `Wave ${progress.wave} was discarded with nothing published, so the change is untried. Cancel the update, or resume it to go on all the same.`;
      const held = withProgress(withSoak(update, UNJUDGED), { discardedWave: progress.wave });
      return paused(transaction, held, message);
    }
    const [obstacle, soak] = [obstacleAtGate(progress), presentSoak(update)];
    // Health is read until the whole gate opens, so that it opens on a fresh reading.
    if (obstacle && soak) await db.hooks.call(healthWanted, db, id, intervalOf(soak));
    if (obstacle) return waitingFor(obstacle);
  }
  const next = withProgress(update, { wave: progress.wave + 1 });
  record([updateEntry(next, 'wave-started')]);
  return release(transaction, next);
}

async function nextState(transaction: Transaction, update: UpdateRecord): Promise<UpdateRecord> {
  const { state, progress } = update;
  if (state === 'Cancelled' || progress.isSelecting) return update;
  if (progress.counts.pending === 0) {
    const done = withProgress(update, { waiting: false, message: null });
    if (state === 'Done') return done;
    const finished = { ...done, state: 'Done', finishedAt: transaction.now } as const;
    transaction.record([updateEntry(finished, 'finished')]);
    return finished;
  }
  if (state === 'Paused') return withSoak(update, UNJUDGED);
  if (state === 'Running' && failuresLeft(update) < 0)
    return paused(transaction, update, 'More have failed or conflicted than maxFailures allows.');
  return release(transaction, { ...update, state: 'Running', finishedAt: null });
}

/** It takes the steps that follow from a change to the update, and stores the update. */
export async function advance(
  transaction: Transaction,
  update: UpdateRecord,
): Promise<UpdateRecord> {
  const next = await nextState(transaction, update);
  await bulkStore(transaction.db).save(next);
  if (next.state !== 'Running')
    await transaction.db.hooks.call(updateStopped, transaction.db, next);
  return next;
}
