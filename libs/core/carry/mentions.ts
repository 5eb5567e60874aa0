/** Texts name a package's own resources too, as a URL or a flag does, where no function of the target looks. */
import { valueAt } from '../fields/access.js';
import { positionalPath } from '../fields/path.js';
import { runsFunction, settingsIn, type Setting } from '../fleet/site-config.js';
import { takesAffixes } from '../functions/overlay/names.js';
import { mapSlots, type Trail } from '../functions/shared/edit.js';
import type { Match } from '../merge/match.js';
import type { Three } from '../merge/sides.js';
import type { Package } from '../package/package.js';
import { nameOf, type Resource } from '../package/resource.js';
import { isDeployed } from '../package/roles.js';
import { schemasOf } from '../package/schemas.js';
import { stringLike, withValue } from '../yaml/edit.js';
import { isString, textAt, type MapNode } from '../yaml/node.js';
import { movedBetween, soleValues } from './references.js';

/** Matches a name that stands alone, a host, or `namespace/name`, but no part of a path or a domain. */
const MENTION =
  /(?<=^|[\s="',@([]|:\/\/|\)\/)[a-z\d-]+(?:[./][a-z\d-]+)??(?=\.svc\b|[^\w./-]|$|(?<=:\/\/[\w.-]+)\/)/g;

function affixed(root: MapNode, settings: readonly Setting[]): string {
  const { name } = nameOf(root);
  if (!takesAffixes(root)) return name;
  return settings.reduce((text, { kind, value }) => {
    if (kind === 'namePrefix') return value + text;
    return kind === 'nameSuffix' ? text + value : text;
  }, name);
}

/** A bare name with no affix may be any word, so it counts only beside its namespace. */
function spellings(
  sides: Three<Package>,
  matches: readonly Match[],
  namespaces: ReadonlyMap<string, string>,
): Map<string, string> {
  const [ofSource, ofTarget] = [settingsIn(sides.upstream), settingsIn(sides.local)];
  const pairs = matches.flatMap(({ base, upstream, local }): (readonly [string, string])[] => {
    const resource = (upstream ?? base)?.resource;
    if (!resource || !isDeployed(resource)) return [];
    const { kind, name, namespace } = nameOf(resource.root);
    const isSteady = local && (!base || base.own.name === name);
    const theirs = affixed(resource.root, ofSource);
    const ours = isSteady ? local.own.name : affixed(resource.root, ofTarget);
    if (theirs === name && ours === name) return [[name, name]];
    const home = namespaces.get(namespace) ?? namespace;
    const qualified = [namespace, home].flatMap((each) => [
      [`${each}/${theirs}`, `${home}/${ours}`] as const,
      ...(kind === 'Service' ? [[`${theirs}.${each}`, `${ours}.${home}`] as const] : []),
    ]);
    return theirs === name ? qualified : [[theirs, ours], ...qualified];
  });
  return soleValues(pairs);
}

const fieldOf = (trail: Trail): string => trail.findLast((step) => typeof step === 'string') ?? '';

function isPassedOver(trail: Trail): boolean {
  const field = fieldOf(trail);
  return (
    field === 'image' ||
    field.startsWith('stemma.dev/') ||
    (trail.length === 2 && trail[0] === 'metadata')
  );
}

function hasLine(resource: Resource, field: string, line: string): boolean {
  let isFound = false;
  mapSlots(resource.root, (slot, trail) => {
    isFound ||= fieldOf(trail) === field && Boolean(textAt(slot.value)?.split('\n').includes(line));
    return slot;
  });
  return isFound;
}

export class Mentions {
  private readonly words: ReadonlyMap<string, string>;
  /** It has the source's resources as `set-namespace` would move them, for a target that runs none. */
  private readonly moved = new Map<Resource, MapNode>();

  constructor(
    sides: Three<Package>,
    matches: readonly Match[],
    namespaces: ReadonlyMap<string, string>,
    definitions: readonly MapNode[],
  ) {
    this.words = spellings(sides, matches, namespaces);
    if (namespaces.size === 0 || runsFunction(sides.local, 'set-namespace')) return;
    for (const pkg of [sides.base, sides.upstream]) {
      const schemas = schemasOf([pkg], definitions);
      let { resources } = pkg;
      for (const [from, to] of namespaces)
        resources = movedBetween({ ...pkg, resources }, from, to, schemas);
      pkg.resources.forEach((each, at) => this.moved.set(each, (resources[at] ?? each).root));
    }
  }

  /** A line that the target's own form of the resource has already stays as it is. */
  followed(resource: Resource, own: Resource | undefined): MapNode {
    const moved = this.moved.get(resource);
    if (!moved && this.words.size === 0) return resource.root;
    return mapSlots(resource.root, (slot, trail) => {
      const { value } = slot;
      if (!isString(value) || isPassedOver(trail)) return slot;
      const there = moved && valueAt(moved, positionalPath(trail), undefined);
      const text = (isString(there) ? there : value).value.replace(
        MENTION,
        (word) => this.words.get(word) ?? word,
      );
      if (text === value.value) return slot;
      const lines = text.split('\n');
      const kept = value.value.split('\n').map((line, at) => {
        const next = lines[at] ?? line;
        return next !== line && own && hasLine(own, fieldOf(trail), line) ? line : next;
      });
      return withValue(slot, stringLike(value, kept.join('\n')));
    });
  }
}
