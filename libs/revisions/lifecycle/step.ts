/** A lifecycle step takes any number of revisions in a fixed number of statements. */
import { randomUUID } from 'node:crypto';
import { ProblemError } from '#contract/errors.js';
import type { Lifecycle, LifecycleStep } from '#core/lifecycle/steps.js';
import { authorize } from '#kernel/operations/scopes.js';
import type { ActingTransaction } from '#kernel/transaction.js';
import type { Attempt } from '#platform/attempts.js';
import { permissionFor, scopeOf } from '../rules/actions.js';
import { checkStep } from '../rules/checks.js';
import { checkDigest } from '../rules/proposal.js';
import type { CommentRecord, RevisionRecord } from '../storage/records.js';
import { reviewStore } from '../storage/reviews.js';
import type { ReviewNote } from '../storage/values.js';
import { changeRevisions, lockUnderRules, type StateChange, type UnsavedDrafts } from './change.js';

export interface StepRequest {
  readonly id: string;
  /** It is the `digest` or the `reviewDigest` that the caller saw. */
  readonly digest?: string;
  readonly comment?: string;
  readonly title?: string;
  readonly reviewers?: readonly string[];
}

export type ProposalNote = Pick<StepRequest, 'title' | 'comment'>;

export type StepTaker<Request extends StepRequest = StepRequest> = (
  transaction: ActingTransaction,
  requests: readonly Request[],
  unsaved?: UnsavedDrafts,
) => Promise<Attempt<RevisionRecord>[]>;

export interface DueStep<Request = StepRequest> {
  readonly revision: RevisionRecord;
  readonly request: Request;
  /** The step leads to this. */
  readonly lifecycle: Lifecycle;
  readonly review: ReviewNote;
}

export type Decide<Request = StepRequest> = (
  move: DueStep<Request>,
) => StateChange | readonly StateChange[];

/** It runs under the locks, and loads what the decisions need. */
export type Prepare<Request = StepRequest> = (
  transaction: ActingTransaction,
  revisions: RevisionRecord[],
) => Decide<Request> | Promise<Decide<Request>>;

export function step<Request extends StepRequest = StepRequest>(
  which: LifecycleStep | ((revision: RevisionRecord, request: Request) => LifecycleStep),
  prepare: Prepare<Request>,
): StepTaker<Request> {
  return async (transaction, requests, unsaved) => {
    const { db, actor: by, now } = transaction;
    const locked = unsaved?.records ?? (await lockUnderRules(transaction, requests));
    const decide = await prepare(transaction, [
      ...new Set(requests.flatMap(({ id }) => locked.get(id) ?? [])),
    ]);
    const at = now.toISOString();
    const comments: CommentRecord[] = [];
    const changesOf = (revision: RevisionRecord, request: Request): StateChange[] => {
      const name = typeof which === 'string' ? which : which(revision, request);
      authorize(transaction.caller, permissionFor(name), scopeOf(name, revision));
      const lifecycle = checkStep(revision, name);
      checkDigest(revision, request.digest);
      const comment = request.comment?.trim() ? request.comment : undefined;
      const review = { by, at, comment: comment ?? null };
      const changes = [decide({ revision, request, lifecycle, review })].flat();
      if (comment) {
        const about = { revisionId: revision.id, digest: revision.digest, file: null, line: null };
        comments.push({ id: randomUUID(), ...about, by, at: now, text: comment, step: name });
      }
      return changes.map((change) => ({ ...change, detail: { comment, ...change.detail } }));
    };
    const attempts = await changeRevisions(transaction, locked, requests, changesOf, unsaved);
    const gone = new Set(
      attempts.flatMap((each) =>
        each instanceof ProblemError || each.lifecycle !== 'Deleted' ? [] : [each.id],
      ),
    );
    await reviewStore(db).addComments(comments.filter(({ revisionId }) => !gone.has(revisionId)));
    return attempts;
  };
}
