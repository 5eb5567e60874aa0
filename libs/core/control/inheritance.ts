/** What a package is held to by its ancestors. It is read from their revisions, never from its own copy. */
import { formatPath, type FieldPath } from '../fields/path.js';
import { Memo } from '../memoise.js';
import { candidatesOf, Matching, type Candidate } from '../merge/match.js';
import { isInside, type FileTree } from '../package/files.js';
import { readPackage, type Package } from '../package/package.js';
import { isKptfile, type Resource } from '../package/resource.js';
import { selects } from '../pipeline/selectors.js';
import { policiesOf, type Control, type InputRule, type Lock } from './policy.js';
import { stepKey, stepsIn, type WrittenStep } from './steps.js';

export interface InheritedFunction {
  readonly folder: string;
  readonly name: string;
  readonly control: Control | undefined;
  readonly required: boolean;
  /** The steps of that name, as the nearest ancestor that keeps them all wrote them. */
  readonly steps: readonly WrittenStep[];
  /** The ancestor that those steps are from. */
  readonly source: Package;
  /** Each ancestor that states the rule, since it first had to be kept. */
  readonly ancestors: readonly Package[];
}

export interface InheritedLock extends Lock {
  /** The ancestor that first stated it, counted from the farthest, which is 0. */
  readonly owner: number;
}

export interface Inheritance {
  readonly upstream: Package | undefined;
  /** The keys come from `stepKey`. */
  readonly functions: ReadonlyMap<string, InheritedFunction>;
  /** The locks on each of upstream's resources that has any. */
  readonly locks: ReadonlyMap<Resource, readonly InheritedLock[]>;
  readonly inputs: readonly InputRule[];
}

const NO_INHERITANCE: Inheritance = {
  upstream: undefined,
  functions: new Map(),
  locks: new Map(),
  inputs: [],
};

/** Tells whether a downstream must keep the function. */
export function mustBeKept({
  control,
  required,
}: Pick<InheritedFunction, 'control' | 'required'>): boolean {
  return required || control === 'hard';
}

export function strongest(...controls: readonly (Control | undefined)[]): Control | undefined {
  return controls.includes('hard') ? 'hard' : controls.find(Boolean);
}

/** A copy of a policy states its upstream's locks again, in the same words. */
function lockKey({ select, path, reason }: Lock): string {
  return JSON.stringify([select, formatPath(path), reason]);
}

function candidates(pkg: Package): readonly Candidate[] {
  return candidatesOf(pkg.resources, pkg.folders);
}

/** An ancestor's locks follow each resource down the chain, whatever it has been renamed to. */
function locksOf(
  pkg: Package,
  parent: Inheritance,
  stated: readonly (readonly [folder: string, InheritedLock])[],
): Inheritance['locks'] {
  const locks = new Map<Resource, InheritedLock[]>();
  const add = (resource: Resource, lock: InheritedLock): void => {
    const own = locks.get(resource) ?? [];
    if (!own.some((each) => lockKey(each) === lockKey(lock))) locks.set(resource, [...own, lock]);
  };
  if (parent.upstream && parent.locks.size > 0) {
    for (const [now, old] of new Matching(candidates(parent.upstream), candidates(pkg))
      .byIdentity()
      .byName().partners) {
      for (const lock of parent.locks.get(old.resource) ?? []) add(now.resource, lock);
    }
  }
  for (const [folder, lock] of stated) {
    // A lock that names no kind is meant for what is deployed.
    const isMeant = (resource: Resource): boolean =>
      !isKptfile(resource) || lock.select.kind === 'Kptfile';
    for (const resource of pkg.resources) {
      if (isInside(resource.file, folder) && isMeant(resource) && selects(lock.select, resource))
        add(resource, lock);
    }
  }
  return locks;
}

interface Chain extends Inheritance {
  readonly stated: readonly (readonly [folder: string, InheritedLock])[];
  readonly parent: Chain | undefined;
  readonly depth: number;
}

function extend(parent: Chain | undefined, pkg: Package): Chain {
  const inherited = parent ?? NO_INHERITANCE;
  const functions = new Map(inherited.functions);
  const policies = policiesOf(pkg);
  for (const { folder, functions: rules } of policies) {
    for (const { name, control, required } of rules) {
      const key = stepKey({ folder, name });
      const above = functions.get(key);
      const steps = stepsIn(pkg, folder)?.filter(({ step }) => step.name === name) ?? [];
      // An import may break its own ancestors' rules, and must not pass that on.
      const bound =
        above && mustBeKept(above) && steps.length < above.steps.length
          ? above
          : { steps, source: pkg };
      const rule = {
        control: strongest(above?.control, control),
        required: required || above?.required === true,
      };
      const ancestors = above && mustBeKept(above) ? [...above.ancestors, pkg] : [pkg];
      functions.set(key, {
        folder,
        name,
        ...rule,
        steps: bound.steps,
        source: bound.source,
        ancestors,
      });
    }
  }
  const depth = parent ? parent.depth + 1 : 0;
  const own = policies.flatMap(({ folder, locks }) =>
    locks.map((lock) => [folder, { ...lock, owner: depth }] as const),
  );
  const stated = [...(parent?.stated ?? []), ...own];
  const inputs = [
    ...inherited.inputs,
    ...policies.flatMap((policy) => (policy.folder === '' ? policy.inputs : [])),
  ];
  return {
    upstream: pkg,
    functions,
    locks: locksOf(pkg, inherited, stated),
    inputs,
    stated,
    parent,
    depth,
  };
}

const chains = new Memo<FileTree, Chain>();

/** `ancestors` starts with the upstream revision. Handing in the same trees again costs nothing. */
export function inheritanceFrom(ancestors: readonly FileTree[]): Inheritance {
  let chain: Chain | undefined;
  for (const files of ancestors.toReversed()) {
    const known = chains.get(files);
    chain = known && known.parent === chain ? known : extend(chain, readPackage(files));
    chains.set(files, chain);
  }
  return chain ?? NO_INHERITANCE;
}

/** The locked paths of each resource of `upstream`, which holds the same files as the first ancestor. */
export function lockedPaths(
  inheritance: Inheritance,
  upstream: Package,
): (resource: Resource) => FieldPath[] {
  const paths = new Map<Resource | undefined, FieldPath[]>();
  inheritance.upstream?.resources.forEach((resource, index) => {
    const locks = inheritance.locks.get(resource);
    if (locks)
      paths.set(
        upstream.resources[index],
        locks.map(({ path }) => path),
      );
  });
  return (resource) => paths.get(resource) ?? [];
}
