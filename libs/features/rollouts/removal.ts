/** An approved retirement may ask for a rollout that removes the objects. The package goes after it. */
import { callerNamed } from '#kernel/access/authentication.js';
import type { Db } from '#kernel/db.js';
import type { Transaction } from '#kernel/transaction.js';
import type { Consent } from '#kubernetes/inventory/deletions.js';
import { known } from '#platform/attempts.js';
import type { RevisionChanges } from '#revisions/lifecycle/change.js';
import { advanceRetirement } from '#revisions/lifecycle/steps.js';
import { isRemoving } from '#revisions/rules/retirement.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import type { RetirementState } from '#revisions/storage/values.js';
import type { RolloutHead, RolloutRecord } from './records.js';

export function removalsAmong({ before, changed }: RevisionChanges): RevisionRecord[] {
  return changed.filter((each) => isRemoving(each) && !isRemoving(known(before, each.id)));
}

/** There is none once it has been withdrawn, or if it was approved for another cluster. */
export async function retirementBehind(
  db: Db,
  { revisionId, cluster }: RolloutHead,
): Promise<{ revision: RevisionRecord; retirement: RetirementState } | undefined> {
  const [revision] = await revisionStore(db).get([revisionId]);
  const retirement = revision?.retirement;
  if (!retirement || !isRemoving(revision) || retirement.plan.cluster !== cluster) return undefined;
  return { revision, retirement };
}

/** The approval covers the objects that it showed and that hold no data. Any other needs its own yes. */
export async function consentToRemoval(
  db: Db,
  { plan, confirmations }: RetirementState,
): Promise<Consent> {
  const enabled = new Set<string>();
  for (const by of new Set(confirmations.map((each) => each.by)))
    if (await callerNamed(db, by, null)) enabled.add(by);
  const confirmed = new Set(confirmations.flatMap(({ uid, by }) => (enabled.has(by) ? uid : [])));
  const shown = new Set(plan.running.map(({ uid }) => uid));
  return ({ uid, holdsData }) => confirmed.has(uid) || (shown.has(uid) && !holdsData);
}

/** The caller holds the repository's rule and the package's lock. */
export async function finishRemoval(
  transaction: Transaction,
  rollout: RolloutRecord,
): Promise<void> {
  const found = await retirementBehind(transaction.db, rollout);
  if (!found) return;
  const named = (outcome: string): string[] =>
    rollout.report.objects.flatMap((each) => (each.outcome === outcome ? each.resource : []));
  await advanceRetirement(transaction, found.revision, {
    event: 'objects-removed',
    state: { retirement: { ...found.retirement, stage: 'removed' } },
    detail: { cluster: rollout.cluster, pruned: named('pruned'), kept: named('kept') },
  });
}
