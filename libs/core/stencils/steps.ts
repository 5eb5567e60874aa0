/** Which pipelines treat the sites of a fleet alike, whatever their own words are. */
import { bindingsOf } from '../bindings/binding.js';
import { kindSteps, type Admission } from '../control/admission.js';
import { stepsIn } from '../control/steps.js';
import { builtInFor } from '../functions/built-in.js';
import type { Package } from '../package/package.js';

/** Gives the words that the packages' steps give meaning to, or nothing if any step may read them all. */
export function heededWords(
  packages: readonly Package[],
  admission: Admission = {},
): RegExp[] | undefined {
  const added = [...(admission.mutators ?? []), ...(admission.validators ?? [])];
  const heeded = added.map((step) => builtInFor(step)?.heededWords);
  for (const pkg of packages) {
    if (bindingsOf(pkg).length > 0) return undefined;
    const own = pkg.folders.flatMap((folder) => stepsIn(pkg, folder) ?? []).map(({ step }) => step);
    for (const step of [...own, ...kindSteps(pkg, admission)])
      heeded.push(step.when === undefined ? builtInFor(step)?.heededWords : undefined);
  }
  return heeded.every((each) => each !== undefined) ? [...new Set(heeded)] : undefined;
}
