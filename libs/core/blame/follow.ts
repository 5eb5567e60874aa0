/** Origins follow values: each value has the origin of the first source that holds it too. */
import { inverted } from '../fields/align.js';
import { pairValues } from '../fields/likeness.js';
import { keyedItems, keyNames } from '../fields/lists.js';
import { KeysMemo } from '../memoise.js';
import { fieldSchema, type Schema } from '../schema/schema.js';
import { isWholeBlock } from '../yaml/blocks.js';
import { sameValue } from '../yaml/equality.js';
import { nodeAt, slotsOf, type ListNode, type MapNode, type Node } from '../yaml/node.js';
import {
  isCurrentUpstream,
  originsAt,
  rearrangersOf,
  type Address,
  type Origin,
  type Origins,
} from './origins.js';

export interface ValueSource {
  readonly node: Node;
  readonly origins: Origins;
  /** The source's upstream, if it isn't the result's, is named for values that no other source has. */
  readonly formerUpstream?: string;
}

/** The origin of a value that no source holds, given that of the one which it replaced. */
export type Fallback = (replaced: Origin | undefined) => Origin;

/** A map or list keeps only its latest rearrangers, so that its record doesn't grow with age. */
const MOST_REARRANGERS = 8;

/** Returns, for each item, the position of its earlier form. */
export function earlierPositions(
  earlier: ListNode,
  list: ListNode,
  schema: Schema | undefined,
): (number | undefined)[] {
  const isOneItem = earlier.items.length === 1 && list.items.length === 1;
  if (isOneItem && !keyNames(schema)) return [0];
  const [oldKeys, newKeys] = [keyedItems(earlier, schema), keyedItems(list, schema)];
  if (oldKeys && newKeys) {
    const positions = new Map(oldKeys.map(({ id }, index) => [id, index]));
    return newKeys.map(({ id }) => positions.get(id));
  }
  const olds = earlier.items.map(({ value }) => value);
  const news = list.items.map(({ value }) => value);
  return inverted(pairValues(olds, news), news.length);
}

function losesOrReorders(earlier: ListNode, positions: readonly (number | undefined)[]): boolean {
  const kept = positions.filter((position) => position !== undefined && position >= 0);
  return kept.length < earlier.items.length || kept.some((position, index) => position !== index);
}

function inner(
  { origins, formerUpstream }: ValueSource,
  node: Node,
  address: Address,
): ValueSource {
  return { node, origins: originsAt(origins, address), formerUpstream };
}

function pinned(origins: Origins, revision: string | undefined): Origins {
  if (!revision) return origins;
  const origin: Origin = isCurrentUpstream(origins.origin)
    ? { kind: 'upstream', revision }
    : origins.origin;
  const below = [...(origins.below ?? [])].map(
    ([key, own]) => [key, pinned(own, revision)] as const,
  );
  return below.length > 0 ? { origin, below: new Map(below) } : { origin };
}

/** The origins of a map's entries or a list's items, where they aren't simply the first source's. */
function followInside(
  node: MapNode | ListNode,
  first: ValueSource,
  sources: readonly ValueSource[],
  schema: Schema | undefined,
  fallback: Fallback,
): Origins {
  const { origin } = first.origins;
  let below: Map<Address, Origins> | undefined;
  const note = (address: Address, own: Origins | undefined): void => {
    if (own && (own.origin !== origin || own.below)) (below ??= new Map()).set(address, own);
  };
  let isRearranged: boolean;
  if (node.kind === 'map') {
    isRearranged =
      first.node.kind === 'map' && first.node.entries.some(({ key }) => !nodeAt(node, key));
    for (const { key, value } of node.entries) {
      // Most entries are untouched, and need no sources of their own.
      if (!first.formerUpstream && sameValue(nodeAt(first.node, key), value)) {
        note(key, first.origins.below?.get(key));
        continue;
      }
      const own: ValueSource[] = [];
      for (const source of sources) {
        const earlier = nodeAt(source.node, key);
        if (earlier) own.push(inner(source, earlier, key));
      }
      const followValue = isWholeBlock(own[0]?.node) ? followShared : follow;
      note(key, followValue(value, own, fieldSchema(schema, key), fallback));
    }
  } else {
    const lists = sources.flatMap((source) => {
      const list = source.node;
      return list.kind === 'list' ? { source, list, at: earlierPositions(list, node, schema) } : [];
    });
    isRearranged = lists.some(({ list, at }) => losesOrReorders(list, at));
    node.items.forEach(({ value }, index) => {
      const own: ValueSource[] = [];
      for (const { source, list, at } of lists) {
        const position = at[index] ?? -1;
        const earlier = list.items[position];
        if (earlier) own.push(inner(source, earlier.value, position));
      }
      note(index, follow(value, own, schema?.items, fallback));
    });
  }
  const rearrangers = sources.flatMap((source) => rearrangersOf(source.origins));
  // What a merge of several sources takes out is in its report.
  if (isRearranged && sources.length === 1) rearrangers.unshift(fallback(undefined));
  [...new Map(rearrangers.map((each) => [JSON.stringify(each), each])).values()]
    .slice(0, MOST_REARRANGERS)
    .forEach((each, index) => note(-1 - index, { origin: each }));
  return below ? { origin, below } : { origin };
}

const followed = new KeysMemo<Origins>();

/** Does as `follow` does, for a resource or a block: the sites of a fleet ask the same of most. */
export function followShared(
  node: Node,
  sources: readonly ValueSource[],
  schema: Schema | undefined,
  fallback: Fallback,
): Origins {
  const keys = sources.flatMap((each) => [each.origins, each.node, each.formerUpstream]);
  return followed.obtain([node, fallback, schema, ...keys], () =>
    follow(node, sources, schema, fallback),
  );
}

/** Descends only where the value differs from the first source's, so an edit costs its own size. */
export function follow(
  node: Node,
  sources: readonly ValueSource[],
  schema: Schema | undefined,
  fallback: Fallback,
): Origins {
  const [first] = sources;
  if (!first) return { origin: fallback(undefined) };
  const isFirsts = sameValue(first.node, node);
  if (isFirsts && !first.formerUpstream) return first.origins;
  const holds = (source: ValueSource): boolean =>
    source === first ? isFirsts : sameValue(source.node, node);
  const isShared = (source: ValueSource): boolean =>
    !source.formerUpstream || sources.some((each) => !each.formerUpstream && holds(each));
  if (isFirsts) {
    if (isShared(first)) return first.origins;
    if (sources.length === 1) return pinned(first.origins, first.formerUpstream);
  }

  if (node.kind !== 'scalar' && slotsOf(node).length > 0)
    return followInside(node, first, sources, schema, fallback);
  const supplier = sources.find(holds);
  if (!supplier) return { origin: fallback(first.origins.origin) };
  return pinned(supplier.origins, isShared(supplier) ? undefined : supplier.formerUpstream);
}
