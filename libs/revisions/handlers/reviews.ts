import type { reviewOperations } from '#contract/reviews.js';
import { namesOf } from '#core/lifecycle/approval.js';
import type { Handlers } from '#kernel/operations/handlers.js';
import { ANY_CALLER, type ScopeFinders } from '#kernel/operations/scopes.js';
import { reachOf } from '#kernel/rights/caller.js';
import { pageView } from '#platform/database/paging.js';
import { addComment, commentView } from '../lifecycle/comments.js';
import { postChecks } from '../lifecycle/posted-checks.js';
import { getRepository, getRevision } from '../lookups/lookup.js';
import { theRevision } from '../lookups/scopes.js';
import { reviewStore } from '../storage/reviews.js';
import { revisionView } from '../views/views.js';
import { single } from './lifecycle.js';

export const reviewScopes: ScopeFinders<keyof typeof reviewOperations> = {
  postCheck: theRevision,
  addComment: theRevision,
  listComments: theRevision,
  listInbox: ANY_CALLER,
};

export const reviewHandlers: Handlers<keyof typeof reviewOperations> = {
  postCheck: single(postChecks),

  async addComment(input, context) {
    const { id } = await getRevision(context.db, input.id);
    return addComment(context, { ...input, id });
  },

  async listComments({ id, ...page }, { db }) {
    const revision = await getRevision(db, id);
    const comments = await reviewStore(db).listComments(revision.id, page);
    return pageView(comments, (comment) => commentView(comment, revision));
  },

  async listInbox({ repository, requested, deletions, ...page }, { db, caller }) {
    if (repository) await getRepository(db, repository);
    const filter = {
      user: caller.name,
      names: namesOf({ by: caller.name, groups: caller.groups }),
      readable: reachOf(caller, 'read'),
      approvable: reachOf(caller, 'approve'),
      repository,
      requested,
      deletions,
    };
    return pageView(await reviewStore(db).inbox(filter, page), revisionView);
  },
};
