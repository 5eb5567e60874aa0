/** Edits that several functions make. Each returns what it was given where nothing changes. */
import { Memo, memoise } from '../../memoise.js';
import { withRoot } from '../../package/resource.js';
import {
  FunctionError,
  placeOf,
  type FunctionInput,
  type PipelineResource,
} from '../../pipeline/function.js';
import { setKey, stringLike, withEntries, withItems, withValue } from '../../yaml/edit.js';
import {
  entryAt,
  isNull,
  isString,
  mapOf,
  scalar,
  type ListNode,
  type MapNode,
  type Node,
  type Scalar,
  type Slot,
} from '../../yaml/node.js';
import { printNode } from '../../yaml/print.js';
import { plainScalar } from '../../yaml/scalar-types.js';

/** A field isn't of the shape that the function needs. `editEach` adds the resource. */
export function fieldFault(path: string, message: string): FunctionError {
  return new FunctionError('FUNCTION_FAILED', message, { path });
}

/** Edits every resource, and names the one at fault in an error. */
export function editEach(
  resources: readonly PipelineResource[],
  edit: (resource: PipelineResource) => MapNode,
): readonly PipelineResource[] {
  const edited = resources.map((resource) => {
    try {
      return withRoot(resource, edit(resource));
    } catch (error) {
      if (!(error instanceof FunctionError)) throw error;
      throw new FunctionError(error.code, error.message, placeOf(resource, error.place.path));
    }
  });
  return edited.every((resource, at) => resource === resources[at]) ? resources : edited;
}

/**
 * Makes an edit that depends on a resource and the config alone. Each resource remembers the last few
 * configs that it met, so a render works only on the resources that are new to it.
 */
export function localEdit<Config>(
  readConfig: (config: MapNode | undefined) => Config,
  edit: (root: MapNode, config: Config) => MapNode,
): (input: Pick<FunctionInput, 'resources' | 'config'>) => readonly PipelineResource[] {
  const known = new Memo<MapNode, readonly { config: string; edited: MapNode }[]>();
  return (input) => {
    const [read, config] = [readConfig(input.config), input.config ? configKey(input.config) : ''];
    return editEach(input.resources, ({ root }) => {
      const earlier = known.get(root) ?? [];
      let edited = earlier.find((each) => each.config === config)?.edited;
      if (!edited) {
        edited = edit(root, read);
        known.set(root, [{ config, edited }, ...earlier.slice(0, REMEMBERED_CONFIGS - 1)]);
      }
      return edited;
    });
  };
}

const REMEMBERED_CONFIGS = 4;

/** Sites spell one config in files of their own. The order of its keys is the order in which they are written. */
const configKey = memoise((config: MapNode): string => printNode(copyOf(config)));

/** The map that a field holds, or a new one for a field that is absent or null. */
export function asMap(node: Node | undefined, path: string): MapNode {
  if (!node || isNull(node)) return mapOf([]);
  if (node.kind === 'map') return node;
  throw fieldFault(path, `expected a map, but found a ${node.kind}`);
}

export function putStrings(map: MapNode, pairs: Iterable<readonly [string, string]>): MapNode {
  let next = map;
  for (const [key, text] of pairs)
    next = setKey(next, key, stringLike(entryAt(next, key)?.value, text));
  return next;
}

/**
 * New text for a scalar: it keeps its quoting. Where it has none, and the schema doesn't want a
 * string, its type is read afresh.
 */
export function respelt(current: Scalar | undefined, text: string, wantsString: boolean): Scalar {
  if (current?.value === text) return current;
  if (text === '') return scalar('', 'double');
  if (wantsString) return scalar(text, current?.style);
  if (current?.text === text) return current;
  return !current || current.style === 'plain' ? plainScalar(text) : scalar(text, current.style);
}

export function withComment<S extends Slot>(slot: S, inline: string): S {
  return slot.inline === inline ? slot : { ...slot, inline };
}

/** Gives a list block style, unless it is empty: `[]` is the only way to write that. */
export function inBlockStyle(list: ListNode): ListNode {
  return list.flow && list.items.length > 0 ? { ...list, flow: false } : list;
}

/** A node for use in another place: it keeps its comments, but not its bytes or its anchors. */
export function copyOf(node: Node): Node {
  const copySlot = <S extends Slot>(slot: S): S => ({
    ...slot,
    value: copyOf(slot.value),
    origin: undefined,
  });
  if (node.kind === 'scalar') return { ...node, origin: undefined };
  if (node.kind === 'list') return { ...node, items: node.items.map(copySlot), origin: undefined };
  return { ...node, entries: node.entries.map(copySlot), origin: undefined };
}

/** The keys and positions that lead to a slot. It is reused as a walk goes on. */
export type Trail = readonly (string | number)[];

/** Spells `spec.containers[0].image`, with no escape for the dots in a key. */
export function dotted(trail: Trail): string {
  return trail
    .map((step, at) => (typeof step === 'number' ? `[${step}]` : at > 0 ? `.${step}` : step))
    .join('');
}

export type SlotVisitor = <S extends Slot>(slot: S, trail: Trail) => S;

/** Visits every slot in document order, a slot before those inside it. */
export function mapSlots(root: MapNode, visit: SlotVisitor): MapNode {
  const trail: (string | number)[] = [];

  function inSlots<S extends Slot>(
    slots: readonly S[],
    stepOf: (slot: S, at: number) => string | number,
  ): readonly S[] {
    let edited: S[] | undefined;
    slots.forEach((slot, at) => {
      trail.push(stepOf(slot, at));
      const visited = visit(slot, trail);
      const next = withValue(visited, inNode(visited.value));
      trail.pop();
      if (next !== slot) (edited ??= [...slots])[at] = next;
    });
    return edited ?? slots;
  }

  function inMap(map: MapNode): MapNode {
    const entries = inSlots(map.entries, keyOf);
    return entries === map.entries
      ? map
      : unfolded(withEntries(map, entries), map.entries, entries);
  }

  function inNode(node: Node): Node {
    if (node.kind !== 'list') return node.kind === 'map' ? inMap(node) : node;
    const items = inSlots(node.items, positionOf);
    return items === node.items ? node : unfolded(withItems(node, items), node.items, items);
  }

  return inMap(root);
}

/** Replaces each string for which `change` gives another. */
export function withTexts(root: MapNode, change: (text: string) => string | undefined): MapNode {
  return mapSlots(root, (slot) => {
    const { value } = slot;
    const text = isString(value) && change(value.value);
    return text ? withValue(slot, stringLike(value, text)) : slot;
  });
}

const keyOf = ({ key }: { key: string }): string => key;
const positionOf = (_: Slot, at: number): number => at;

/** A flow collection has no room for a new comment, or for a block collection. */
function unfolded<C extends MapNode | ListNode>(
  node: C,
  before: readonly Slot[],
  after: readonly Slot[],
): C {
  const needsLines = (slot: Slot, at: number): boolean =>
    slot.inline !== before[at]?.inline ||
    (slot !== before[at] && slot.value.kind !== 'scalar' && !slot.value.flow);
  return node.flow && after.some(needsLines) ? { ...node, flow: false } : node;
}
