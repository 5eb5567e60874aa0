/**
 * Every change to packages is an intent that is planned, computed on the engine, and committed. A
 * request calls `startWrite`. A job that holds a batch calls `prepareDrafts`, and then
 * `commitDrafts` in a transaction that also stores its own progress.
 */
import { ProblemError } from '#contract/errors.js';
import type { Revision } from '#contract/revisions.js';
import { Deferred, type MutationContext } from '#kernel/operations/handlers.js';
import type { Caller } from '#kernel/rights/caller.js';
import { itemAt, known, only, succeeded, type Attempt } from '#platform/attempts.js';
import { cloneRefusal } from './clone-faults.js';
import { commitOne } from './commit.js';
import { computePlans, type ComputedDrafts } from './compute.js';
import type { Intent } from './intents.js';
import { place } from './placement.js';
import { isDraftUpdate, writeJob, type Plan } from './plan.js';
import { planIntents } from './planning.js';
import { Snapshot } from './snapshot.js';
import { packPlan } from './stored-plans.js';
import type { JobNeeds, TaskContext } from './tasks.js';

export interface WriteNeeds extends JobNeeds {
  readonly publicUrl: string;
}

interface Prepared extends ComputedDrafts {
  /** These are in the order of the intents, as the drafts are. */
  readonly plans: readonly Attempt<Plan>[];
}

/** It holds no transaction, since the engine may take long. */
export async function prepareDrafts(
  { storage: { db }, engine, publicUrl }: WriteNeeds,
  caller: Caller,
  intents: readonly Attempt<Intent>[],
  options: Pick<TaskContext, 'writer' | 'takesOneTurn'> = {},
): Promise<Prepared> {
  const snapshot = new Snapshot(db);
  const plans = await planIntents({ snapshot, caller, publicUrl }, intents);
  const sound = succeeded(plans);
  const uploads = new Map(sound.flatMap((plan) => [...(plan.uploads ?? [])]));
  const { drafts, contents } = await computePlans(
    { db, engine, ...options },
    sound,
    uploads,
    snapshot,
  );
  const draftOf = new Map(sound.map((plan, index) => [plan, itemAt(drafts, index)]));
  for (const [plan, draft] of draftOf) {
    if (draft instanceof ProblemError) continue;
    const refusal = await cloneRefusal({ db, engine }, plan, draft, contents);
    if (refusal) draftOf.set(plan, refusal);
  }
  const inOrder = plans.map((plan) => (plan instanceof ProblemError ? plan : known(draftOf, plan)));
  return { plans, drafts: inOrder, contents };
}

/** It plans in the request's transaction, and leaves the rest to a worker if it needs the engine. */
export async function startWrite(
  context: MutationContext,
  intent: Intent,
): Promise<Revision | Deferred> {
  const { db, caller, publicUrl } = context;
  const snapshot = new Snapshot(db);
  const plans = await planIntents({ snapshot, caller, publicUrl }, [intent]);
  const { uploads, content, ...plan } = only(plans);
  if (content) return commitOne(context, plan, { ...plan.target, ...content }, new Map());
  if (isDraftUpdate(plan.target)) return new Deferred(writeJob, packPlan(plan, snapshot), uploads);
  // This refuses now what the commit would refuse after the engine's work.
  const { isNewPackage } = only(await place(db, [plan.target]));
  const target = { ...plan.target, onlyIfPresent: !isNewPackage };
  return new Deferred(writeJob, { ...plan, target }, uploads);
}
