import { ProblemError } from '#contract/errors.js';
import type { lifecycleOperations } from '#contract/lifecycle.js';
import type { Revision } from '#contract/revisions.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import { theRevision, type Touches } from '../access/touches.js';
import { only } from '../attempts.js';
import type { Handlers, MutationContext } from '../context.js';
import { getPublished, getRevision } from '../lookup.js';
import { newWorkspace } from '../revisions/drafts.js';
import * as steps from '../revisions/lifecycle.js';
import { copyOf } from '../revisions/sources.js';
import { revisionView } from '../views.js';

function single(
  take: steps.StepTaker,
): (input: steps.StepRequest, transaction: MutationContext) => Promise<Revision> {
  return async (input, transaction) => {
    const { id } = await getRevision(transaction.tables, input.id);
    return revisionView(only(await take(transaction, [{ ...input, id }])));
  };
}

export const lifecycleTouches: Touches<keyof typeof lifecycleOperations> = {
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
  approveRevision: single(steps.approve),
  rejectRevision: single(steps.reject),
  withdrawRevision: single(steps.withdraw),
  discardRevision: single(steps.discard),
  proposeDeletion: single(steps.proposeDeletion),
  approveDeletion: single(steps.approveDeletion),

  async rollbackRevision({ id: ref, workspace = newWorkspace(), comment }, context) {
    const old = await getPublished(context.tables, ref);
    if (old.id === old.latestId) {
      const message = `${revisionRef(old)} is the latest revision. Name the one to go back to.`;
      throw new ProblemError('ILLEGAL_TRANSITION', message);
    }
    const placement = {
      repository: old.repository,
      package: old.package,
      workspace,
      labels: {},
      origin: 'rollback',
      parentId: old.latestId,
    } as const;
    return copyOf(context, old, placement, { title: `Roll back to ${revisionRef(old)}`, comment });
  },
};
