import { ProblemError } from '#contract/errors.js';
import { packageRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import type { Transaction } from '#kernel/transaction.js';
import { mention } from '../lookups/lookup.js';
import type { RevisionRecord } from '../storage/records.js';
import { revisionStore } from '../storage/revisions.js';
import type { RetirementState } from '../storage/values.js';
import { packageEntry, revisionEntry } from './entries.js';

/** A copy keeps the package from going, and so does a revision that the review didn't list. */
export async function obstacleToRetiring(
  db: Db,
  latest: RevisionRecord,
  { plan }: RetirementState,
): Promise<ProblemError | undefined> {
  const { packageId } = latest;
  const revisions = revisionStore(db);
  const own = await revisions.ofPackage(packageId);
  const listed = new Set(plan.revisions.map(({ id }) => id));
  // This takes the locks that keep a new copy or track from appearing.
  await revisions.dependants(own.map(({ id }) => id));
  const [copy] = await revisions.copiesOf(packageId);
  const other = copy ?? own.find(({ id }) => !listed.has(id));
  if (!other) return undefined;
  const role = copy ? 'stands on it' : 'is not among the revisions that were shown';
  const message = `${packageRef(latest)} can't be retired: ${mention(db, other)} ${role}. Delete that, or withdraw the retirement.`;
  return new ProblemError('REVISION_IN_USE', message);
}

/** It deletes the other revisions of each package whose retirement is among the changes. */
export async function goingAlong(
  { db, record }: Transaction,
  changed: readonly RevisionRecord[],
): Promise<{ before: RevisionRecord; after: RevisionRecord }[]> {
  const going = [];
  for (const { retirement, lifecycle, ...latest } of changed) {
    if (!retirement || lifecycle !== 'Deleted') continue;
    for (const before of await revisionStore(db).ofPackage(latest.packageId)) {
      if (changed.some((each) => each.id === before.id && each.lifecycle === 'Deleted')) continue;
      const after = { ...before, lifecycle, version: before.version + 1 };
      const event = before.publishedAt ? 'deleted' : 'discarded';
      record([revisionEntry(after, { event, detail: { retiredWith: latest.id } })]);
      going.push({ before, after });
    }
    const { cluster, removesObjects } = retirement.plan;
    record([packageEntry(latest, 'retired', { cluster, removesObjects })]);
  }
  return going;
}
