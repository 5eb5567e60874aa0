/** In the middle of the write path, the engine turns plans into the contents of drafts. */
import { ProblemError } from '#contract/errors.js';
import type { Conflict } from '#core/merge/outcome.js';
import { carrySides } from '#core/revision/carry-sides.js';
import { defineHook } from '#kernel/hooks.js';
import { itemAt, type Attempt } from '#platform/attempts.js';
import type { Contents } from '#platform/contents/manifest.js';
import {
  treesOf,
  type BatchResult,
  type TaskRun,
  type TaskOutput,
} from '#platform/engine/tasks.js';
import type { ComputedMerge } from '../storage/records.js';
import { withCommonAncestors } from './common-ancestor.js';
import type { DraftContent, DraftUpdate } from './drafts.js';
import { LiftedRulesCheck } from './lifting.js';
import { loadBases, type PlanBasis } from './basis.js';
import type { Placement } from './placement.js';
import type { Plan, WriteTaskName } from './plan.js';
import { Snapshot } from './snapshot.js';
import { runTasks, type TaskContext, type Writer } from './tasks.js';

export interface WriteBatch {
  readonly context: TaskContext;
  readonly plans: readonly Plan[];
  readonly runs: readonly TaskRun<WriteTaskName>[];
  readonly uploads: Contents;
}

/** The engine has run a batch. A subscriber may run parts again, or refuse them, and gives what stands. */
export const outputsComputed = defineHook<
  [WriteBatch, BatchResult<WriteTaskName>],
  BatchResult<WriteTaskName>
>();

const UNREAD = { readings: {} };

function withBasis<T extends Plan['task']>(
  task: T,
  { parent, admission, waivers }: PlanBasis,
  writer?: Writer,
): T {
  const trees = { ...task.trees, baseline: parent?.manifest };
  return {
    ...task,
    trees,
    values: { sources: writer && UNREAD, ...task.values, admission, waivers },
  };
}

export function runOf(plan: Plan, basis: PlanBasis, writer?: Writer): TaskRun<WriteTaskName> {
  return {
    task: withBasis(plan.task, basis, writer),
    ancestors: [...(plan.unstored ?? []), ...basis.ancestors.map(({ manifest }) => manifest)],
    formerAncestors: basis.baseLine,
    priors: basis.priors,
    clusterSchemas: basis.clusterSchemas,
  };
}

function mergeOf(task: Plan['task'], output: TaskOutput<WriteTaskName>): ComputedMerge | undefined {
  if ('base' in output) {
    const { base, upstream, local, mode, report } = output;
    return { sides: { base, upstream, local, mode }, report };
  }
  if (task.name === 'carry' && 'carriedBefore' in output) {
    const { carriedBefore: before, carriedAfter: after, report } = output;
    return { sides: carrySides(task.trees, { before, after }), report };
  }
  if (task.name !== 'merge' || !('report' in output)) return undefined;
  return { sides: { ...task.trees, mode: task.values.mode }, report: output.report };
}

/** Each conflict says which kind of merge it is from, since that decides what its sides are. */
function conflictsOf({ task, target }: Plan, conflicts: readonly Conflict[]): readonly Conflict[] {
  if (task.name !== 'merge' || task.values.mode !== 'refresh') return conflicts;
  const merge = 'origin' in target && target.origin === 'rollback' ? 'undo' : 'refresh';
  return conflicts.map((conflict) => ({ ...conflict, merge }));
}

function contentOf(
  plan: Plan,
  output: TaskOutput<WriteTaskName>,
  { stamp }: PlanBasis,
): DraftContent {
  const { task, sideIds } = plan;
  const { files: manifest, render, blame } = output;
  const previous = task.name === 'write' || task.name === 'eval' ? task.trees.previous : undefined;
  const lastRendered = 'lastRendered' in output ? output.lastRendered : previous;
  return {
    manifest,
    inputs: [...treesOf(task).values()],
    blame,
    render: stamp === null ? render : { ...render, admissionStamp: stamp },
    lastRendered: (render.status === 'Failed' && lastRendered) || null,
    conflicts: 'conflicts' in output ? conflictsOf(plan, output.conflicts) : undefined,
    review: 'review' in output ? output.review : undefined,
    merge: mergeOf(task, output),
    sideIds,
    ...('imported' in output && { imported: output.imported }),
  };
}

export interface ComputedDrafts<Target = Placement | DraftUpdate> {
  /** They are in the order of the plans, ready for `commitDrafts`. */
  readonly drafts: Attempt<Target & DraftContent>[];
  readonly contents: Contents;
}

export async function computePlans<Target extends Placement | DraftUpdate>(
  context: TaskContext,
  plans: readonly Plan<Target>[],
  uploads: Contents = new Map(),
  snapshot = new Snapshot(context.db),
): Promise<ComputedDrafts<Target>> {
  const basisOf = await loadBases(snapshot, plans);
  const planned = plans.map((plan) => ({ plan, basis: basisOf(plan) }));
  const told = await withCommonAncestors(context.db, planned);
  const tasks = told.map(({ plan, basis }) => runOf(plan, basis, context.writer));
  let result = await runTasks<WriteTaskName>(context, tasks, uploads);
  for (const revise of context.db.hooks.subscribersOf(outputsComputed))
    result = await revise({ context, plans, runs: tasks, uploads }, result);
  const { outputs, contents } = result;
  const lifts = new LiftedRulesCheck(context);
  const drafts: ComputedDrafts<Target>['drafts'] = [];
  for (const [index, { plan, basis }] of planned.entries()) {
    const output = itemAt(outputs, index);
    const liftedRules = await lifts.check(basis.formerAncestors, basis.ancestors, plan.mayLift);
    if (liftedRules instanceof ProblemError) drafts.push(liftedRules);
    else if (output instanceof ProblemError) drafts.push(output);
    else drafts.push({ ...plan.target, ...contentOf(plan, output, basis), liftedRules });
  }
  return { drafts, contents: new Map([...uploads, ...contents]) };
}
