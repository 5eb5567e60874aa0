import type { ParsedInput } from '#contract/operations.js';
import type { searchOperations, UpstreamUse } from '#contract/search.js';
import { ExpressionError } from '#core/cel/errors.js';
import { EngineError } from '#core/errors.js';
import { parsePath, type FieldPath } from '#core/fields/path.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { parseImage } from '#core/package/image.js';
import { needsFiles, type Criteria } from '#core/search/criteria.js';
import type { Handlers } from '#kernel/operations/handlers.js';
import { ANY_CALLER, type ScopeFinders } from '#kernel/operations/scopes.js';
import { pageView } from '#platform/database/paging.js';
import { invalidInput } from '#platform/input.js';
import { packageFilterOf, requirementsOf } from '#revisions/lookups/package-filter.js';
import { linkTo } from '#revisions/views/views.js';
import { searchPage } from './scan.js';
import { searchStore, type UpstreamRecord } from './store.js';

/** A field that can't be parsed is refused in its parser's words. */
function read<T>(
  field: string,
  text: string | undefined,
  parse: (text: string) => T,
): T | undefined {
  try {
    return text === undefined ? undefined : parse(text);
  } catch (error) {
    const isBadText = error instanceof EngineError || error instanceof ExpressionError;
    throw isBadText ? invalidInput(field, error.message) : error;
  }
}

/** This is more lenient than a registry, since a blueprint's image may be a placeholder. */
function checkImage(image: string): string {
  const hasEmptyPart = Object.values(parseImage(image)).includes('');
  if (!hasEmptyPart && !/[\s*]/.test(image)) return image;
  throw invalidInput('image', 'must be name, name:tag or name@digest, with no wildcard');
}

async function criteriaOf(input: ParsedInput<'searchResources'>): Promise<Criteria> {
  const { kind, name, namespace, test, where } = input;
  const criteria = {
    ...{ kind, name, namespace, test, where },
    labels: read('resourceLabels', input.resourceLabels, (it) =>
      requirementsOf(it, 'resourceLabels'),
    ),
    image: read('image', input.image, checkImage),
    override: read('override', input.override, (it): FieldPath =>
      it === '*' ? [] : parsePath(it),
    ),
  };
  if (needsFiles(criteria)) {
    const { packageTest, resourceTest } = await import('#core/cel/package-test.js');
    read('test', test, resourceTest);
    read('where', where, packageTest);
  }
  return criteria;
}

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
