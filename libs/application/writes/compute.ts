/** Running tasks on the engine. Never inside a transaction. */
import { ProblemError } from '#contract/errors.js';
import { byId, known, type Attempt } from '../attempts.js';
import { hashesOf, type Contents } from '../contents/manifest.js';
import {
  treesOf,
  type Batch,
  type BatchResult,
  type Engine,
  type TaskName,
  type TaskOutput,
} from '../ports/engine.js';
import type { Tables } from '../ports/store.js';
import type { DraftContent, DraftUpdate } from '../revisions/drafts.js';
import type { Placement } from '../revisions/placement.js';
import type { Plan, WriteTaskName } from './plan.js';

interface Means {
  readonly tables: Tables;
  readonly engine: Engine;
}

/** Loads what the tasks name, once for all of them, and runs them. */
export async function runTasks<Name extends TaskName>(
  { tables, engine }: Means,
  tasks: Batch<Name>['tasks'],
  uploads: Contents = new Map(),
): Promise<BatchResult<Name>> {
  const definitions = await tables.definitions.hashes();
  const manifests = tasks.flatMap(({ task, ancestors }) => [
    ...treesOf(task).values(),
    ...ancestors,
  ]);
  const needed = [...hashesOf([...new Set(manifests)]), ...definitions];
  const stored = await tables.blobs.read(needed.filter((hash) => !uploads.has(hash)));
  return engine.run({ tasks, definitions, contents: new Map([...stored, ...uploads]) });
}

function withTrees<T extends Plan['task']>(task: T, trees: Partial<T['trees']>): T {
  return { ...task, trees: { ...task.trees, ...trees } };
}

function contentOf({ task }: Plan, output: TaskOutput<WriteTaskName>): DraftContent {
  const { files: manifest, render } = output;
  const previous = task.name === 'write' || task.name === 'eval' ? task.trees.previous : undefined;
  return {
    manifest,
    render,
    lastRendered: (render.status === 'Failed' && previous) || null,
    conflicts: 'conflicts' in output ? output.conflicts : undefined,
    review: 'review' in output ? output.review : undefined,
    merge:
      task.name === 'merge' && 'report' in output
        ? { sides: { ...task.trees, mode: task.values.mode }, report: output.report }
        : undefined,
  };
}

export interface Computed<Target> {
  /** In the order of the plans, ready for `createDrafts` or `updateDrafts`. */
  readonly drafts: Attempt<Target & DraftContent>[];
  readonly contents: Contents;
}

export async function computePlans<Target extends Placement | DraftUpdate>(
  means: Means,
  plans: readonly Plan<Target>[],
  uploads: Contents = new Map(),
): Promise<Computed<Target>> {
  const upstreamIds = plans.flatMap(({ target }) => target.upstreamId ?? []);
  const ancestry = await means.tables.revisions.ancestry(upstreamIds);
  const parents = byId(
    await means.tables.revisions.files(plans.flatMap(({ target }) => target.parentId ?? [])),
  );
  const tasks = plans.map(({ task, unstored = [], target: { upstreamId, parentId } }) => {
    // An upstream that was deleted meanwhile has no ancestry; the commit refuses the draft.
    const ancestors = (upstreamId && ancestry.get(upstreamId)) || [];
    return {
      task: withTrees(task, { baseline: parents.get(parentId ?? '')?.manifest }),
      ancestors: [...unstored, ...ancestors.map(({ manifest }) => manifest)],
    };
  });
  const { outputs, contents } = await runTasks<WriteTaskName>(means, tasks, uploads);
  const outputAt = new Map(outputs.entries());
  const drafts = plans.map((plan, index) => {
    const output = known(outputAt, index);
    return output instanceof ProblemError ? output : { ...plan.target, ...contentOf(plan, output) };
  });
  return { drafts, contents: new Map([...uploads, ...contents]) };
}
