/** How alike two values are, for telling a changed thing from another thing. */
import { memoise } from '../memoise.js';
import { valueKey } from '../yaml/equality.js';
import { slotsOf, textAt, type Node } from '../yaml/node.js';
import { pairChanged, pairEqual, type Pairing } from './align.js';
import { holdsStandIn, StandInRead, withUnlikeStandIns } from './stand-ins.js';

type Leaves = ReadonlyMap<string, string>;

function leavesOf(root: Node, ignored: readonly string[]): Leaves {
  const leaves = new Map<string, string>();
  const visit = (node: Node, path: string): void => {
    if (slotsOf(node).length === 0) leaves.set(path, valueKey(node));
    else if (node.kind === 'list') {
      node.items.forEach(({ value }, index) =>
        visit(value, `${path}\0${textAt(value, 'name') ?? index}`),
      );
    } else if (node.kind === 'map') {
      for (const { key, value } of node.entries) {
        if (node !== root || !ignored.includes(key)) visit(value, `${path}\0${key}`);
      }
    }
  };
  visit(root, '');
  return leaves;
}

export interface Agreement {
  readonly agreeing: number;
  /** Counts the fields that either value has. */
  readonly fields: number;
}

function compare(a: Leaves, b: Leaves): Agreement {
  let [agreeing, shared] = [0, 0];
  for (const [path, value] of a) {
    shared += Number(b.has(path));
    agreeing += Number(b.get(path) === value);
  }
  return { agreeing, fields: a.size + b.size - shared };
}

/** Counts the fields at every depth, but for the top-level keys in `ignored`. */
export function agreement(a: Node, b: Node, ignored: readonly string[]): Agreement {
  return compare(leavesOf(a, ignored), leavesOf(b, ignored));
}

/** The share of two texts that is their common start and end. */
function commonShare(a: string, b: string): number {
  const shorter = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shorter && a[start] === b[start]) start++;
  while (end < shorter - start && a[a.length - 1 - end] === b[b.length - 1 - end]) end++;
  return (start + end) / Math.max(a.length, b.length, 1);
}

export function textLikeness(a: string, b: string): number {
  if (holdsStandIn(a) || holdsStandIn(b)) throw new StandInRead();
  return commonShare(a, b);
}

export function areMostlyAlike(a: string, b: string): boolean {
  // A stand-in is longer than any word in its place, so with that word the share could only grow.
  const isOneSided = holdsStandIn(a) !== holdsStandIn(b);
  if (isOneSided && commonShare(withUnlikeStandIns(a), withUnlikeStandIns(b)) >= 0.5) return true;
  return textLikeness(a, b) >= 0.5;
}

const rememberedLeaves = memoise((node: Node) => leavesOf(node, []));

/** Scores how alike two values are, from 0 to 1. */
export function likeness(a: Node, b: Node): number {
  if (a.kind !== b.kind) return 0;
  if (a.kind === 'scalar' && b.kind === 'scalar') return textLikeness(a.text, b.text);
  const name = textAt(a, 'name');
  const { agreeing, fields } = compare(rememberedLeaves(a), rememberedLeaves(b));
  const share = agreeing / Math.max(fields, 1);
  return name !== undefined && name === textAt(b, 'name') ? (1 + share) / 2 : share;
}

/** Pairs equal values, and then those that are most alike. */
export function pairValues(olds: readonly Node[], news: readonly Node[]): Pairing {
  // These pair whether or not they are equal, and finding that out would read all of both.
  if (olds.length === 1 && news.length === 1) return Int32Array.of(0);
  return pairChanged(pairEqual(olds.map(valueKey), news.map(valueKey)), news.length, (a, b) =>
    olds[a] && news[b] ? likeness(olds[a], news[b]) : 0,
  );
}
