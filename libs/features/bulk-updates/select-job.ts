/** A selector that tests resources needs the engine, so a job finds its targets. */
import { ProblemError } from '#contract/errors.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { callerNamed } from '#kernel/access/authentication.js';
import { transact } from '#kernel/transaction.js';
import { byId, itemAt, keepRefusal } from '#platform/attempts.js';
import { MOST_ATTEMPTS } from '#platform/queue/job.js';
import { slices } from '#platform/slices.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { runTasks } from '#revisions/writes/tasks.js';
import type { WriteNeeds } from '#revisions/writes/write.js';
import { fixTargets, type TargetSelection } from './creation.js';
import type { PendingSelection } from './jobs.js';
import type { PackageMatch, UpdateRecord } from './records.js';
import { advance, CHUNK_SIZE, updateEntry, withProgress } from './schedule.js';
import { select } from './selection.js';
import { bulkStore } from './store.js';

async function selectWhere(
  needs: WriteNeeds,
  update: UpdateRecord,
  { where, criteria, from }: PendingSelection,
): Promise<TargetSelection> {
  const { db } = needs.storage;
  const caller = await callerNamed(db, update.actor, update.narrowing);
  if (!caller) throw new ProblemError('FORBIDDEN', 'Its author is disabled.');
  const matches: PackageMatch[] = [];
  const faults: string[] = [];
  const published = from.filter(({ latestId }) => latestId !== null);
  for (const some of slices(published, CHUNK_SIZE.most)) {
    const files = byId(await revisionStore(db).files(some.flatMap((it) => it.latestId ?? [])));
    const tasks = some.map(({ latestId }) => {
      const trees = { files: files.get(latestId ?? '')?.manifest ?? [] };
      return { task: { name: 'test', trees, values: { expression: where, criteria } } as const };
    });
    const { outputs } = await runTasks<'test'>({ db, engine: needs.engine }, tasks);
    some.forEach((candidate, index) => {
      const output = itemAt(outputs, index);
      const { passed, fault } =
        output instanceof ProblemError ? { passed: false, fault: output.message } : output;
      if (passed) matches.push(candidate);
      else if (fault) faults.push(`${packageRef(candidate)}: ${fault}`);
    });
  }
  const { targets, leftOut } = await select(db, caller, update.settings, matches);
  const note = faults[0] && `The selector's test could not be evaluated on ${faults[0]}`;
  return { targets, leftOut: { ...leftOut, untested: faults.length }, note };
}

export async function runSelection(
  needs: WriteNeeds,
  job: PendingSelection,
  attempt: number,
): Promise<void> {
  const isDue = (update: UpdateRecord | undefined): update is UpdateRecord =>
    update?.progress.isSelecting === true && update.state !== 'Cancelled';
  const started = await bulkStore(needs.storage.db).find(job.updateId);
  if (!isDue(started)) return;
  const selection =
    attempt > MOST_ATTEMPTS
      ? new ProblemError('INTERNAL', "Selecting broke off. The worker's log has the cause.")
      : await selectWhere(needs, started, job).catch(keepRefusal);
  await transact(needs.storage, started, async (transaction) => {
    const update = await bulkStore(transaction.db).lock(started.id);
    if (!isDue(update)) return;
    if (!(selection instanceof ProblemError)) return fixTargets(transaction, update, selection);
    const { message } = selection;
    const cancelled = { ...update, state: 'Cancelled', finishedAt: transaction.now } as const;
    transaction.record([updateEntry(cancelled, 'cancelled', { message })]);
    return advance(transaction, withProgress(cancelled, { message }));
  });
}
