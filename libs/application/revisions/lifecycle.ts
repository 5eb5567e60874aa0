/** The lifecycle's steps, each for any number of revisions in a fixed number of statements. */
import { ProblemError } from '#contract/errors.js';
import { mayApprove, meetsRule } from '#core/lifecycle/approval.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import type { Lifecycle, Step } from '#core/lifecycle/steps.js';
import { byId, known, type Attempt } from '../attempts.js';
import { commitOf } from '../contents/git-objects.js';
import type { Transaction } from '../context.js';
import { mention } from '../lookup.js';
import type { Approval, Review, RevisionRecord } from '../ports/records.js';
import { changeRevisions, lockRevisions, type Change } from './change.js';
import {
  checkDigest,
  checkNoOpenConflict,
  checkNotStale,
  checkRendered,
  checkStep,
} from './checks.js';

export interface StepRequest {
  readonly id: string;
  readonly digest?: string;
  readonly comment?: string;
  readonly title?: string;
}

export type StepTaker = (
  transaction: Transaction,
  requests: readonly StepRequest[],
) => Promise<Attempt<RevisionRecord>[]>;

interface Move {
  readonly revision: RevisionRecord;
  readonly request: StepRequest;
  /** Where the step leads. */
  readonly lifecycle: Lifecycle;
  readonly review: Review;
}

type Decide = (move: Move) => Change;

/** `prepare` runs under the locks, and loads what the decisions need. */
function step(
  name: Step,
  prepare: (transaction: Transaction, ids: string[]) => Decide | Promise<Decide>,
): StepTaker {
  return async (transaction, requests) => {
    const locked = await lockRevisions(transaction, requests);
    const decide = await prepare(transaction, [...locked.keys()]);
    const [by, at] = [transaction.actor, transaction.now.toISOString()];
    return changeRevisions(transaction, locked, requests, (revision, request) => {
      const lifecycle = checkStep(revision, name);
      checkDigest(revision, request.digest);
      const review = { by, at, comment: request.comment ?? null };
      const change = decide({ revision, request, lifecycle, review });
      return { ...change, detail: { comment: request.comment } };
    });
  };
}

function addApproval(
  { revision, review }: Move,
  of: Approval['of'],
  authors: readonly string[],
): { approvals: Approval[]; isEnough: boolean } {
  const { approvalRule, digest } = revision;
  if (!mayApprove(approvalRule, { digest, authors }, review.by)) {
    const message = `${review.by} had a hand in this change to ${revisionRef(revision)}, and ${revision.repository} needs someone else's approval.`;
    throw new ProblemError('APPROVAL_NOT_ALLOWED', message);
  }
  const others = revision.approvals.filter((each) => each.of !== of || each.by !== review.by);
  const approvals = [...others, { ...review, of, digest }];
  const given = approvals.filter((each) => each.of === of);
  return { approvals, isEnough: meetsRule(approvalRule, { digest, authors }, given) };
}

/** Going back voids the approvals that the proposal had gathered. */
function stepBack({ revision, lifecycle }: Move): Change['state'] {
  const kept = lifecycle === 'Draft' ? [] : revision.approvals;
  return { lifecycle, approvals: kept.filter(({ of }) => of === 'publication') };
}

/** Refuses the deletion of a revision that another stands on. */
function ifUnused(decide: Decide): (transaction: Transaction, ids: string[]) => Promise<Decide> {
  return async ({ tables }, ids) => {
    const dependants = await tables.revisions.dependants(ids);
    return (move) => {
      const dependant = dependants.get(move.revision.id);
      if (!dependant) return decide(move);
      const role = dependant.upstreamId === move.revision.id ? 'upstream' : 'starting point';
      const message = `${revisionRef(move.revision)} is the ${role} of ${mention(tables, dependant)}, so it can't be deleted.`;
      throw new ProblemError('REVISION_IN_USE', message);
    };
  };
}

export const propose = step('propose', () => ({ revision, request, lifecycle, review }) => {
  checkRendered(revision);
  checkNoOpenConflict(revision);
  const title = request.title ?? revision.title;
  return { event: 'proposed', state: { lifecycle, title, proposedBy: review.by, rejection: null } };
});

export const approve = step('approve', async ({ tables, now }, ids) => {
  const files = byId(await tables.revisions.files(ids));
  const justPublished = new Map<string, string>();
  return (move) => {
    const { revision, lifecycle, review } = move;
    const latestId = justPublished.get(revision.packageId) ?? revision.latestId;
    checkNotStale({ ...revision, latestId });
    const { approvals, isEnough } = addApproval(move, 'publication', revision.authors);
    if (!isEnough) return { event: 'approved', state: { approvals } };

    justPublished.set(revision.packageId, revision.id);
    const stamp = { number: revision.lastNumber + 1, publishedAt: now, publishedBy: review.by };
    const commit = commitOf({ ...revision, ...stamp }, known(files, revision.id).manifest).id;
    return { event: 'published', state: { lifecycle, approvals, ...stamp, commit } };
  };
});

export const reject = step('reject', () => (move) => ({
  event: 'rejected',
  state: { ...stepBack(move), rejection: move.review },
}));

export const withdraw = step('withdraw', () => (move) => ({
  event: 'withdrawn',
  state: stepBack(move),
}));

export const discard = step('discard', () => ({ lifecycle }) => ({
  event: 'discarded',
  state: { lifecycle },
}));

export const proposeDeletion = step(
  'propose-deletion',
  ifUnused(({ lifecycle, review }) => ({
    event: 'deletion-proposed',
    state: { lifecycle, proposedBy: review.by, rejection: null },
  })),
);

export const approveDeletion = step(
  'approve-deletion',
  ifUnused((move) => {
    const { proposedBy } = move.revision;
    const { approvals, isEnough } = addApproval(move, 'deletion', proposedBy ? [proposedBy] : []);
    return isEnough
      ? { event: 'deleted', state: { approvals, lifecycle: move.lifecycle } }
      : { event: 'deletion-approved', state: { approvals } };
  }),
);
