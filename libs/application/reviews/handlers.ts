import type { reviewOperations } from '#contract/reviews.js';
import { namesOf } from '#core/lifecycle/approval.js';
import { reachOf } from '../access/caller.js';
import { ANY_CALLER, theRevision, type Touches } from '../access/touches.js';
import { only } from '../attempts.js';
import type { Handlers } from '../context.js';
import { getRepository, getRevision } from '../lookup.js';
import { pageView, revisionView } from '../views.js';
import { postChecks } from './checks.js';
import { addComment, commentView } from './comments.js';

export const reviewTouches: Touches<keyof typeof reviewOperations> = {
  postCheck: theRevision,
  addComment: theRevision,
  listComments: theRevision,
  listInbox: ANY_CALLER,
};

export const reviewHandlers: Handlers<keyof typeof reviewOperations> = {
  async postCheck(input, context) {
    const { id } = await getRevision(context.tables, input.id);
    return revisionView(only(await postChecks(context, [{ ...input, id }])));
  },

  async addComment(input, context) {
    const { id } = await getRevision(context.tables, input.id);
    return addComment(context, { ...input, id });
  },

  async listComments({ id, ...page }, { tables }) {
    const revision = await getRevision(tables, id);
    const comments = await tables.reviews.listComments(revision.id, page);
    return pageView(comments, (comment) => commentView(comment, revision));
  },

  async listInbox({ repository, requested, ...page }, { tables, caller }) {
    if (repository) await getRepository(tables, repository);
    const filter = {
      user: caller.name,
      names: namesOf({ by: caller.name, groups: caller.groups }),
      readable: reachOf(caller, 'read'),
      approvable: reachOf(caller, 'approve'),
      repository,
      requested,
    };
    return pageView(await tables.reviews.inbox(filter, page), revisionView);
  },
};
