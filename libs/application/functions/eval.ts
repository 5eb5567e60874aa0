/** One function, run once on a revision. */
import type { FunctionCallInput } from '#contract/functions.js';
import type { Output } from '#contract/operations.js';
import { only } from '../attempts.js';
import { diffManifests } from '../contents/diff.js';
import type { QueryContext } from '../context.js';
import { getFiles } from '../lookup.js';
import type { Task } from '../ports/engine.js';
import type { RevisionRecord } from '../ports/records.js';
import type { Tables } from '../ports/store.js';
import type { DraftUpdate } from '../revisions/drafts.js';
import { renderView } from '../views.js';
import { computePlans } from '../writes/compute.js';
import { editOf, updateOf, type Plan } from '../writes/plan.js';
import { readFunctionCall } from './call.js';

type EvalPlan = Plan<DraftUpdate> & { readonly task: Task<'eval'> };

export async function planEval(
  tables: Tables,
  revision: RevisionRecord,
  call: FunctionCallInput,
): Promise<EvalPlan> {
  const { trees, values: ofEdit } = editOf(revision, await getFiles(tables, revision.id));
  const values = { ...ofEdit, function: readFunctionCall(call) };
  return { task: { name: 'eval', trees, values }, target: updateOf(revision, 'edited') };
}

/** The very computation that a worker would do, without the commit. */
export async function previewEval(
  context: QueryContext,
  plan: EvalPlan,
): Promise<Output<'previewFunction'>> {
  const writer = { name: context.caller.name, clusters: context.clusters };
  const { drafts, contents } = await computePlans({ ...context, writer }, [plan]);
  const { manifest, render, version } = only(drafts);
  const trees = { before: plan.task.trees.files, after: manifest };
  const files = await diffManifests(context, trees, contents);
  return { version, render: renderView(render), files };
}
