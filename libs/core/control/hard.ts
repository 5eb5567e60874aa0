/** The ways round a hard function that leave it nothing to change in the render itself. */
import { valueAt } from '../fields/access.js';
import { overlaps } from '../fields/path.js';
import type { Finding } from '../findings.js';
import { isInside } from '../package/files.js';
import { overridesOf } from '../package/overrides.js';
import { schemaOf } from '../package/schemas.js';
import { evalFunction, type RenderOutcome } from '../pipeline/render.js';
import type { StepOptions } from '../pipeline/step-runner.js';
import type { Step } from '../pipeline/step.js';
import { generatedName, type Edits } from './edits.js';
import { showValue } from './locks.js';
import { otherThan, replacedProbes } from './probe.js';
import { findingAt, hardFieldMessage } from './referee.js';
import { writtenFields, type WrittenField } from './step-changes.js';
import { describeConfig } from './steps.js';

export interface HardStep {
  readonly step: Step;
  readonly position: number;
}

/** Where each resource that a step touched ended up in the rendered package. */
function finalPlaces({ steps, package: pkg }: RenderOutcome): Map<number, number> {
  const places = new Map(pkg.resources.map(({ root }, index) => [root, index]));
  const finals = new Map<number, number>();
  for (const { after } of steps.flatMap(({ changes }) => changes)) {
    const place = after && places.get(after.root);
    if (after && place !== undefined) finals.set(after.id, place);
  }
  return finals;
}

/** A later mutator has changed a hard function's field if that function would change it back. */
export async function undoneLater(
  outcome: RenderOutcome,
  { step, position }: HardStep,
  written: readonly WrittenField[],
  options: StepOptions,
): Promise<Finding[]> {
  const later = written.filter(
    (field) => field.position > position && isInside(field.resource.file, step.folder),
  );
  if (later.every(({ path, before }) => path.length === 0 && !before)) return [];
  const { functions, schemas } = options;
  const again = writtenFields(
    (await evalFunction(outcome.package, step, { functions, schemas })).steps,
    schemas,
  );
  if (again.length === 0) return [];
  const places = finalPlaces(outcome);
  return later.flatMap((field): Finding[] => {
    const isRemoval = field.path.length === 0 && !field.after;
    const wanted = again.find((each) =>
      isRemoval
        ? each.path.length === 0 &&
          !each.before &&
          generatedName(each.resource.root) === generatedName(field.resource.root)
        : field.path.length > 0 &&
          each.resource.id === places.get(field.resource.id) &&
          overlaps(each.path, field.path),
    );
    if (!wanted) return [];
    const what = isRemoval ? 'removes this resource' : `writes ${showValue(field.after)} here`;
    const message = `${field.step.name} ${what}, but ${step.name} controls it (hard). Change ${describeConfig(step)} instead`;
    return [
      {
        severity: 'error',
        code: 'HARD_FIELD',
        ...findingAt(field.resource, field.step, field.path, schemas),
        message,
      },
    ];
  });
}

/** An override on a hard field is refused even while it holds the function's own value. */
export async function overriddenByHand(
  outcome: RenderOutcome,
  { step }: HardStep,
  edits: Edits,
  options: StepOptions,
): Promise<Finding[]> {
  const pkg = outcome.package;
  const findings: Finding[] = [];
  for (const [id, resource] of outcome.finalForms.entries()) {
    const lines = resource && isInside(resource.file, step.folder) ? edits.newOverrides(id) : [];
    if (!resource || lines.length === 0) continue;
    const index = pkg.resources.indexOf(resource);
    for (const { path } of overridesOf(resource.root).filter(
      ({ line, fault }) => !fault && lines.includes(line),
    )) {
      const value = otherThan(
        valueAt(resource.root, path, schemaOf(resource.root, options.schemas)),
      );
      if ((await replacedProbes(pkg, step, [{ index, path, value }], options)).length === 0)
        continue;
      findings.push({
        severity: 'error',
        code: 'HARD_FIELD',
        ...findingAt(resource, step, path, options.schemas),
        message: hardFieldMessage(step),
      });
    }
  }
  return findings;
}
