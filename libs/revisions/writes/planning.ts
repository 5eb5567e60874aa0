/** The write path starts here: one snapshot is loaded, then each intent is checked and planned. */
import { ProblemError } from '#contract/errors.js';
import { authorize } from '#kernel/operations/scopes.js';
import type { Caller } from '#kernel/rights/caller.js';
import { keepRefusal, refusalIn, succeeded, type Attempt } from '#platform/attempts.js';
import { checkDraft } from '../rules/checks.js';
import { packageOf, type Intent } from './intents.js';
import { carryPlanner } from './plan-carry.js';
import {
  detachPlanner,
  editPlanner,
  refreshPlanner,
  renderPlanner,
  resolvePlanner,
} from './plan-draft-changes.js';
import { copyPlanner, filesPlanner, importPlanner, revisePlanner } from './plan-new-drafts.js';
import { clonePlanner, rebasePlanner, revertPlanner } from './plan-upstreams.js';
import type { Planned, Planner, PlanningContext } from './plan.js';

const PLANNERS: { readonly [Of in Intent as Of['kind']]: Planner<Of> } = {
  files: filesPlanner,
  import: importPlanner,
  copy: copyPlanner,
  revise: revisePlanner,
  clone: clonePlanner,
  rebase: rebasePlanner,
  carry: carryPlanner,
  revert: revertPlanner,
  edit: editPlanner,
  render: renderPlanner,
  detach: detachPlanner,
  resolve: resolvePlanner,
  refresh: refreshPlanner,
};

function plannerOf({ kind }: Intent): Planner<Intent> {
  return PLANNERS[kind];
}

function checkAllowed(caller: Caller, intent: Intent): void {
  authorize(caller, 'edit', packageOf(intent));
  if (!('draft' in intent)) return;
  const { kind, draft, version } = intent;
  checkDraft(draft, kind === 'refresh' || kind === 'render' ? 'refresh' : 'edit', version);
}

async function planOne(context: PlanningContext, intent: Intent): Promise<Attempt<Planned>> {
  try {
    if (!context.isPreview) checkAllowed(context.caller, intent);
    return await plannerOf(intent).plan(intent, context);
  } catch (error) {
    return keepRefusal(refusalIn(error) ?? error);
  }
}

/** The results are in the order of the intents. An intent that is a refusal already stays one. */
export async function planIntents(
  context: PlanningContext,
  intents: readonly Attempt<Intent>[],
): Promise<Attempt<Planned>[]> {
  const needs = succeeded(intents).map((intent) => plannerOf(intent).needs?.(intent) ?? {});
  await context.snapshot.load(needs);
  const plans: Attempt<Planned>[] = [];
  for (const intent of intents)
    plans.push(intent instanceof ProblemError ? intent : await planOne(context, intent));
  return plans;
}
