import type { ActingTransaction } from '#kernel/transaction.js';
import { createUpdate, fixTargets } from './creation.js';
import { bulkSelectJob, type PendingSelection } from './jobs.js';
import type { UpdateRecord } from './records.js';
import { select } from './selection.js';
import type { UpdateSettings } from './values.js';

/** It fixes the targets at once, unless a test on their resources needs a worker. */
export async function startUpdate(
  transaction: ActingTransaction,
  settings: UpdateSettings,
  selection: Omit<PendingSelection, 'updateId'>,
  maxFailures?: number,
): Promise<UpdateRecord> {
  const { db, caller } = transaction;
  const update = await createUpdate(transaction, settings, maxFailures);
  if (selection.where === undefined && !selection.criteria)
    return fixTargets(transaction, update, await select(db, caller, settings, selection.from));
  await db.addJob(bulkSelectJob, { updateId: update.id, ...selection });
  return update;
}
