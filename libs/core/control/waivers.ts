/** A waiver lets one resource of one package hold one value where one rule locks another. */
import { valueAt } from '../fields/access.js';
import { formatPath, parsePath, type FieldPath } from '../fields/path.js';
import { hasRoomFor, transplant } from '../fields/transplant.js';
import { groupBy } from '../group-by.js';
import { withoutBookkeeping } from '../merge/bookkeeping.js';
import { candidatesOf } from '../merge/match.js';
import type { Package } from '../package/package.js';
import { describeResource, type Resource } from '../package/resource.js';
import { schemaOf } from '../package/schemas.js';
import type { SchemaRegistry } from '../schema/registry.js';
import type { Schema } from '../schema/schema.js';
import { sameValue } from '../yaml/equality.js';
import { fromJson, type Json } from '../yaml/json.js';
import type { MapNode } from '../yaml/node.js';
import type { Inheritance, InheritedLock } from './inheritance.js';
import { departuresFrom, lockedResources, type LockedResource } from './lock-holders.js';

/** A rule is the locks that one ancestor has put on one path. */
export interface Rule {
  readonly owner: InheritedLock['owner'];
  readonly lockPath: string;
}

export interface Waiver extends Rule {
  readonly id: string;
  /** These are the keys that upstream's resource has had, the newest first. */
  readonly keys: readonly string[];
  readonly path: string;
  /** Without a value, the field may be absent. */
  readonly value?: Json;
  /** It excuses nothing any more, and a write gives its field the locked value again. */
  readonly hasEnded?: boolean;
}

/** A render records each waiver that it needs. */
export interface WaivedField {
  readonly id: string;
  readonly key: string;
  readonly resource: string;
  readonly path: string;
}

/** A resource holds a value here that breaks a lock, and that a waiver names. */
export interface WaivedPlace {
  readonly original: Resource;
  readonly key: string;
  readonly heir: Resource;
  readonly path: FieldPath;
  readonly schema: Schema | undefined;
  /** These live waivers excuse it. */
  readonly waivers: readonly Waiver[];
  /** The value breaks these locks, for which it has no live waiver. */
  readonly unwaived: readonly InheritedLock[];
  /** It had a waiver for one of those. */
  readonly hasEnded: boolean;
}

export function isInForce({ unwaived }: WaivedPlace): boolean {
  return unwaived.length === 0;
}

/** A key names a resource by its lineage, so it outlasts what a copy renames or moves. */
export function resourceKeys({ resources, folders }: Package): Map<Resource, string> {
  const candidates = candidatesOf(resources, folders);
  const lineages = groupBy(candidates, ({ folder, id }) => `${folder}\0${id}`);
  return new Map(
    candidates.map(({ resource, folder, id, own }) => {
      // A resource that was copied with its marks shares its original's lineage.
      const isShared = lineages.get(`${folder}\0${id}`)?.[0].resource !== resource;
      const ownName = isShared ? [own.namespace, own.name] : [];
      return [resource, JSON.stringify([folder, id, ...ownName])];
    }),
  );
}

export function ruleOf({ owner, path }: InheritedLock): Rule {
  return { owner, lockPath: formatPath(path) };
}

function waives({ owner, lockPath }: Rule, lock: InheritedLock): boolean {
  return owner === lock.owner && lockPath === formatPath(lock.path);
}

/** Gives the locks that `original` would break with `own`'s value at that path. */
export function brokenLocks(
  { original, locks }: Pick<LockedResource, 'original' | 'locks'>,
  own: MapNode,
  path: FieldPath,
  schema: Schema | undefined,
): InheritedLock[] {
  const locked = withoutBookkeeping(original.root);
  const changed = transplant(locked, own, path, schema);
  return locks.filter((lock) => departuresFrom(locked, changed, lock, schema).length > 0);
}

/** `resources` are some of `upstream`'s, each with its heir. */
export function placesAmong(
  resources: readonly Omit<LockedResource, 'holders'>[],
  upstream: Package,
  waivers: readonly Waiver[],
  schemas: SchemaRegistry,
): WaivedPlace[] {
  const keys = resourceKeys(upstream);
  const present = new Set(keys.values());
  const byKey = groupBy(waivers, (waiver) => waiver.keys.find((key) => present.has(key)));
  return resources.flatMap(({ original, locks, heir }) => {
    const key = keys.get(original) ?? '';
    if (!heir || !byKey.has(key)) return [];
    const schema = schemaOf(original.root, schemas);
    const own = withoutBookkeeping(heir.root);
    const byPath = groupBy(byKey.get(key) ?? [], ({ path }) => path);
    return [...byPath].flatMap(([text, named]): WaivedPlace[] => {
      const path = parsePath(text);
      if (![own, original.root].every((root) => hasRoomFor(root, path, schema))) return [];
      const held = named.filter(({ value }) =>
        sameValue(value === undefined ? undefined : fromJson(value), valueAt(own, path, schema)),
      );
      const broken = held.length > 0 ? brokenLocks({ original, locks }, own, path, schema) : [];
      if (broken.length === 0) return [];
      const live = broken.map((lock) => held.find((it) => !it.hasEnded && waives(it, lock)));
      const unwaived = broken.filter((_, index) => !live[index]);
      const hasEnded = unwaived.some((lock) => held.some((it) => waives(it, lock)));
      const used = [...new Set(live.flatMap((each) => each ?? []))];
      return [{ original, key, heir, path, schema, waivers: used, unwaived, hasEnded }];
    });
  });
}

export function waivedPlaces(
  pkg: Package,
  inheritance: Inheritance,
  waivers: readonly Waiver[] | undefined,
  schemas: SchemaRegistry,
): WaivedPlace[] {
  if (!waivers || !inheritance.upstream) return [];
  return placesAmong(lockedResources(pkg, inheritance), inheritance.upstream, waivers, schemas);
}

export function waivedFields(places: readonly WaivedPlace[]): WaivedField[] {
  return places.flatMap(({ key, heir, waivers }) =>
    waivers.map(({ id, path }) => ({ id, key, resource: describeResource(heir.root), path })),
  );
}
