/** Blame and field control are two views of one explanation of a revision's fields. */
import type { blameOperations, FieldOrigin } from '#contract/blame.js';
import { ProblemError } from '#contract/errors.js';
import type { ParsedInput } from '#contract/operations.js';
import type { RevisionLink } from '#contract/revisions.js';
import type { Explanation } from '#core/blame/explain.js';
import type { Origin } from '#core/blame/origins.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import type { Handlers, QueryContext } from '#kernel/operations/handlers.js';
import type { ScopeFinders } from '#kernel/operations/scopes.js';
import { covers } from '#kernel/rights/caller.js';
import { eventStore } from '#kernel/storage/events.js';
import { byId, known } from '#platform/attempts.js';
import type { Page } from '#platform/database/paging.js';
import type { TaskRun } from '#platform/engine/tasks.js';
import { badCursor } from '#platform/input.js';
import { getFiles, getRevision } from '../lookups/lookup.js';
import { theRevision } from '../lookups/scopes.js';
import { admissionStore } from '../storage/admission.js';
import type { StoredFiles } from '../storage/records.js';
import { revisionStore } from '../storage/revisions.js';
import { linkTo } from '../views/views.js';
import { runTask } from '../writes/tasks.js';
import { loadWaivers } from '../writes/waivers.js';

interface Explained extends Omit<Page<unknown>, 'items'> {
  readonly resources: Explanation['resources'];
  /** These are the ids of the revision's ancestors, the upstream first. */
  readonly chain: readonly string[];
}

/** The list stops before the first ancestor that the caller may not read. */
async function readablePriors(db: Db, chain: readonly StoredFiles[]): Promise<TaskRun['priors']> {
  const records = byId(await revisionStore(db).get(chain.map(({ id }) => id)));
  const end = chain.findIndex(({ id }) => !covers(db.readable, records.get(id) ?? {}));
  const readable = chain.slice(0, end < 0 ? undefined : end);
  return readable.map(({ manifest, blame }) => ({ files: manifest, blame }));
}

async function explained(
  context: QueryContext,
  { id, limit, cursor, reveal, ...filter }: Omit<ParsedInput<'getBlame'>, 'origin'>,
): Promise<Explained> {
  const { db } = context;
  const resourceVersion = String((await eventStore(db).range()).last);
  const revision = await getRevision(db, id);
  const stored = await getFiles(db, revision.id);
  const content = stored.digest.slice(-16);
  const [, from = '0', of = content] = /^(\d{1,9})-([0-9a-f]{16})$/.exec(cursor ?? '') ?? [];
  if (cursor && cursor !== `${from}-${of}`) throw badCursor();
  if (of !== content) {
    const message = `${revisionRef(revision)} has changed since the first page. Start again.`;
    throw new ProblemError('STALE_DIGEST', message);
  }
  const { upstreamId, repository } = stored;
  const chain = upstreamId ? known(await revisionStore(db).ancestry([upstreamId]), upstreamId) : [];
  const ids = chain.map((each) => each.id);
  const admission = (await admissionStore(db).of([repository])).get(repository)?.admission;
  const waivers = (await loadWaivers(db, [stored]))([stored], chain);
  const values = {
    admission,
    waivers,
    blame: stored.blame,
    filter,
    from: Number(from),
    limit,
    reveal,
  };
  const { resources, next } = await runTask<'explain'>(context, {
    task: { name: 'explain', trees: { files: stored.manifest }, values },
    ancestors: chain.map(({ manifest }) => manifest),
    priors: await readablePriors(db, chain),
  });
  return {
    resources,
    next: next === null ? null : `${next}-${content}`,
    resourceVersion,
    chain: ids,
  };
}

/** `holder` is the revision whose record it is, and `upstream` that one's. */
function revisionIdOf(origin: Origin, holder?: string, upstream?: string): string | undefined {
  if (origin.kind === 'function' || origin.kind === 'binding') return holder;
  return origin.revision ?? (origin.kind === 'upstream' ? upstream : undefined);
}

function carriedFromOf(origin: Origin): string | undefined {
  return origin.kind === 'edit' ? origin.carriedFrom : undefined;
}

export const blameScopes: ScopeFinders<keyof typeof blameOperations> = {
  getBlame: theRevision,
  getFieldControls: theRevision,
};

export const blameHandlers: Handlers<keyof typeof blameOperations> = {
  async getBlame({ origin: wanted, ...input }, context) {
    const found = await explained(context, input);
    const { chain, resources, next, resourceVersion } = found;
    const named = resources
      .flatMap(({ fields, rearranged }) => [
        ...fields,
        ...fields.flatMap(({ source }) => source ?? []),
        ...rearranged,
      ])
      .flatMap(({ origin }) => [revisionIdOf(origin) ?? [], carriedFromOf(origin) ?? []].flat());
    const records = byId(await revisionStore(context.db).get([...new Set([...chain, ...named])]));
    const link = (id = ''): RevisionLink | null => {
      const record = records.get(id);
      return record ? linkTo(record) : null;
    };
    const view = (origin: Origin, ancestor = -1): FieldOrigin => {
      const revision = link(revisionIdOf(origin, chain[ancestor], chain[ancestor + 1]));
      const source = carriedFromOf(origin);
      return { ...origin, revision, carriedFrom: source === undefined ? source : link(source) };
    };
    const isWanted = ({ origin }: { origin: Origin }): boolean => !wanted || origin.kind === wanted;
    const items = resources
      .map(({ fields, rearranged, ...resource }) => ({
        ...resource,
        fields: fields.filter(isWanted).map(({ path, line, value, origin, source }) => {
          const further = source && view(source.origin, source.ancestor);
          return { path, line, value, origin: view(origin), source: further };
        }),
        rearranged: rearranged
          .filter(isWanted)
          .map(({ path, origin }) => ({ path, origin: view(origin) })),
      }))
      .filter(({ fields, rearranged }) => fields.length + rearranged.length > 0);
    return { items, next, resourceVersion };
  },

  async getFieldControls({ control: wanted, ...input }, context) {
    const { resources, next, resourceVersion } = await explained(context, input);
    const items = resources
      .map(({ file, resource, fields }) => ({
        file,
        resource,
        fields: fields.flatMap(({ path, line, value, control }) => {
          const { isOverridden: overridden = false, ...rest } = control;
          return wanted && rest.control !== wanted
            ? []
            : { path, line, value, overridden, ...rest };
        }),
      }))
      .filter(({ fields }) => fields.length > 0);
    return { items, next, resourceVersion };
  },
};
