import { locate, valueAt } from '../fields/access.js';
import { formatPath } from '../fields/path.js';
import { earlierForms } from '../merge/match.js';
import { describeResource } from '../package/resource.js';
import { sameValue } from '../yaml/equality.js';
import { mustBeKept, type Inheritance } from './inheritance.js';
import { describeWeakening, weakenedFunctions } from './required.js';

/** The rules of one inheritance that another doesn't hold a package to, each as a sentence. */
export function liftedRules(old: Inheritance, next: Inheritance): string[] {
  const lifted: string[] = [];
  for (const [key, rule] of old.functions) {
    const now = next.functions.get(key);
    if (rule.required && !now?.required) lifted.push(`${rule.name} is no longer required`);
    if (rule.control === 'hard' && now?.control !== 'hard')
      lifted.push(`${rule.name} is no longer hard`);
  }
  if (next.upstream) {
    const kept = new Map(
      [...old.functions].filter(([key]) =>
        mustBeKept(next.functions.get(key) ?? { control: undefined, required: false }),
      ),
    );
    for (const each of weakenedFunctions(next.upstream, { ...old, functions: kept }))
      lifted.push(describeWeakening(each).message);
  }

  const forms = old.upstream && next.upstream ? earlierForms(old.upstream, next.upstream) : [];
  const heirs = new Map([...forms].map(([now, was]) => [was, now]));
  for (const [resource, locks] of old.locks) {
    const heir = heirs.get(resource);
    const paths = (heir && next.locks.get(heir)?.map(({ path }) => formatPath(path))) ?? [];
    for (const { path } of locks) {
      // A lock on another value frees the package from this one just as well.
      const keepsValue = locate(resource.root, path, undefined).every((place) =>
        sameValue(place.slot?.value, valueAt(heir?.root, place.path, undefined)),
      );
      const subject = `${formatPath(path)} of ${describeResource(resource.root)}`;
      if (!paths.includes(formatPath(path))) lifted.push(`${subject} is no longer locked`);
      else if (!keepsValue) lifted.push(`${subject} is locked to another value`);
    }
  }
  const inputs = new Set(
    next.inputs.map((input) => JSON.stringify({ ...input, description: 0, default: 0 })),
  );
  for (const input of old.inputs) {
    if (!inputs.has(JSON.stringify({ ...input, description: 0, default: 0 })))
      lifted.push(`the rule for the input ${input.key} no longer holds`);
  }
  return [...new Set(lifted)];
}
