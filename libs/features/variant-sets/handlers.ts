import { randomUUID } from 'node:crypto';
import { ProblemError } from '#contract/errors.js';
import {
  VariantSetKey,
  VariantSetSpec,
  type variantSetOperations,
} from '#contract/variant-sets.js';
import { describeFinding } from '#core/findings.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { convertPorch } from '#core/variants/porch.js';
import type { Db } from '#kernel/db.js';
import type { Handlers, MutationContext } from '#kernel/operations/handlers.js';
import { ANY_CALLER, type ScopeFinder, type ScopeFinders } from '#kernel/operations/scopes.js';
import { isAuthorOf } from '#kernel/rights/author.js';
import { may } from '#kernel/rights/caller.js';
import { checkVersion, nextVersion } from '#kernel/storage/versions.js';
import { pageView } from '#platform/database/paging.js';
import { checkNesting, invalidInput, notFound, parseInput } from '#platform/input.js';
import { thePath } from '#revisions/lookups/scopes.js';
import { repositoryStore } from '#revisions/storage/repositories.js';
import type { SetStatus } from './entities.js';
import { previewSave } from './preview.js';
import type { SetRecord } from './records.js';
import { variantStore } from './store.js';
import { expand, type Expansion } from './targets.js';
import { setEntry, setRef, setView, variantView } from './views.js';

const NO_STATUS: SetStatus = {
  upstream: null,
  problem: null,
  faults: [],
  counts: {},
  lastAction: null,
  lastActionAt: null,
  lastUpdate: null,
};

const itsRepository: ScopeFinder<{ repository: string }> = ({ repository }, db) =>
  thePath({ repository }, db);

export const variantSetScopes: ScopeFinders<keyof typeof variantSetOperations> = {
  saveVariantSet: itsRepository,
  previewVariantSet: itsRepository,
  getVariantSet: itsRepository,
  listVariantSets: ANY_CALLER,
  listVariants: itsRepository,
  reconcileVariantSet: itsRepository,
  deleteVariantSet: itsRepository,
  importVariantSets: itsRepository,
};

function present<T>(key: VariantSetKey, set: T | undefined): T {
  if (set) return set;
  throw notFound(`variant set ${setRef(key)}`);
}

async function checkedExpansion(db: Db, spec: VariantSetSpec): Promise<Expansion> {
  checkNesting('targets', spec.targets);
  const expansion = await expand(db, spec);
  if (expansion.clashes[0]) throw invalidInput('targets', expansion.clashes[0].message);
  return expansion;
}

/** With no `earlier` set to replace, the name must be free. */
async function save(
  { db, actor, narrowing = null, now, record }: MutationContext,
  key: VariantSetKey,
  spec: VariantSetSpec,
  earlier?: SetRecord,
): Promise<SetRecord> {
  const { upstream } = await checkedExpansion(db, spec);
  const version = await nextVersion(db);
  const saved = {
    spec,
    follows: packageRef(upstream),
    version,
    savedBy: actor,
    narrowing,
    savedAt: now,
  };
  const set = { id: randomUUID(), ...key, status: NO_STATUS, ...earlier, ...saved };
  if (earlier) await variantStore(db).update(set);
  else if ((await repositoryStore(db).lock([key.repository])).length === 0) {
    throw notFound(`repository ${key.repository}`);
  } else if (!(await variantStore(db).insert(set))) {
    throw new ProblemError('ALREADY_EXISTS', `The variant set ${setRef(key)} exists already.`);
  }
  await variantStore(db).wake(set);
  record([setEntry(set, 'saved', spec)]);
  return set;
}

/** It adds the name of the file's object to a refusal. */
async function naming(name: string, work: () => Promise<unknown>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    throw new ProblemError(error.code, `${JSON.stringify(name)}: ${error.message}`, error.results);
  }
}

export const variantSetHandlers: Handlers<keyof typeof variantSetOperations> = {
  async saveVariantSet({ repository, name, version, ...spec }, context) {
    const key = { repository, name };
    const earlier = await variantStore(context.db).lock(key);
    checkVersion(`The variant set ${setRef(key)}`, earlier, version);
    const set = await save(context, key, spec, earlier);
    return setView({ ...set, reconciling: true }, context.db.readable);
  },

  async previewVariantSet({ repository, name, ...spec }, context) {
    const set = await variantStore(context.db).find({ repository, name });
    return previewSave(context, set?.id, await checkedExpansion(context.db, spec));
  },

  getVariantSet: async (key, { db }) =>
    setView(present(key, await variantStore(db).find(key)), db.readable),

  async listVariantSets({ repository, ...page }, { db }) {
    const sets = await variantStore(db).list({ repository, within: db.readable }, page);
    return pageView(sets, (set) => setView(set, db.readable));
  },

  async listVariants({ repository, name, state, ...page }, { db }) {
    const key = { repository, name };
    const { id } = present(key, await variantStore(db).find(key));
    return pageView(
      await variantStore(db).listVariants(id, { state, within: db.readable }, page),
      variantView,
    );
  },

  async reconcileVariantSet({ retry = false, ...key }, { db, caller, record }) {
    const set = present(key, await variantStore(db).lock(key));
    const variants = retry ? await variantStore(db).variants(set.id) : [];
    // A retry that publishes carries the approval of the set's author.
    const permission = set.spec.until === 'Published' ? 'approve' : 'edit';
    const isAuthor = isAuthorOf(caller, { ...set, actor: set.savedBy });
    const retried = variants.flatMap(({ variant }) => {
      const { state, lastTry } = variant;
      const isDue =
        (state === 'Failed' || state === 'Held') && (isAuthor || may(caller, permission, variant));
      return isDue && lastTry ? { ...variant, lastTry: { ...lastTry, wish: null } } : [];
    });
    await variantStore(db).saveVariants(set.id, retried);
    await variantStore(db).wake(set);
    record([setEntry(set, 'woken', { retried: retried.length })]);
    return setView({ ...set, reconciling: true }, db.readable);
  },

  async deleteVariantSet({ version, ...key }, { db, record }) {
    const set = present(key, await variantStore(db).lock(key));
    checkVersion(`The variant set ${setRef(key)}`, set, version);
    await variantStore(db).delete(set.id);
    await variantStore(db).wakeAll();
    record([setEntry(set, 'deleted')]);
    return setView({ ...set, reconciling: false }, db.readable);
  },

  async importVariantSets({ repository, yaml, cluster, partial, dryRun }, context) {
    const { sets, leftOut } = convertPorch(yaml, cluster);
    const lost = leftOut.filter(({ severity }) => severity === 'error');
    if (lost.length > 0 && !partial && !dryRun) {
      const first = lost.slice(0, 3).map(describeFinding).join('; ');
      const message = `${lost.length} can't be carried over; a partial import leaves them out. ${first}`;
      throw new ProblemError('INVALID_INPUT', message, lost);
    }
    if (sets.length === 0)
      throw invalidInput('yaml', 'holds no PackageVariant or PackageVariantSet');
    for (const { name, spec } of dryRun ? [] : sets) {
      await naming(name, () => {
        const key = parseInput(VariantSetKey, { repository, name });
        return save(context, key, parseInput(VariantSetSpec, spec));
      });
    }
    return {
      sets,
      leftOut: leftOut.map((it) => (lost.includes(it) ? { ...it, severity: 'warning' } : it)),
    };
  },
};
