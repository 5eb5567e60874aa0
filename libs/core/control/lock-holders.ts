/** Which resources of a package upstream's locks hold for, and where one departs from a lock. */
import { locate } from '../fields/access.js';
import { diffFields, type FieldChange } from '../fields/diff.js';
import { agreement } from '../fields/likeness.js';
import { Memo } from '../memoise.js';
import { withoutBookkeeping } from '../merge/bookkeeping.js';
import { candidatesOf, Matching, type Candidate } from '../merge/match.js';
import { formatIdentity } from '../package/marks.js';
import type { Package } from '../package/package.js';
import { isLocalConfig, type Resource } from '../package/resource.js';
import type { Schema } from '../schema/schema.js';
import { sameValue } from '../yaml/equality.js';
import { nodeAt, textAt, type MapNode, type Slot } from '../yaml/node.js';
import type { Inheritance, InheritedLock } from './inheritance.js';
import type { Lock } from './policy.js';

const sameKind = (a: Candidate, b: Candidate): boolean =>
  a.own.kind === b.own.kind && a.own.group === b.own.group;

/** A copy has the original's marks, its name, or most of its fields. */
function isCopy(copy: Candidate, original: Candidate, heir: Candidate | undefined): boolean {
  if (!sameKind(copy, original)) return false;
  const names = [original, heir].map((each) => each && formatIdentity(each.own));
  if (copy.id === original.id || names.includes(formatIdentity(copy.own))) return true;
  return [original, heir].some((model) => {
    if (!model) return false;
    const { agreeing, fields } = agreement(model.resource.root, copy.resource.root, [
      'apiVersion',
      'kind',
      'metadata',
    ]);
    return agreeing * 2 > fields;
  });
}

type Kinds = ReadonlySet<string | undefined>;

function ofKinds({ resources, folders }: Package, kinds: Kinds): readonly Candidate[] {
  return candidatesOf(
    resources.filter(({ root }) => kinds.has(textAt(root, 'kind'))),
    folders,
  );
}

interface LockedKinds {
  readonly kinds: Kinds;
  /** These are upstream's resources of the locked kinds. */
  readonly olds: readonly Candidate[];
}

const knownKinds = new Memo<Inheritance['locks'], LockedKinds>();

/** Only a resource of the same kind can stand for a locked one. */
function lockedKinds(upstream: Package, locks: Inheritance['locks']): LockedKinds {
  let known = knownKinds.get(locks);
  if (known) return known;
  const kinds = new Set([...locks.keys()].map(({ root }) => textAt(root, 'kind')));
  knownKinds.set(locks, (known = { kinds, olds: ofKinds(upstream, kinds) }));
  return known;
}

/** One of upstream's locked resources, and what stands for it in a package. */
export interface LockedResource {
  readonly original: Resource;
  readonly locks: readonly InheritedLock[];
  /** This is the package's own form of it. */
  readonly heir: Resource | undefined;
  /** These are the heir, and then its copies. */
  readonly holders: readonly Resource[];
}

export function lockedResources(pkg: Package, { upstream, locks }: Inheritance): LockedResource[] {
  if (!upstream || locks.size === 0) return [];
  const { kinds, olds } = lockedKinds(upstream, locks);
  const news = ofKinds(pkg, kinds);
  const { partners } = new Matching(olds, news).byIdentity().byName();
  const heirs = new Map([...partners].map(([now, old]) => [old, now]));
  // A resource of another kind, or one that is never deployed, can't stand in for the original.
  const standsFor = (old: Candidate, now: Candidate): boolean =>
    sameKind(old, now) && (isLocalConfig(old.resource.root) || !isLocalConfig(now.resource.root));
  const unpaired = news.filter((each) => !partners.has(each));
  const copies = new Set<Candidate>();
  return olds
    .filter(({ resource }) => locks.has(resource))
    .map((old) => {
      const partner = heirs.get(old);
      const own = unpaired.filter(
        (each) => !copies.has(each) && standsFor(old, each) && isCopy(each, old, partner),
      );
      own.forEach((each) => copies.add(each));
      const heir = partner && standsFor(old, partner) ? partner.resource : undefined;
      const holders = [...(heir ? [heir] : []), ...own.map(({ resource }) => resource)];
      return { original: old.resource, locks: locks.get(old.resource) ?? [], heir, holders };
    });
}

/** Checks the usual case quickly: all is as upstream has it, down to the path's first list. */
function isKeptWhole(original: MapNode, holder: MapNode, { path }: Lock): boolean {
  const end = path.findIndex((step) => typeof step !== 'string');
  const keys = path.slice(0, end < 0 ? undefined : end) as string[];
  return sameValue(nodeAt(original, ...keys), nodeAt(holder, ...keys));
}

export interface Departure extends FieldChange {
  /** This is the holder's slot at the lock's own path. */
  readonly slot: Slot | undefined;
}

export function departuresFrom(
  original: MapNode,
  holder: MapNode,
  lock: Lock,
  schema: Schema | undefined,
): Departure[] {
  if (isKeptWhole(original, holder, lock)) return [];
  const root = withoutBookkeeping(holder);
  return locate(withoutBookkeeping(original), lock.path, schema).flatMap((wanted) => {
    const found = locate(root, wanted.path, schema);
    return (found.length > 0 ? found : [{ slot: undefined }]).flatMap(({ slot }) =>
      diffFields(wanted.slot?.value, slot?.value, undefined, wanted.path).map((change) => ({
        ...change,
        slot,
      })),
    );
  });
}
