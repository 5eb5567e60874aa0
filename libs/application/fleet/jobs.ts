import { transact, type Dependencies } from '../context.js';
import type { JobHandlers } from '../jobs.js';
import { judgeSoak } from '../rollouts/soak.js';
import { runChunk } from './chunk-job.js';
import type { BulkJobs } from './ports.js';
import { advance, presentSoak, withSoak } from './schedule.js';
import { runSelection } from './select-job.js';

async function follow(
  { store }: Dependencies,
  { updateId, positions }: BulkJobs['bulkFollow'],
): Promise<void> {
  const started = await store.tables.bulk.find(updateId);
  if (!started) return;
  await transact(store, started, async (transaction) => {
    const { bulk } = transaction.tables;
    const update = (await bulk.lock(updateId)) ?? started;
    await bulk.settle(updateId, positions);
    await bulk.unblock(updateId, positions);
    await advance(transaction, update);
  });
}

async function soak({ store }: Dependencies, updateId: string): Promise<void> {
  const started = await store.tables.bulk.find(updateId);
  if (!started) return;
  await transact(store, started, async (transaction) => {
    const { tables } = transaction;
    const update = (await tables.bulk.lock(updateId)) ?? started;
    const wanted = presentSoak(update);
    if (update.state !== 'Running' || !wanted) return;
    const verdict = await judgeSoak(tables, updateId, update.progress.wave, wanted);
    await advance(transaction, withSoak(update, verdict));
  });
}

export function bulkJobHandlers(
  dependencies: Dependencies,
): Pick<JobHandlers, keyof BulkJobs | 'bulkSoak'> {
  return {
    bulkSelect: (job, attempt) => runSelection(dependencies, job, attempt),
    bulkChunk: (chunk, attempt) => runChunk(dependencies, chunk, attempt),
    bulkFollow: (job) => follow(dependencies, job),
    bulkSoak: ({ updateId }) => soak(dependencies, updateId),
  };
}
