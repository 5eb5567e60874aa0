import { transact, type Dependencies } from '../context.js';
import type { JobHandlers } from '../jobs.js';
import { runChunk } from './chunk-job.js';
import type { BulkJobs } from './ports.js';
import { advance } from './schedule.js';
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

export function bulkJobHandlers(dependencies: Dependencies): Pick<JobHandlers, keyof BulkJobs> {
  return {
    bulkSelect: (job, attempt) => runSelection(dependencies, job, attempt),
    bulkChunk: (chunk, attempt) => runChunk(dependencies, chunk, attempt),
    bulkFollow: (job) => follow(dependencies, job),
  };
}
