import { NO_EDITS } from '../control/edits.js';
import { inheritanceFrom } from '../control/inheritance.js';
import { liftedRules } from '../control/lifted.js';
import { renderControlled } from '../control/render.js';
import { checkTree, requireKptfile } from '../package/files.js';
import { readPackage } from '../package/package.js';
import type { FunctionRunner } from '../pipeline/function.js';
import { checkPackage } from './check.js';
import { clonePackage } from './clone.js';
import { diffTrees } from './diff.js';
import { finish, governanceOf } from './governance.js';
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
      const outcome = await renderWrite(
        readPackage(input.files),
        previous,
        governanceOf(input, functions),
      );
      return finish(outcome, [input.baseline, input.ancestors[0]]);
    },

    async clone(input) {
      const governance = governanceOf(input, functions);
      const outcome = await renderControlled(
        clonePackage(input, governance.inheritance.inputs),
        governance,
        NO_EDITS,
      );
      return finish(refusingViolations(outcome), [input.upstream]);
    },

    async merge(input) {
      const { detail, ...merged } = await rebasePackage(input, governanceOf(input, functions));
      return merged;
    },

    async resolve(input) {
      const { render, conflicts } = await resolveConflicts(input, governanceOf(input, functions));
      return { ...finish(render, [input.local, input.upstream]), conflicts };
    },

    check: async (input) => checkPackage(readPackage(input.files), governanceOf(input, functions)),

    diff: (input) => Promise.resolve().then(() => diffTrees(input)),

    liftedRules: ({ before, after }) =>
      Promise.resolve().then(() => liftedRules(inheritanceFrom(before), inheritanceFrom(after))),
  };
}
