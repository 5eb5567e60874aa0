import type { review } from '#contract/review-state.js';
import type { Revision } from '#contract/revisions.js';
import { isInForce } from '#core/lifecycle/approval.js';
import { stepsFrom, type LifecycleStep } from '#core/lifecycle/steps.js';
import { hasOpenConflict, isStale } from '../rules/checks.js';
import { freezeBlockers, freezeOver } from '../rules/freezes.js';
import { blockersOf, draftBlockers, proposalOf } from '../rules/proposal.js';
import { isRemoving } from '../rules/retirement.js';
import type { RevisionRecord } from '../storage/records.js';

type ReviewView = Pick<Revision, keyof typeof review | 'actions'>;

function isOpen(step: LifecycleStep, revision: RevisionRecord): boolean {
  if (revision.remoteMode === 'mirror' || revision.isVendored) return false;
  switch (step) {
    case 'propose':
      return draftBlockers(revision).length === 0;
    case 'approve':
      return !isStale(revision);
    case 'approve-deletion':
      return !revision.retirement || (revision.id === revision.latestId && !isRemoving(revision));
    case 'refresh':
      return isStale(revision) && !hasOpenConflict(revision);
    case 'pass-freeze':
      return !!freezeOver(revision) && blockersOf(revision, proposalOf(revision)).length === 0;
    case 'rollback':
      return revision.id !== revision.latestId;
    default:
      return true;
  }
}

/** Its `actions` are those open to anyone. The executor narrows them to the caller's. */
export function reviewView(revision: RevisionRecord): ReviewView {
  const { approvalRule, lifecycle, proposedBy, reviewers, rejection } = revision;
  const proposal = proposalOf(revision);
  const { reviewDigest, approvals, checks, autoApproval } = proposal;
  const blockers = blockersOf(revision, proposal);
  const isCurrent =
    lifecycle !== 'Proposed' || (autoApproval && isInForce(approvalRule, autoApproval));
  return {
    reviewDigest,
    approvalRule,
    proposedBy,
    reviewers: [...reviewers],
    approvals: approvals.map(({ by, digest, comment, at }) => ({ by, digest, comment, at })),
    checks: checks.map(({ of, reviewDigest: boundTo, deletes, ...check }) => check),
    autoApproval: isCurrent ? autoApproval : null,
    rejection,
    blockers: [...blockers, ...freezeBlockers(revision)],
    held: revision.heldAt !== null && blockers.length === 0,
    actions: stepsFrom(lifecycle).filter((step) => isOpen(step, revision)),
  };
}
