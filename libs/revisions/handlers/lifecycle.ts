import { ProblemError } from '#contract/errors.js';
import type { lifecycleOperations } from '#contract/lifecycle.js';
import type { Revision } from '#contract/revisions.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import type { Lifecycle } from '#core/lifecycle/steps.js';
import type { Handlers, MutationContext } from '#kernel/operations/handlers.js';
import type { ScopeFinders } from '#kernel/operations/scopes.js';
import { only } from '#platform/attempts.js';
import { changeRevisions, lockUnderRules, type StateChange } from '../lifecycle/change.js';
import type { StepRequest, StepTaker } from '../lifecycle/step.js';
import * as steps from '../lifecycle/steps.js';
import { getPublished, getRevision } from '../lookups/lookup.js';
import { checkPeople } from '../lookups/people.js';
import { theRevision } from '../lookups/scopes.js';
import { revisionView } from '../views/views.js';
import { checkDeletion } from '../writes/deletion.js';
import { newWorkspace } from '../writes/drafts.js';
import { startWrite } from '../writes/write.js';

/** It makes the handler for one revision of a function that takes a batch. */
export function single<Request extends StepRequest>(
  take: StepTaker<Request>,
): (input: Request, context: MutationContext) => Promise<Revision> {
  return async (input, context) => {
    const { id, reviewers } = await getRevision(context.db, input.id);
    await checkPeople(context.db, 'reviewers', input.reviewers, reviewers);
    return revisionView(only(await take(context, [{ ...input, id }])));
  };
}

/** A step for a revision at `from` is about its deletion, which must pass a rollback's checks. */
function deleting(take: StepTaker, from: Lifecycle): ReturnType<typeof single> {
  return async (input, context) => {
    const { db } = context;
    const { id, publishedAt } = await getRevision(db, input.id);
    await checkPeople(db, 'reviewers', input.reviewers);
    if (publishedAt !== null) {
      const locked = await lockUnderRules(context, [{ id }]);
      const revision = locked.get(id);
      const lifting = revision?.lifecycle === from && (await checkDeletion(context, revision));
      if (lifting) {
        const change: StateChange = {
          event: 'rules-lifted',
          state: { lifting },
          detail: { ...lifting },
        };
        only(await changeRevisions(context, locked, [{ id }], () => change));
      }
    }
    return revisionView(only(await take(context, [{ ...input, id }])));
  };
}

export const lifecycleScopes: ScopeFinders<keyof typeof lifecycleOperations> = {
  proposeRevision: theRevision,
  approveRevision: theRevision,
  rejectRevision: theRevision,
  withdrawRevision: theRevision,
  discardRevision: theRevision,
  proposeDeletion: theRevision,
  approveDeletion: theRevision,
  rollbackRevision: theRevision,
};

export const lifecycleHandlers: Handlers<keyof typeof lifecycleOperations> = {
  proposeRevision: single(steps.propose),
  approveRevision: deleting(steps.approve, 'DeletionProposed'),
  rejectRevision: single(steps.reject),
  withdrawRevision: single(steps.withdraw),
  discardRevision: single(steps.discard),
  proposeDeletion: deleting(steps.proposeDeletion, 'Published'),
  approveDeletion: deleting(steps.approveDeletion, 'DeletionProposed'),

  async rollbackRevision({ id: ref, workspace = newWorkspace(), comment }, context) {
    const old = await getPublished(context.db, ref);
    if (old.id === old.latestId) {
      const message = `${revisionRef(old)} is the latest revision. Name the one to go back to.`;
      throw new ProblemError('ILLEGAL_TRANSITION', message);
    }
    const destination = { repository: old.repository, package: old.package, workspace, labels: {} };
    const rollback = { title: `Roll back to ${revisionRef(old)}`, comment };
    return startWrite(context, { kind: 'copy', destination, source: old, rollback });
  },
};
