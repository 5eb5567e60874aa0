import { reconcileBindings } from './bindings/reconcile.js';
import { refreshCluster } from './clusters/refresh.js';
import type { Dependencies } from './context.js';
import { runDryRunChecks } from './dry-runs/job.js';
import { bulkJobHandlers } from './fleet/jobs.js';
import { collectContents } from './housekeeping/housekeeping.js';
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
    collectContents: () => collectContents(dependencies.store.tables),
    variantSet: ({ id }) => runReconciliation(dependencies, id),
    webhook: ({ name }) => deliver(dependencies, name),
    write: ({ operationId }, attempt) => runWrite(dependencies, operationId, attempt),
  };
}
