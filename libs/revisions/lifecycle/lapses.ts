import { missingApprovals } from '#core/lifecycle/approval.js';
import type { Transaction } from '#kernel/transaction.js';
import { blockersOf, proposalOf } from '../rules/proposal.js';
import { reviewStore } from '../storage/reviews.js';
import { changeRevisions, lockRevisions } from './change.js';
import { Reviewers } from './reviewers.js';

/** It drops the reviews that a user, or anyone, could no longer give after a loss of access. */
export async function dropLapsedReviews(transaction: Transaction, user?: string): Promise<void> {
  const reviewed = await reviewStore(transaction.db).reviewedBy(user);
  const reviewers = await Reviewers.load(transaction.db, reviewed);
  const locked = await lockRevisions(
    transaction,
    reviewed.filter((revision) => reviewers.lapse(revision)),
  );
  if (locked.size === 0) return;
  await changeRevisions(transaction, locked, [...locked.values()], (revision) => {
    const lapse = reviewers.lapse(revision);
    if (!lapse) return [];
    const left = proposalOf({ ...revision, ...lapse.state });
    const isShort = missingApprovals(revision.approvalRule, left) > 0;
    const state = {
      ...lapse.state,
      approvedUnder: isShort ? null : revision.approvedUnder,
      heldAt: blockersOf(revision, left).length > 0 ? null : revision.heldAt,
    };
    return { event: 'reviews-lapsed', state, detail: lapse.detail, keepsVersion: true };
  });
}
