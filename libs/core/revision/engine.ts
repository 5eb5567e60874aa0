import { NO_EDITS } from '../control/edits.js';
import { inheritanceFrom } from '../control/inheritance.js';
import { liftedRules } from '../control/lifted.js';
import { renderControlled } from '../control/render.js';
import { checkTree, requireKptfile } from '../package/files.js';
import { readPackage } from '../package/package.js';
import type { FunctionRunner } from '../pipeline/function.js';
import { clonePackage } from './clone.js';
import { diffTrees } from './diff.js';
import { evalOnPackage } from './eval.js';
import { finish, governanceOf } from './governance.js';
import { withReadiness } from './readiness.js';
import { rebasePackage } from './rebase.js';
import { resolveConflicts } from './resolve.js';
import type { EngineTasks } from './tasks.js';
import { refusingViolations, renderWrite } from './write.js';

export function engineTasks(functions: FunctionRunner): EngineTasks {
  return {
    async write(input) {
      checkTree(input.files);
      requireKptfile(input.files);
      const previous = input.previous && readPackage(input.previous);
      const governance = governanceOf(input, functions);
      const outcome = await renderWrite(readPackage(input.files), previous, governance);
      const finished = finish(outcome, [input.baseline, input.ancestors[0]]);
      return withReadiness(finished, outcome, governance, input.baseline);
    },

    eval(input) {
      return evalOnPackage(input, functions, (edit) => this.write(edit));
    },

    async clone(input) {
      const governance = governanceOf(input, functions);
      const outcome = await renderControlled(
        clonePackage(input, governance.inheritance.inputs),
        governance,
        NO_EDITS,
      );
      const finished = finish(refusingViolations(outcome), [input.upstream]);
      return withReadiness(finished, outcome, governance, undefined);
    },

    async merge(input) {
      const governance = governanceOf(input, functions);
      const { detail, conflicts, report, ...finished } = await rebasePackage(input, governance);
      const rendered = await withReadiness(finished, detail.render, governance, input.baseline);
      return { ...rendered, conflicts, report };
    },

    async resolve(input) {
      const governance = governanceOf(input, functions);
      const { render, conflicts } = await resolveConflicts(input, governance);
      const finished = finish(render, [input.local, input.upstream]);
      return { ...(await withReadiness(finished, render, governance, input.baseline)), conflicts };
    },

    diff: (input) => Promise.resolve().then(() => diffTrees(input)),

    liftedRules: ({ before, after }) =>
      Promise.resolve().then(() => liftedRules(inheritanceFrom(before), inheritanceFrom(after))),
  };
}
