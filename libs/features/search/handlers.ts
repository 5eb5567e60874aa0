import type { searchOperations, UpstreamUse } from '#contract/search.js';
import { packageRef } from '#core/lifecycle/refs.js';
import type { Handlers } from '#kernel/operations/handlers.js';
import { ANY_CALLER, type ScopeFinders } from '#kernel/operations/scopes.js';
import { pageView } from '#platform/database/paging.js';
import { packageFilterOf } from '#revisions/lookups/package-filter.js';
import { linkTo } from '#revisions/views/views.js';
import { criteriaOf } from './criteria.js';
import { searchPage } from './scan.js';
import { searchStore, type UpstreamRecord } from './store.js';

function upstreamView(record: UpstreamRecord, withUnpublished: boolean): UpstreamUse {
  const revisions = record.revisions.map(({ revision, downstreams, unpublished }) => ({
    revision: linkTo(revision),
    downstreams,
    ...(withUnpublished && { unpublished }),
    latest: revision.id === record.latest?.id,
  }));
  const total = (uses: typeof revisions): number =>
    uses.reduce((sum, { downstreams }) => sum + downstreams, 0);
  return {
    package: packageRef(record),
    latest: record.latest && linkTo(record.latest),
    downstreams: total(revisions),
    ...(withUnpublished && {
      unpublished: record.revisions.reduce((sum, { unpublished }) => sum + unpublished, 0),
    }),
    behind: total(revisions.filter(({ latest }) => !latest)),
    revisions,
  };
}

export const searchScopes: ScopeFinders<keyof typeof searchOperations> = {
  searchResources: ANY_CALLER,
  summarizeUpstreams: ANY_CALLER,
};

export const searchHandlers: Handlers<keyof typeof searchOperations> = {
  async searchResources(input, context) {
    const criteria = await criteriaOf(input);
    return searchPage(context, await packageFilterOf(context.db, input), criteria, input);
  },

  async summarizeUpstreams({ unpublished = false, ...input }, { db }) {
    const filter = { ...(await packageFilterOf(db, input)), within: db.readable };
    const page = await searchStore(db).upstreams(filter, input, unpublished);
    return pageView(page, (record) => upstreamView(record, unpublished));
  },
};
