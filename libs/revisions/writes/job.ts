/** A worker computes a write with no transaction open, and then commits once. */
import { ProblemError } from '#contract/errors.js';
import type { Revision } from '#contract/revisions.js';
import type { Db } from '#kernel/db.js';
import { operationStore, type OperationRecord } from '#kernel/storage/operations.js';
import { transact } from '#kernel/transaction.js';
import { only, refusalIn } from '#platform/attempts.js';
import { digestOf } from '#platform/contents/manifest.js';
import { DiskFullError } from '#platform/database/outages.js';
import { MOST_ATTEMPTS } from '#platform/queue/job.js';
import { getRevision } from '../lookups/lookup.js';
import { renderView, revisionView } from '../views/views.js';
import { cloneRefusal } from './clone-faults.js';
import { commitOne } from './commit.js';
import { computePlans } from './compute.js';
import type { DraftContent } from './drafts.js';
import { checkNotOld } from './old-files.js';
import type { Plan } from './plan.js';
import { Snapshot } from './snapshot.js';
import { unpackPlan } from './stored-plans.js';
import type { JobNeeds } from './tasks.js';

/** The latest revision stands in for a draft that changes nothing. The render tells what was undone. */
async function unchangedAnswer(
  db: Db,
  { skipUnchanged, target: { parentId } }: Plan,
  { manifest, render, merge }: DraftContent,
): Promise<Revision | undefined> {
  if (!skipUnchanged || parentId === null || render.status === 'Failed') return undefined;
  // An import that only catches up with an edit is still the next one's base.
  if (merge && digestOf(merge.sides.base) !== digestOf(merge.sides.upstream)) return undefined;
  const parent = await getRevision(db, parentId);
  if (parent.digest !== digestOf(manifest)) return undefined;
  const latest = await getRevision(db, parent.latestId ?? parent.id);
  return { ...revisionView(latest), render: renderView(render) };
}

async function perform(
  { storage, engine }: JobNeeds,
  operation: OperationRecord,
  stored: object,
): Promise<void> {
  const snapshot = new Snapshot(storage.db);
  const plan = await unpackPlan(stored, snapshot);
  const uploads = await operationStore(storage.db).uploads(operation.id);
  const writer = { name: operation.actor, narrowing: operation.narrowing };
  const context = { db: storage.db, engine, writer };
  const { drafts, contents } = await computePlans(context, [plan], uploads, snapshot);
  const draft = only(drafts);
  await checkNotOld(context, plan, draft.manifest, contents);
  const refusal = await cloneRefusal(context, plan, draft, contents);
  if (refusal) throw refusal;
  await transact(storage, operation, async (transaction) => {
    const operations = operationStore(transaction.db);
    if (!(await operations.lockPending(operation.id))) return;
    const result =
      (await unchangedAnswer(transaction.db, plan, draft)) ??
      (await commitOne(transaction, plan, draft, contents));
    await operations.finish(operation.id, result);
  });
}

function fail({ storage }: JobNeeds, id: string, problem: ProblemError): Promise<void> {
  return storage.transaction(async (db) => {
    const operations = operationStore(db);
    if (!(await operations.lockPending(id))) return;
    if (['INTERNAL', 'UNAVAILABLE'].includes(problem.code)) await operations.releaseKey(id);
    await operations.finish(id, problem);
  });
}

/** It is safe to run twice, even at once. It throws to be tried again. */
export async function runWrite(
  needs: JobNeeds,
  operationId: string,
  attempt: number,
): Promise<void> {
  const operation = await operationStore(needs.storage.db).find(operationId);
  if (!operation?.plan) return;
  const fault = new ProblemError(
    'INTERNAL',
    `The write failed and changed nothing. The worker's log has the cause (operation ${operationId}).`,
  );
  if (attempt > MOST_ATTEMPTS) return fail(needs, operationId, fault);
  try {
    await perform(needs, operation, operation.plan);
  } catch (error) {
    const refusal = refusalIn(error);
    if (refusal?.code === 'UNAVAILABLE' && !(refusal instanceof DiskFullError)) throw error;
    await fail(needs, operationId, refusal ?? fault);
    // The queue logs what is thrown. The next attempt finds nothing left to do.
    if (!refusal) throw error;
  }
}
