import { ProblemError } from '#contract/errors.js';
import { isApprover, isSelfReview, type Person } from '#core/lifecycle/approval.js';
import { packageRef, revisionRef } from '#core/lifecycle/refs.js';
import type { LifecycleStep } from '#core/lifecycle/steps.js';
import { defineHook } from '#kernel/hooks.js';
import type { ActingTransaction, Transaction } from '#kernel/transaction.js';
import { byId, only, succeeded } from '#platform/attempts.js';
import { invalidInput } from '#platform/input.js';
import { checkAdmitted } from '../rules/admission.js';
import {
  checkNoOpenConflict,
  checkNotStale,
  checkProposable,
  checkRendered,
} from '../rules/checks.js';
import { authorsOf, reviewDigestOf, reviewTargetOf } from '../rules/proposal.js';
import { checkWaiversLive } from '../rules/waivers.js';
import { UNAPPROVED, type RevisionRecord } from '../storage/records.js';
import { revisionStore } from '../storage/revisions.js';
import type { RetirementPlan } from '../storage/values.js';
import { changeRevisions, type StateChange } from './change.js';
import { checkUnused, Settlement } from './settlement.js';
import {
  step,
  type Decide,
  type DueStep,
  type Prepare,
  type StepRequest,
  type StepTaker,
} from './step.js';

/** A subscriber takes this part in proposing one batch of locked drafts. */
interface ProposalPart {
  stateOf(draft: RevisionRecord): StateChange['state'];
  /** It is called with those that were stored with that state. */
  enqueue(proposals: readonly RevisionRecord[]): Promise<void>;
}

export const proposing = defineHook<[Transaction, readonly RevisionRecord[]], ProposalPart>();

/** It comes back Published if `autoApprove` holds and nothing else blocks it. */
export const propose: StepTaker = async (transaction, requests, unsaved) => {
  let parts: ProposalPart[] = [];
  const attempts = await step('propose', async (_, revisions) => {
    parts = await transaction.db.hooks.call(proposing, transaction, revisions);
    return decideProposal(await Settlement.load(transaction, revisions, unsaved), parts);
  })(transaction, requests, unsaved);
  for (const part of parts) await part.enqueue(succeeded(attempts));
  return attempts;
};

function decideProposal(settlement: Settlement, parts: readonly ProposalPart[]): Decide {
  return ({ revision, request, lifecycle, review }) => {
    checkAdmitted(revision);
    checkWaiversLive(revision);
    checkRendered(revision);
    checkNoOpenConflict(revision);
    checkProposable(revision);
    const title = request.title ?? revision.title;
    const reviewers = [...new Set(request.reviewers ?? revision.reviewers)];
    const { change, outcome } = settlement.settle(revision, {
      event: 'proposed',
      state: {
        lifecycle,
        title,
        reviewers,
        proposedBy: review.by,
        rejection: null,
        ...parts.reduce((state, part) => ({ ...state, ...part.stateOf(revision) }), {}),
      },
      detail: { title, reviewers },
    });
    return outcome ? [change, outcome] : change;
  };
}

export function checkNotSelfReview(revision: RevisionRecord, by: string): void {
  if (!isSelfReview(revision.approvalRule, authorsOf(revision), by)) return;
  const message = `${by} had a hand in this change to ${revisionRef(revision)}, and ${revision.repository} needs someone else's review.`;
  throw new ProblemError('APPROVAL_NOT_ALLOWED', message);
}

export function checkApprover({ approvalRule, repository }: RevisionRecord, person: Person): void {
  if (isApprover(approvalRule, person)) return;
  const message = `${person.by} is not among the approvers of ${repository}: ${approvalRule.approvers.join(', ')}.`;
  throw new ProblemError('APPROVAL_NOT_ALLOWED', message);
}

/** A late approval of one revision's deletion must not retire its package. */
export function checkRetirementIsMeant(revision: RevisionRecord, digest: string | undefined): void {
  if (!revision.retirement || digest === reviewDigestOf(revision)) return;
  const message = `This retires all of ${packageRef(revision)}. Read what that does, and send the reviewDigest of ${revisionRef(revision)} as the digest.`;
  throw new ProblemError('ILLEGAL_TRANSITION', message);
}

const addApproval: Prepare = async (transaction, revisions) => {
  const settlement = await Settlement.load(transaction, revisions);
  const person = { by: transaction.actor, groups: transaction.caller.groups };
  return ({ revision, request, review }) => {
    checkRetirementIsMeant(revision, request.digest);
    checkNotStale(settlement.current(revision));
    if (revision.lifecycle === 'Proposed') checkAdmitted(revision);
    checkWaiversLive(revision);
    settlement.checkUnused(revision);
    checkNotSelfReview(revision, person.by);
    checkApprover(revision, person);
    const approval = { ...review, ...person, ...reviewTargetOf(revision) };
    const others = revision.approvals.filter(
      ({ of, by }) => of !== approval.of || by !== person.by,
    );
    const { change, outcome } = settlement.settle(revision, {
      event: approval.of === 'deletion' ? 'deletion-approved' : 'approved',
      state: { approvals: [...others, approval] },
    });
    return outcome ? [{ ...change, keepsVersion: true }, outcome] : change;
  };
};

/** What was meant for the publication may arrive late, so a deletion takes its own digest only. */
export function checkDeletionIsMeant(revision: RevisionRecord, digest: string | undefined): void {
  if (revision.lifecycle !== 'DeletionProposed' || digest === reviewDigestOf(revision)) return;
  const message = `${revisionRef(revision)} is published already, and now proposed for deletion. If the deletion is what you mean, send its reviewDigest as the digest.`;
  throw new ProblemError('ILLEGAL_TRANSITION', message);
}

function approvalMeant(revision: RevisionRecord, { digest }: StepRequest): LifecycleStep {
  checkDeletionIsMeant(revision, digest);
  return revision.lifecycle === 'DeletionProposed' ? 'approve-deletion' : 'approve';
}

export const approve = step(approvalMeant, addApproval);

export const approveDeletion = step('approve-deletion', addApproval);

/** Going back voids the approvals that the proposal had gathered. A draft keeps its checks. */
function stepBack({ revision, lifecycle }: DueStep): StateChange['state'] {
  if (lifecycle === 'Draft') return { lifecycle, ...UNAPPROVED };
  return {
    lifecycle,
    approvals: revision.approvals.filter(({ of }) => of === 'publication'),
    checks: revision.checks.filter(({ of }) => of === 'publication'),
    reviewers: [],
    approvedUnder: null,
    heldAt: null,
    lifting: null,
    retirement: null,
  };
}

export const reject = step('reject', () => (move) => {
  if (move.review.comment === null) throw invalidInput('comment', 'a rejection needs a reason');
  return { event: 'rejected', state: { ...stepBack(move), rejection: move.review } };
});

export const withdraw = step('withdraw', () => (move) => ({
  event: 'withdrawn',
  state: stepBack(move),
}));

export const discard = step('discard', () => ({ lifecycle }) => ({
  event: 'discarded',
  state: { lifecycle },
}));

export const proposeDeletion = step('propose-deletion', async ({ db }, revisions) => {
  const dependants = await revisionStore(db).dependants(revisions.map(({ id }) => id));
  return ({ revision, request, lifecycle, review }) => {
    checkUnused(db, revision, dependants.get(revision.id));
    const reviewers = [...new Set(request.reviewers)];
    const state = { lifecycle, reviewers, proposedBy: review.by, rejection: null };
    return { event: 'deletion-proposed', state, detail: { reviewers } };
  };
});

/** The caller has found that nothing stands in the way. */
export const proposeRetirement = step<StepRequest & { readonly plan: RetirementPlan }>(
  'propose-deletion',
  () =>
    ({ request: { plan, ...request }, lifecycle, review }) => {
      const reviewers = [...new Set(request.reviewers)];
      const retirement = { plan, stage: 'review', confirmations: [] } as const;
      const state = { lifecycle, reviewers, proposedBy: review.by, rejection: null, retirement };
      const detail = {
        reviewers,
        retirement: { cluster: plan.cluster, removesObjects: plan.removesObjects },
      };
      return { event: 'deletion-proposed', state, detail };
    },
);

/** It changes a locked retirement, and carries it out if that was all that it waited for. */
export async function advanceRetirement(
  transaction: Transaction,
  revision: RevisionRecord,
  given: StateChange,
): Promise<RevisionRecord> {
  const settlement = await Settlement.load(transaction, [revision]);
  const { change, outcome } = settlement.settle(revision, given);
  const decide = (): StateChange[] => (outcome ? [change, outcome] : [change]);
  return only(await changeRevisions(transaction, byId([revision]), [revision], decide));
}

/** A step would take a record's own title and reviewers for the request's. */
function requestsFor(revisions: readonly RevisionRecord[]): StepRequest[] {
  return revisions.map(({ id }) => ({ id }));
}

export async function withdrawProposals(
  transaction: ActingTransaction,
  revisions: readonly RevisionRecord[],
): Promise<void> {
  const proposed = revisions.filter(({ lifecycle }) => lifecycle === 'Proposed');
  if (proposed.length > 0) await withdraw(transaction, requestsFor(proposed));
}

/** It gives those that have gone. */
export async function discardUnpublished(
  transaction: ActingTransaction,
  revisions: readonly RevisionRecord[],
): Promise<RevisionRecord[]> {
  await withdrawProposals(transaction, revisions);
  if (revisions.length === 0) return [];
  return succeeded(await discard(transaction, requestsFor(revisions)));
}
