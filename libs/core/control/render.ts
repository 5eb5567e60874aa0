/** A render under the control policy. */
import { isError, type Finding } from '../findings.js';
import { notableAmong } from '../package/notable.js';
import {
  annotationLines,
  DELETED,
  OVERRIDES,
  overridesOf,
  withAnnotationLines,
} from '../package/overrides.js';
import type { Package } from '../package/package.js';
import { annotationOf, describeResource, withRoot, type Resource } from '../package/resource.js';
import { schemasOf } from '../package/schemas.js';
import { configAmong } from '../pipeline/config-source.js';
import type { FunctionRunner } from '../pipeline/function.js';
import { renderPackage, type RenderOutcome } from '../pipeline/render.js';
import type { Mutation, StepOptions } from '../pipeline/step-runner.js';
import type { Step } from '../pipeline/step.js';
import type { SchemaRegistry } from '../schema/registry.js';
import type { MapNode } from '../yaml/node.js';
import type { Admission } from './admission.js';
import type { Edits } from './edits.js';
import { findingAt, hardFieldMessage } from './findings.js';
import { overriddenByHand, undoneLater } from './hard.js';
import { mustBeKept, type Inheritance } from './inheritance.js';
import { inputFaults } from './inputs.js';
import { hiddenResources, lockViolations } from './locks.js';
import { policiesOf, type Control } from './policy.js';
import { Referee, type Overruled } from './referee.js';
import {
  changesFixedConfig,
  describeWeakening,
  policyFaults,
  weakenedFunctions,
} from './required.js';
import { Schedule } from './schedule.js';
import { withheldHardChanges } from './sealed.js';
import { selectionUnder } from './selection.js';
import { orderWarnings, writtenFields, type WrittenField } from './step-changes.js';
import { describeConfig, kptfileIn, stepKey } from './steps.js';
import type { Waiver } from './waivers.js';

/** What a package is rendered with, and held to. */
export interface Governance {
  readonly functions: FunctionRunner;
  readonly inheritance: Inheritance;
  readonly waivers?: readonly Waiver[];
  readonly admission: Admission;
  /** CRDs from outside the package. */
  readonly definitions: readonly MapNode[];
}

export interface ControlledOutcome extends RenderOutcome {
  /** Breaches of the policy. A write with any is refused. */
  readonly violations: readonly Finding[];
  /** Edits and overrides that a hard function replaced. */
  readonly overruled: readonly Overruled[];
  readonly written: readonly WrittenField[];
  readonly schemas: SchemaRegistry;
  readonly controlOf: (step: Step) => Control | undefined;
}

export function describeOverruled(
  { step, resource, path, value }: Overruled,
  schemas: SchemaRegistry,
): Finding {
  const whole = `${step.name} is hard, and ${value ? 'makes' : 'removes'} this resource. Change ${describeConfig(step)} instead`;
  const message = path.length > 0 ? hardFieldMessage(step) : whole;
  return {
    severity: 'error',
    code: 'HARD_FIELD',
    ...findingAt(resource, step, path, schemas),
    message,
  };
}

function overrideFaults(resources: readonly Resource[]): Finding[] {
  return resources.flatMap(({ root, file }) =>
    overridesOf(root).flatMap(({ fault }): Finding[] => {
      const place = {
        file,
        resource: describeResource(root),
        path: `metadata.annotations['${OVERRIDES}']`,
      };
      return fault
        ? [{ severity: 'error', code: 'INVALID_OVERRIDE', ...place, message: fault }]
        : [];
    }),
  );
}

/** An earlier mutator could swap an inherited script, and a later one put it back. */
function swappedScript({ step, before }: Mutation, { functions }: Inheritance): Finding[] {
  const rule = step.file === undefined ? undefined : functions.get(stepKey(step));
  const config =
    rule && mustBeKept(rule) ? configAmong(step, before, ({ folder }) => folder) : undefined;
  const [wanted] = rule?.steps ?? [];
  if (
    !rule ||
    !wanted ||
    !config ||
    rule.steps.some((each) => !changesFixedConfig(each, config.root))
  )
    return [];
  const found = { step, slot: undefined, configFile: config, config: config.root };
  return [describeWeakening({ rule, wanted, found, how: 'config' })];
}

function withDeletions(outcome: RenderOutcome, names: ReadonlySet<string>): RenderOutcome {
  const kptfile = names.size > 0 ? kptfileIn(outcome.package, '') : undefined;
  if (!kptfile) return outcome;
  const lines = [...annotationLines(kptfile.root, DELETED), ...names];
  const noted = withRoot(kptfile, withAnnotationLines(kptfile.root, DELETED, lines));
  const resources = outcome.package.resources.map((each) => (each === kptfile ? noted : each));
  const finalForms = outcome.finalForms.map((each) => (each === kptfile ? noted : each));
  return { ...outcome, package: { ...outcome.package, resources }, finalForms };
}

function distinct(findings: readonly Finding[]): readonly Finding[] {
  if (findings.length < 2) return findings;
  return [
    ...new Map(findings.map((each) => [JSON.stringify({ ...each, line: 0 }), each])).values(),
  ];
}

/** Throws only for a policy that can't be read. What to make of violations is the caller's affair. */
export async function renderControlled(
  pkg: Package,
  governance: Governance,
  edits: Edits,
): Promise<ControlledOutcome> {
  const { inheritance, waivers } = governance;
  const policies = policiesOf(pkg);
  const overriding = notableAmong(pkg.resources).filter(({ root }) =>
    annotationOf(root, OVERRIDES),
  );
  const schemas = schemasOf([pkg], governance.definitions);
  const schedule = new Schedule(pkg, policies, inheritance, governance.admission);
  const controlOf = (step: Step): Control | undefined => schedule.controlOf(step);
  const faults = policyFaults(pkg, policies, inheritance);
  const violations = [
    ...faults.filter(isError),
    ...overrideFaults(overriding),
    ...weakenedFunctions(pkg, inheritance).map(describeWeakening),
    ...hiddenResources(pkg, inheritance, schedule.hasAdmission),
  ];

  const deleted = new Set(annotationLines(kptfileIn(pkg, '')?.root, DELETED));
  const referee = new Referee({ edits, schemas, controlOf, deleted });
  const options: StepOptions = {
    functions: schedule.runner(governance.functions),
    select: selectionUnder(inheritance),
    schemas,
    afterMutator(mutation) {
      violations.push(...swappedScript(mutation, inheritance));
      return referee.afterMutator(mutation);
    },
  };
  let outcome = await renderPackage(pkg, {
    first: schedule.first,
    last: schedule.last,
    isFinal: true,
    ...options,
  });
  const written = writtenFields(outcome.steps, schemas);
  if (outcome.status === 'Succeeded') {
    outcome = withDeletions(outcome, referee.newlyDeleted);
    for (const [position, { step }] of outcome.steps.entries()) {
      if (step.role !== 'mutator' || controlOf(step) !== 'hard') continue;
      if (written.length > 0)
        violations.push(...(await undoneLater(outcome, { step, position }, written, options)));
      if (overriding.length > 0)
        violations.push(...(await overriddenByHand(outcome, step, edits, options)));
    }
    // A function may have edited the Kptfile or a config, which changes the next render.
    if (written.length > 0)
      violations.push(...weakenedFunctions(outcome.package, inheritance).map(describeWeakening));
  }
  violations.push(...withheldHardChanges(outcome, inheritance, controlOf));
  violations.push(...lockViolations(outcome.package, inheritance, waivers, schemas));

  const warnings = [
    ...faults.filter(({ severity }) => severity !== 'error'),
    ...referee.warnings,
    ...orderWarnings(outcome.steps, written, schemas),
    ...inputFaults(outcome.package, inheritance.inputs, 'warning'),
  ];
  return {
    status: outcome.status,
    package: outcome.package,
    finalForms: outcome.finalForms,
    steps: outcome.steps,
    withheld: outcome.withheld,
    results: [...outcome.results, ...warnings],
    violations: distinct(violations),
    overruled: referee.overruled,
    written,
    schemas,
    controlOf,
  };
}
