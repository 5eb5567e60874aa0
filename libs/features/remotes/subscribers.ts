import type { Repository } from '#contract/repositories.js';
import { TRUSTED_REVIEW, type AutoApproval } from '#core/lifecycle/approval.js';
import type { Db } from '#kernel/db.js';
import type { Transaction } from '#kernel/transaction.js';
import { checkUnused } from '#revisions/lifecycle/settlement.js';
import { checkNotFrozen } from '#revisions/rules/freezes.js';
import { packageStore } from '#revisions/storage/packages.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { remoteView } from './setting.js';
import { remoteStore } from './store.js';

const REVIEWED_THERE: AutoApproval = {
  expression: TRUSTED_REVIEW,
  approved: true,
  reason: "The git remote's own review stands for approval.",
};

/** A trusted remote's review approves its changes, as long as nobody has edited them here. */
export async function reviewedOnRemotes(
  db: Db,
  revisions: readonly RevisionRecord[],
): Promise<Map<string, AutoApproval>> {
  const outside = revisions.filter(
    ({ source, edited, publishedAt }) => source && !edited && !publishedAt,
  );
  const remotes = await remoteStore(db).statuses([...new Set(outside.map((it) => it.repository))]);
  const trusted = new Set(remotes.filter((it) => it.trustReview).map((it) => it.repository));
  const reviewed = outside.filter(({ repository }) => trusted.has(repository));
  return new Map(reviewed.map(({ id }) => [id, REVIEWED_THERE]));
}

export async function remoteParts(
  db: Db,
  names: readonly string[],
): Promise<Map<string, Partial<Repository>>> {
  const statuses = await remoteStore(db).statuses(names);
  return new Map(statuses.map((status) => [status.repository, { git: remoteView(status) }]));
}

/**
 * A mirror's packages can't be deleted one by one, so they go with it. One that holds anything that
 * was made here is left as it is.
 */
export async function emptyMirror({ db }: Transaction, repository: string): Promise<void> {
  if ((await remoteStore(db).find(repository))?.mode !== 'mirror') return;
  const held = await remoteStore(db).revisions(repository);
  if (held.some(({ origin, edited }) => origin !== 'import' || edited)) return;
  const ids = held.map(({ id }) => id);
  const revisions = await revisionStore(db).lock(ids);
  for (const revision of revisions) checkNotFrozen(revision);
  // Lineage within the mirror goes with it, so only copies elsewhere count.
  await revisionStore(db).update(
    revisions.map((revision) => ({ ...revision, upstreamId: null, parentId: null })),
    new Set(['upstreamId', 'parentId']),
  );
  const dependants = await revisionStore(db).dependants(ids);
  for (const revision of revisions) checkUnused(db, revision, dependants.get(revision.id));
  await revisionStore(db).delete(ids);
  await packageStore(db).deleteEmpty(revisions.map(({ packageId }) => packageId));
}
