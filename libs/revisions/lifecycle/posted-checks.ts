import { ProblemError } from '#contract/errors.js';
import { MOST_CHECKS } from '#contract/review-state.js';
import type { CheckStatus } from '#core/lifecycle/approval.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import type { LifecycleStep } from '#core/lifecycle/steps.js';
import type { Db } from '#kernel/db.js';
import { defineHook } from '#kernel/hooks.js';
import { reviewTargetOf } from '../rules/proposal.js';
import type { RevisionRecord } from '../storage/records.js';
import type { PostedCheck } from '../storage/values.js';
import type { StateChange } from './change.js';
import { Settlement } from './settlement.js';
import { step, type DueStep } from './step.js';
import { checkDeletionIsMeant, checkNotSelfReview } from './steps.js';

/** It throws where only the server may post the check of that name. */
export type CheckGuard = (revision: RevisionRecord, name: string) => void;

export const postingChecks = defineHook<[Db, readonly RevisionRecord[]], CheckGuard>();

interface CheckRequest {
  readonly id: string;
  readonly digest: string;
  readonly name: string;
  readonly status: CheckStatus;
  readonly url?: string;
  readonly message?: string;
}

/** The new check replaces the one of its name, and those that a change has voided. */
function withCheck({
  revision,
  request,
  review: { by, at },
}: DueStep<CheckRequest>): PostedCheck[] {
  const { name, status, url = null, message = null } = request;

  const check = { name, status, url, message, by, at, ...reviewTargetOf(revision) };
  const earlier = revision.checks.filter(({ of }) => of !== check.of);
  const others = revision.checks.filter(
    (each) => each.reviewDigest === check.reviewDigest && each.name !== name,
  );
  if (revision.approvalRule.requiredChecks.includes(name)) checkNotSelfReview(revision, by);
  else if (others.length >= MOST_CHECKS) {
    const limit = `${revisionRef(revision)} has reached the limit of ${MOST_CHECKS} checks.`;
    throw new ProblemError('LIMIT_EXCEEDED', limit);
  }
  return [...earlier, ...others, check];
}

function checkMeant(revision: RevisionRecord, { digest }: CheckRequest): LifecycleStep {
  checkDeletionIsMeant(revision, digest);
  return 'post-check';
}

export const postChecks = step<CheckRequest>(checkMeant, async (transaction, revisions) => {
  const proposals = revisions.filter(({ lifecycle }) => lifecycle !== 'Draft');
  const settlement = await Settlement.load(transaction, proposals);
  const guards = await transaction.db.hooks.call(postingChecks, transaction.db, revisions);
  return (move) => {
    for (const guard of guards) guard(move.revision, move.request.name);
    const { name, status, url, message } = move.request;
    const posted: StateChange = {
      event: 'checked',
      state: { checks: withCheck(move) },
      detail: { check: { name, status, url, message } },
      keepsVersion: true,
    };
    if (move.revision.lifecycle === 'Draft') return posted;
    const { change, outcome } = settlement.settle(move.revision, posted);
    return outcome ? [change, outcome] : change;
  };
});
