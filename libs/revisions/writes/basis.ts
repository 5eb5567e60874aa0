/** A plan's basis is what is stored around it. A batch's takes a fixed number of statements. */
import type { Waiver } from '#core/control/waivers.js';
import type { Db } from '#kernel/db.js';
import { defineHook } from '#kernel/hooks.js';
import type { Manifest } from '#platform/contents/manifest.js';
import type { StoredPrior } from '#platform/engine/tasks.js';
import { admissionStore } from '../storage/admission.js';
import type { Ancestor, StampedAdmission, StoredFiles } from '../storage/records.js';
import { isDraftUpdate, type Plan } from './plan.js';
import type { Snapshot } from './snapshot.js';
import { loadWaivers } from './waivers.js';

/** A subscriber gives, for each plan, the hash of the schemas that hold where its package goes. */
export const schemasWanted = defineHook<
  [db: Db, plans: readonly Plan[], repositories: readonly string[]],
  (plan: Plan) => string | undefined
>();

export interface PlanBasis extends StampedAdmission {
  readonly parent: StoredFiles | undefined;
  /** These are the draft or the copied revision, then the parent. */
  readonly priors: readonly StoredPrior[];
  readonly ancestors: readonly Ancestor[];
  /** The package was held to the rules of these before. */
  readonly formerAncestors: readonly Ancestor[];
  readonly clusterSchemas: string | undefined;
  readonly waivers: readonly Waiver[] | undefined;
  /** These are a rebase's base and its ancestors, if one of them holds a waived value. */
  readonly baseLine: readonly Manifest[] | undefined;
}

function sourceIdOf({ target, sourceId }: Plan): string | undefined {
  return isDraftUpdate(target) ? target.id : sourceId;
}

function baseLineOf({ task, sideIds }: Plan, line: readonly Ancestor[]): Manifest[] | undefined {
  const isRebase = task.name === 'merge' && task.values.mode === 'rebase';
  if (!isRebase && task.name !== 'carry') return undefined;
  const at = line.findIndex(({ id }) => id === sideIds?.base);
  const own = at < 0 ? [] : line.slice(at);
  return own.some(({ waived }) => waived?.length) ? own.map(({ manifest }) => manifest) : undefined;
}

/** What was deleted meanwhile is left out; the commit then refuses the draft. */
export async function loadBases(
  snapshot: Snapshot,
  plans: readonly Plan[],
): Promise<(plan: Plan) => PlanBasis> {
  const { db } = snapshot;
  await snapshot.load(plans.map((plan) => ({ files: [sourceIdOf(plan), plan.target.parentId] })));
  const repositoryOf = ({ target }: Plan): string =>
    isDraftUpdate(target) ? (snapshot.findFiles(target.id)?.repository ?? '') : target.repository;
  // A draft's change of upstream was checked when it was made, unless it was imported.
  const formerOf = ({ target, formerUpstreamId }: Plan): string | null | undefined =>
    formerUpstreamId ??
    (isDraftUpdate(target) && !target.isUnchecked
      ? null
      : snapshot.findFiles(target.parentId)?.upstreamId);
  await snapshot.load(
    plans.map((plan) => ({ ancestry: [plan.target.upstreamId, formerOf(plan)] })),
  );
  const repositories = plans.map(repositoryOf);
  const admissions = await admissionStore(db).of(repositories);
  const [clusterSchemasOf] = await db.hooks.call(schemasWanted, db, plans, repositories);
  const startsOf = (plan: Plan): (StoredFiles | undefined)[] =>
    [sourceIdOf(plan), plan.target.parentId].map((id) => snapshot.findFiles(id));
  const waiversOf = await loadWaivers(db, plans.flatMap(startsOf));

  return (plan) => {
    const { upstreamId, parentId } = plan.target;
    const parent = snapshot.findFiles(parentId);
    const priors = startsOf(plan).flatMap((prior): StoredPrior[] => {
      if (!prior) return [];
      const former = prior.upstreamId === upstreamId ? null : prior.upstreamId;
      return [{ files: prior.manifest, blame: prior.blame, formerUpstream: former ?? undefined }];
    });
    const [ancestors, former] = [snapshot.lineOf(upstreamId), snapshot.lineOf(formerOf(plan))];
    // An unstored upstream is the next revision of the same package, which lifts nothing.
    const unstored = former.slice(0, plan.unstored?.length ?? 0);
    return {
      ...(admissions.get(repositoryOf(plan)) ?? { admission: {}, stamp: null }),
      parent,
      priors,
      clusterSchemas: clusterSchemasOf?.(plan),
      ancestors,
      formerAncestors: plan.unstored ? [] : former,
      waivers: waiversOf(startsOf(plan), [...unstored, ...ancestors]),
      baseLine: baseLineOf(plan, former),
    };
  };
}
