import { reconcileBindings } from './bindings/reconcile.js';
import { refreshCluster, refreshStaleClusters } from './clusters/refresh.js';
import type { Dependencies } from './context.js';
import { runDryRunChecks } from './dry-runs/job.js';
import { bulkJobHandlers } from './fleet/jobs.js';
import type { JobPayloads } from './ports/store.js';
import { advanceMain } from './serving/advance.js';
import { runSync } from './remotes/sync.js';
import { runRollouts } from './rollouts/job.js';
import { runReconciliation } from './variants/reconcile.js';
import { deliver } from './webhooks/deliver.js';
import { runWrite } from './writes/job.js';

/** A job without a handler fails to compile. `attempt` counts from 1. */
export type JobHandlers = {
  readonly [Name in keyof JobPayloads]: (
    payload: JobPayloads[Name],
    attempt: number,
  ) => Promise<void>;
};

export function jobHandlers(dependencies: Dependencies): JobHandlers {
  return {
    ...bulkJobHandlers(dependencies),
    clusterDryRuns: ({ name }) => runDryRunChecks(dependencies, name),
    clusterRefresh: ({ name }) => refreshCluster(dependencies, name),
    advanceMain: ({ repository }) => advanceMain(dependencies.store, repository),
    sync: ({ repository }) => runSync(dependencies, repository),
    bindings: ({ packageIds }) => reconcileBindings(dependencies, packageIds),
    clusterRollouts: ({ name }) => runRollouts(dependencies, name),
    variantSet: ({ id }) => runReconciliation(dependencies, id),
    webhook: ({ name }) => deliver(dependencies, name),
    write: ({ operationId }, attempt) => runWrite(dependencies, operationId, attempt),
  };
}

/** How long an operation can be followed, and an idempotency key is remembered. */
const OPERATION_LIFETIME_MS = 24 * 60 * 60 * 1000;

/** Every worker runs this now and then. */
export async function tidyUp({ store, eventRetentionMs }: Dependencies): Promise<void> {
  const keptSince = new Date(Date.now() - eventRetentionMs);
  // Nothing else tells a set that its author's rights, or its upstream's labels, have changed.
  await store.tables.variants.wake('all');
  await refreshStaleClusters(store.tables);
  // Nor does anything tell a binding that its repository's policy has.
  await store.tables.bindings.wake('all');
  await store.tables.bindings.deleteUnusedSources();
  await store.tables.events.prune(keptSince);
  await store.tables.deliveries.prune(keptSince);
  await store.tables.rollouts.prune(keptSince);
  await store.tables.operations.deleteFinished(new Date(Date.now() - OPERATION_LIFETIME_MS));
}
