/** What would become of an edit to a field, and what to change in its place. */
import { mustBeKept, type Inheritance } from '../control/inheritance.js';
import { lockedResources } from '../control/lock-holders.js';
import type { Governance } from '../control/render.js';
import { SCRIPT_FIELDS } from '../control/required.js';
import { describeConfig, stepsIn } from '../control/steps.js';
import { isInForce, waivedPlaces, type WaivedPlace } from '../control/waivers.js';
import { locate } from '../fields/access.js';
import { startsWith, type FieldPath } from '../fields/path.js';
import { groupBy } from '../group-by.js';
import { joinPath, KPTFILE } from '../package/files.js';
import { notableAmong } from '../package/notable.js';
import { OVERRIDES, overridesOf } from '../package/overrides.js';
import type { Package } from '../package/package.js';
import type { Resource } from '../package/resource.js';
import { schemaOf } from '../package/schemas.js';
import type { SchemaRegistry } from '../schema/registry.js';
import { itemsAt } from '../yaml/node.js';
import type { Leaf } from './leaves.js';
import type { Ownership } from './owners.js';

export interface FieldControl {
  /** `function` is a mutator that the policy doesn't list. */
  readonly control: 'locked' | 'waived' | 'hard' | 'soft' | 'function' | 'free' | 'unknown';
  readonly function?: string;
  /** A person's value holds here against the function. */
  readonly isOverridden?: boolean;
  /** Says what to change instead of the field. */
  readonly change?: string;
  readonly reason?: string;
}

/** A part of a resource that only an upstream can change. */
interface FixedPart extends Pick<FieldControl, 'function' | 'reason'> {
  readonly resource: Resource;
  readonly covers: (leaf: Leaf) => boolean;
}

function lockedParts(pkg: Package, inheritance: Inheritance, schemas: SchemaRegistry): FixedPart[] {
  return lockedResources(pkg, inheritance).flatMap(({ original, locks, holders }) =>
    locks.flatMap(({ path, reason }) => {
      const places = locate(original.root, path, schemaOf(original.root, schemas));
      const covers = (leaf: Leaf): boolean =>
        places.some((each) => startsWith(leaf.path, each.path));
      return holders.map((resource) => ({ resource, covers, reason }));
    }),
  );
}

const ENTRY_KEYS = [['name'], ['image'], ['exec'], ['tag'], ['selectors'], ['exclude']];
const FIXED = {
  mutator: {
    entry: [...ENTRY_KEYS, ['configMap', 'source']],
    config: SCRIPT_FIELDS,
  },
  validator: { entry: [...ENTRY_KEYS, ['configMap']], config: [[]] },
};

function requiredParts(pkg: Package, { functions }: Inheritance): FixedPart[] {
  return [...functions.values()].filter(mustBeKept).flatMap((rule) => {
    const kptfile = pkg.resources.find(({ file }) => file === joinPath(rule.folder, KPTFILE));
    const reason = `upstream's policy makes ${rule.name} ${rule.required ? 'required' : 'hard'}`;
    const steps = (stepsIn(pkg, rule.folder) ?? []).filter(({ step }) => step.name === rule.name);
    return steps.flatMap(({ step: { role }, slot, configFile }) => {
      const at = itemsAt(kptfile?.root, 'pipeline', `${role}s`).findIndex(
        (it) => it === slot?.value,
      );
      const part = (resource: Resource | undefined, places: Leaf['place'][]): FixedPart[] => {
        const covers = ({ place }: Leaf): boolean =>
          place[0] !== 'metadata' &&
          places.some((outer) => outer.every((address, depth) => address === place[depth]));
        return resource ? [{ resource, covers, function: rule.name, reason }] : [];
      };
      const inEntry = FIXED[role].entry.map((keys) => ['pipeline', `${role}s`, at, ...keys]);
      return [...part(kptfile, inEntry), ...part(configFile, FIXED[role].config)];
    });
  });
}

export class FieldControls {
  private readonly fixed: ReadonlyMap<Resource, FixedPart[]>;
  private readonly overridden = new Map<Resource, FieldPath[]>();
  private readonly waived: readonly WaivedPlace[];

  constructor(pkg: Package, { inheritance, waivers }: Governance, schemas: SchemaRegistry) {
    this.waived = waivedPlaces(pkg, inheritance, waivers, schemas).filter(isInForce);
    const parts = [...lockedParts(pkg, inheritance, schemas), ...requiredParts(pkg, inheritance)];
    this.fixed = groupBy(parts, ({ resource }) => resource);
    for (const resource of notableAmong(pkg.resources)) {
      const { root } = resource;
      const places = overridesOf(root).flatMap(({ path, fault }) =>
        fault ? [] : locate(root, path, schemaOf(root, schemas)).map((each) => each.path),
      );
      this.overridden.set(resource, places);
    }
  }

  of(resource: Resource, leaf: Leaf, owner: Ownership | undefined): FieldControl {
    const fixed = this.fixed.get(resource)?.find(({ covers }) => covers(leaf));
    if (fixed) {
      const isWaived = this.waived.some(
        ({ heir, path }) => heir === resource && startsWith(leaf.path, path),
      );
      const change = 'the upstream package';
      const control = isWaived ? 'waived' : 'locked';
      return { control, function: fixed.function, reason: fixed.reason, change };
    }
    if (!owner || owner === 'unknown') return { control: owner ?? 'free' };
    const { step, control = 'function' } = owner;
    const isOverridden = this.overridden.get(resource)?.some((path) => startsWith(leaf.path, path));
    const config = describeConfig(step);
    const change = {
      hard: config,
      soft: `the field itself, or ${config}`,
      function: `${config}, or list the field in the annotation ${OVERRIDES}`,
    };
    return isOverridden && control !== 'hard'
      ? { control, function: step.name, isOverridden, change: 'the field itself' }
      : { control, function: step.name, change: change[control] };
  }
}
