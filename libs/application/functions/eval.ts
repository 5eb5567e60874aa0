/** One function, run once on a revision. */
import type { FunctionCallInput } from '#contract/functions.js';
import { getFiles } from '../lookup.js';
import type { RevisionRecord } from '../ports/records.js';
import type { Tables } from '../ports/store.js';
import { editOf, updateOf } from '../writes/plan.js';
import type { EditPlan } from '../writes/preview.js';
import { readFunctionCall } from './call.js';

export async function planEval(
  tables: Tables,
  revision: RevisionRecord,
  call: FunctionCallInput,
): Promise<EditPlan> {
  const { trees, values: ofEdit } = editOf(revision, await getFiles(tables, revision.id));
  const values = { ...ofEdit, function: readFunctionCall(call) };
  return { task: { name: 'eval', trees, values }, target: updateOf(revision, 'edited') };
}
