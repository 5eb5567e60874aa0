/** Which function would replace an edit to each field. It is found by trying, many fields a run. */
import { generatedName } from '../control/generated.js';
import { policiesOf, type Control } from '../control/policy.js';
import { otherThan, withProbes, type TrialValue } from '../control/probe.js';
import type { Governance } from '../control/render.js';
import { mutatorsOnly, Schedule } from '../control/schedule.js';
import { selectionUnder } from '../control/selection.js';
import { configIn, stepsIn } from '../control/steps.js';
import { valueAt } from '../fields/access.js';
import { positionalPath } from '../fields/path.js';
import { builtInFor } from '../functions/built-in.js';
import type { Package } from '../package/package.js';
import { isKptfile, type Resource } from '../package/resource.js';
import { renderPackage, type RenderOptions, type RenderOutcome } from '../pipeline/render.js';
import type { Step } from '../pipeline/step.js';
import type { SchemaRegistry } from '../schema/registry.js';
import { sameValue } from '../yaml/equality.js';
import { scalar, type Node } from '../yaml/node.js';
import type { Leaf } from './leaves.js';

export interface ResourceLeaf extends Leaf {
  /** The resource's place in the package. */
  readonly index: number;
}

export interface Owner {
  readonly step: Step;
  readonly control: Control | undefined;
}

/** The owner is `unknown` where the functions fail on a changed value, or the runs are used up. */
export type Ownership = Owner | 'unknown';

const FIRST_RUNS = 16;
const MOST_RUNS = 48;
/** Functions find their targets by these, so changing them would hide what else they write. */
const SELECTING_KEYS: readonly unknown[] = ['name', 'namespace', 'kind'];

/** Fields with one key seldom depend on each other, so they share a run. */
function batchesOf(fields: readonly ResourceLeaf[]): ResourceLeaf[][] {
  if (fields.length <= FIRST_RUNS) return fields.map((field) => [field]);
  const runs = new Map<unknown, number>();
  const batches = new Map<unknown, ResourceLeaf[]>();
  for (const field of fields) {
    const { place } = field;
    const key = place.findLast((address) => typeof address === 'string');
    if (!runs.has(key)) runs.set(key, runs.size % (FIRST_RUNS - SELECTING_KEYS.length - 1));
    const isLabel = place[0] === 'metadata' && place.length === 3;
    const run = isLabel ? 'labels' : SELECTING_KEYS.includes(key) ? key : runs.get(key);
    if (!batches.get(run)?.push(field)) batches.set(run, [field]);
  }
  return [...batches.values()];
}

/** Trial values all differ, or a function that copies one tried field to another would go unseen. */
function probeOf({ index, place, slot: { value } }: ResourceLeaf, number: number): TrialValue {
  const path = positionalPath(place);
  let other: Node | undefined = otherThan(value);
  if (other?.kind === 'scalar' && typeof other.value === 'string')
    other = scalar(`${other.value}${number}`, other.style);
  if (other?.kind === 'scalar' && typeof other.value === 'number')
    other = scalar(other.value + number);
  return { index, path, value: other };
}

/** Returns the steps that replaced a trial value, in order, or none if it lasted to the end. */
function writersOf({ steps }: RenderOutcome, { index, path, value }: TrialValue): Step[] {
  const writers: Step[] = [];
  let [id, current] = [index, value];
  for (const { step, changes } of steps) {
    const { before, after } = changes.find((each) => each.before?.id === id) ?? {};
    if (!before) continue;
    const name = generatedName(before.root);
    const next =
      after ??
      changes.find((each) => !each.before && each.after && generatedName(each.after.root) === name)
        ?.after;
    const written = valueAt(next?.root, path, undefined);
    if (!sameValue(written, current)) writers.push(step);
    [id, current] = [next?.id ?? -1, written];
  }
  return sameValue(current, value) ? [] : writers;
}

/** A Kptfile, a config and a resource's type can't be tried with another value. */
function triable(
  pkg: Package,
  fields: readonly ResourceLeaf[],
  steps: readonly Step[],
): ResourceLeaf[] {
  const configs = new Set(steps.map((step) => configIn(pkg, step)));
  return fields.filter(({ index, place, slot }) => {
    const resource = pkg.resources[index];
    if (!resource || isKptfile(resource) || configs.has(resource)) return false;
    const isType = place.length === 1 && (place[0] === 'apiVersion' || place[0] === 'kind');
    return !isType && slot.value.kind === 'scalar';
  });
}

/** Where every mutator is local to a resource, the resources with no field on trial are left out. */
function trialPackage(
  pkg: Package,
  fields: readonly ResourceLeaf[],
  steps: readonly Step[],
): { trial: Package; indexOf: (field: ResourceLeaf) => number } {
  const isLocal = (step: Step): boolean =>
    !step.run && step.when === undefined && builtInFor(step)?.isLocal === true;
  if (!steps.every(isLocal)) return { trial: pkg, indexOf: ({ index }) => index };
  const all = pkg.folders.flatMap((folder) => stepsIn(pkg, folder) ?? []);
  const wanted = new Set([
    ...fields.map(({ index }) => pkg.resources[index]),
    ...all.map(({ configFile }) => configFile),
    ...steps.map((step) => configIn(pkg, step)),
  ]);
  const resources = pkg.resources.filter((each) => wanted.has(each) || isKptfile(each));
  const places = new Map<Resource | undefined, number>(resources.map((each, at) => [each, at]));
  return {
    trial: { ...pkg, resources },
    indexOf: ({ index }) => places.get(pkg.resources[index]) ?? -1,
  };
}

/** Leaves out the fields that no function writes. */
export async function ownersOf(
  pkg: Package,
  fields: readonly ResourceLeaf[],
  { functions, inheritance, admission }: Governance,
  schemas: SchemaRegistry,
): Promise<Map<ResourceLeaf, Ownership>> {
  const schedule = new Schedule(pkg, policiesOf(pkg), inheritance, admission);
  const { first, last } = schedule;
  const options: RenderOptions = {
    functions: mutatorsOnly(functions),
    select: selectionUnder(inheritance),
    schemas,
    first,
    last,
  };
  const own = pkg.folders.flatMap((folder) => stepsIn(pkg, folder) ?? []).map(({ step }) => step);
  const mutators = [...first, ...own, ...last].filter(({ role }) => role === 'mutator');
  const owners = new Map<ResourceLeaf, Ownership>();
  if (mutators.length === 0) return owners;

  const tried = triable(pkg, fields, mutators);
  const waiting = batchesOf(tried);
  const { trial, indexOf } = trialPackage(pkg, tried, mutators);
  const canRun = (await renderPackage(trial, options)).status === 'Succeeded';
  for (const [run, batch] of waiting.entries()) {
    const probes = batch.map((field, at) => probeOf({ ...field, index: indexOf(field) }, at));
    const mayRun = canRun && run < MOST_RUNS;
    const outcome = mayRun && (await renderPackage(withProbes(trial, probes, options), options));
    if (outcome && outcome.status === 'Succeeded') {
      probes.forEach((probe, at) => {
        const writers = writersOf(outcome, probe);
        const step = writers.find((each) => schedule.controlOf(each) === 'hard') ?? writers.at(-1);
        if (step && batch[at]) owners.set(batch[at], { step, control: schedule.controlOf(step) });
      });
    } else if (mayRun && batch.length > 1) {
      waiting.push(batch.slice(0, batch.length >> 1), batch.slice(batch.length >> 1));
    } else for (const field of batch) owners.set(field, 'unknown');
  }
  return owners;
}
