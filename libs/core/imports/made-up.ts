/**
 * A chart may make values up at each render: passwords, certificates, random names. Two renders
 * show which, and the stored ones then take their place.
 */
import { refusal } from '../errors.js';
import { formatPath, positionalPath } from '../fields/path.js';
import { describeResource, nameOf, withRoot, type Resource } from '../package/resource.js';
import { mapItems, mapValues, stringLike } from '../yaml/edit.js';
import { sameValue, valueKey } from '../yaml/equality.js';
import { isString, itemsAt, nodeAt, textAt, type MapNode, type Node } from '../yaml/node.js';
import { asRunAgain } from './hooks.js';
import { hasOtherNames, renewedWith } from './made-up-certificates.js';
import { GivenPasswords } from './made-up-hashes.js';
import {
  decoded,
  earlierValues,
  encoded,
  fittedTo,
  isPem,
  isShuffled,
  piecesOf,
  substituted,
  type Piece,
} from './made-up-text.js';
import { partnersOf } from './placing.js';

export interface MadeUpValue {
  readonly resource: string;
  readonly path: string;
}

/** One place, in the first render, the second render and what is stored. */
interface Sides<Value = Node> {
  readonly first: Value;
  readonly second: Value | undefined;
  readonly stored: Value | undefined;
}

type Path = readonly (string | number)[];
type Visitor = (sides: Sides, path: Path) => Node;

function isReordered(list: Node, other: Node | undefined): boolean {
  const keys = (each: Node | undefined): string => itemsAt(each).map(valueKey).sort().join('\0');
  return other?.kind === 'list' && keys(list) === keys(other);
}

/** An item goes by its name where it has one that lasts, and else by its position. */
function partnerIn(
  list: Node | undefined,
  item: Node,
  at: number,
  second?: Node,
): Node | undefined {
  const [items, name] = [itemsAt(list), textAt(item, 'name')];
  const named = items.filter((each) => name !== undefined && textAt(each, 'name') === name);
  if (named.length === 1) return named[0];
  return named.length === 0 && name !== undefined && name === textAt(second, 'name')
    ? undefined
    : items[at];
}

/** It gives the first render, with what `visit` makes of each scalar that the second has otherwise. */
function walk({ first, second, stored }: Sides, visit: Visitor, path: Path = []): Node {
  if (second?.kind !== first.kind || sameValue(first, second)) return first;
  if (first.kind === 'scalar') return visit({ first, second, stored }, path);
  if (first.kind === 'map') {
    return mapValues(first, (value, key) => {
      const sides = { first: value, second: nodeAt(second, key), stored: nodeAt(stored, key) };
      return walk(sides, visit, [...path, key]);
    });
  }
  if (isReordered(first, second)) return stored && isReordered(first, stored) ? stored : first;
  return mapItems(first, (value, at) => {
    const other = partnerIn(second, value, at);
    const sides = { first: value, second: other, stored: partnerIn(stored, value, at, other) };
    return walk(sides, visit, [...path, at]);
  });
}

/** A Secret's data and a `caBundle` are compared as the text that they encode. */
function textsOf({
  first,
  second,
  stored,
}: Sides): (Sides<string> & { isEncoded: boolean }) | undefined {
  if (!isString(first) || !isString(second)) return undefined;
  const texts = { first: first.value, second: second.value, stored: textAt(stored) };
  const [own, other] = [decoded(texts.first), decoded(texts.second)];
  const earlier = texts.stored && decoded(texts.stored);
  if (!own || !other || (texts.stored && !earlier)) return { ...texts, isEncoded: false };
  return { first: own, second: other, stored: earlier, isEncoded: true };
}

function piecesIn({ first, second = '', stored }: Sides<string>): Piece[] {
  const pieces = piecesOf(first, second);
  return stored ? fittedTo(stored, first, pieces) : pieces;
}

/** One made-up value may stand in many places, some of them new. It gets one stored value in all. */
class Replacements {
  private readonly values = new Map<string, string>();
  private readonly certificates = new Set<string>();

  constructor(private readonly given: GivenPasswords) {}

  readonly learn: Visitor = (sides) => {
    const texts = textsOf(sides);
    if (!texts || isShuffled(texts.first, texts.second ?? '')) return sides.first;
    const pieces = piecesIn(texts);
    const earlier = texts.stored ? earlierValues(texts.first, pieces, texts.stored) : [];
    const others = piecesOf(texts.second ?? '', texts.first);
    pieces.forEach(({ value }, index) => {
      if (isPem(value)) this.certificates.add(value);
      const found = earlier[index];
      if (found && isPem(value) && hasOtherNames(value, others[index]?.value, found)) return;
      if (found && (value === texts.first || !this.values.has(value)))
        this.values.set(value, found);
    });
    return sides.first;
  };

  settleCertificates(): void {
    const isNew = (pem: string): boolean => !this.values.has(pem);
    for (const each of renewedWith([...this.certificates], isNew)) this.values.delete(each);
  }

  readonly apply: Visitor = (sides) => {
    const texts = textsOf(sides);
    if (!texts) return sides.stored?.kind === 'scalar' ? sides.stored : sides.first;
    const { first, second = '', stored = '', isEncoded } = texts;
    const kept = isShuffled(first, second)
      ? isShuffled(first, stored)
        ? stored
        : first
      : substituted(first, piecesIn(texts), (value) => this.values.get(value));
    const text = this.given.withCurrentHashes(kept, first);
    return stringLike(sides.first, isEncoded ? encoded(text) : text);
  };
}

const rootsOf = (all: readonly Resource[]): MapNode[] => all.map(({ root }) => root);
const typeOf = ({ root }: Resource): string => `${nameOf(root).group}/${nameOf(root).kind}`;

function hasMadeUpName({ first, second }: Sides<MapNode>): boolean {
  return second !== undefined && nameOf(first).name !== nameOf(second).name;
}

/** Helm orders its output by kind and template, so two renders pair up by position. */
function paired(
  first: readonly Resource[],
  second: readonly Resource[],
  stored: readonly Resource[],
): Sides<MapNode>[] {
  if (first.map(typeOf).join() !== second.map(typeOf).join()) {
    const message = 'the chart gives other kinds of resource at each render';
    throw refusal('INVALID_PACKAGE', [{ severity: 'error', message }]);
  }
  const byName = new Map(second.map(({ root }) => [describeResource(root), root]));
  const seconds = first.map(
    ({ root }, at) => byName.get(describeResource(root)) ?? second[at]?.root,
  );
  const names = new Set(first.map(({ root }) => describeResource(root)));
  const left = new Set(stored.filter(({ root }) => !names.has(describeResource(root))));
  const byPattern = first.map((resource, at) => {
    const [name, other] = [resource.root, seconds[at] ?? resource.root].map(
      (it) => nameOf(it).name,
    );
    if (!name || !other || name === other) return undefined;
    const pieces = piecesOf(name, other);
    const found = [...left].find((each) => {
      const earlier = nameOf(each.root).name;
      const values = earlierValues(name, pieces, earlier);
      const fits = substituted(name, pieces, () => values.shift()) === earlier;
      return fits && typeOf(each) === typeOf(resource);
    });
    if (found) left.delete(found);
    return found;
  });
  const partners = partnersOf(
    stored.filter((each) => !byPattern.includes(each)),
    first.filter((_, at) => !byPattern[at]),
  );
  return first.map((resource, at) => ({
    first: resource.root,
    second: seconds[at],
    stored: (byPattern[at] ?? partners.get(resource)?.resource)?.root,
  }));
}

function isChecksum(path: Path): boolean {
  return path.at(-2) === 'annotations' && /checksum|hash/i.test(String(path.at(-1)));
}

/** A checksum restarts pods when their config changes, so it stays only while that config does. */
function hasConfigChanged(sides: Sides<MapNode>, replacements: Replacements): boolean {
  const { first, second, stored } = sides;
  if (!['Secret', 'ConfigMap'].includes(nameOf(first).kind) || sameValue(first, second))
    return false;
  const kept = walk(sides, replacements.apply);
  return ['data', 'stringData', 'binaryData'].some(
    (key) => !sameValue(nodeAt(kept, key), nodeAt(stored, key)),
  );
}

/** It gives the first render with the stored values, and the places of those that are made up. */
export function withStoredValues(
  first: readonly Resource[],
  second: readonly Resource[],
  stored: readonly Resource[],
  values: readonly Node[],
): { resources: Resource[]; madeUp: MadeUpValue[] } {
  const all = paired(first, second, stored);
  const replacements = new Replacements(
    new GivenPasswords(values, rootsOf(first), rootsOf(second)),
  );
  for (const sides of all) walk(sides, replacements.learn);
  replacements.settleCertificates();
  const isConfigNew = all.some((sides) => hasConfigChanged(sides, replacements));
  const madeUp: MadeUpValue[] = [];
  const resources = first.map((resource, at) => {
    const [sides, paths] = [all[at] as Sides<MapNode>, [] as Path[]];
    const root = walk(sides, (place, path) => {
      paths.push(path);
      return isConfigNew && isChecksum(path) ? place.first : replacements.apply(place, path);
    }) as MapNode;
    for (const path of paths)
      madeUp.push({ resource: describeResource(root), path: formatPath(positionalPath(path)) });
    // A Job had a random name so that each upgrade would run it again.
    return withRoot(resource, hasMadeUpName(sides) ? asRunAgain(root) : root);
  });
  return { resources, madeUp };
}
