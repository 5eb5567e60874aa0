/** A `List` or `…List` is no resource but a wrapper: each of its items is one. */
import { groupBy } from '../group-by.js';
import type { Frame, Wrapper, YamlDocument } from '../yaml/document.js';
import { setKey, withComments, withItems, withValue } from '../yaml/edit.js';
import { commentsIn } from '../yaml/lines.js';
import {
  isNull,
  item,
  itemsAt,
  listOf,
  nodeAt,
  textAt,
  type MapNode,
  type Node,
  type PlacedBlock,
  type Slot,
} from '../yaml/node.js';
import { lineBreakOf } from '../yaml/text.js';
import { isNamed, nameOf, type Resource } from './resource.js';

/** A custom kind may end in `List` too. It has a name then, or items that aren't resources. */
export function isList(root: Node): root is MapNode {
  if (root.kind !== 'map') return false;
  const { apiVersion, kind } = nameOf(root);
  const items = kind.endsWith('List') ? nodeAt(root, 'items') : undefined;
  if (items?.kind !== 'list' && !isNull(items)) return false;
  if (kind === 'List' && (apiVersion === 'v1' || apiVersion === '')) return true;
  const all = itemsAt(root, 'items');
  const isResource = (each: Node): boolean =>
    Boolean(textAt(each, 'apiVersion') && textAt(each, 'kind'));
  return !isNamed(root) && (all.length === 0 || all.some(isResource));
}

const joined = (...comments: string[]): string => comments.filter(Boolean).join('\n');

export interface Unwrapped {
  readonly documents: readonly YamlDocument[];
  readonly wrappers: readonly Wrapper[];
}

/** An item is a block of its own, or else a part of its List's. */
function blockOfItem({ origin, value }: Slot, list: Frame): PlacedBlock | undefined {
  const own = value.origin;
  if (!origin || !own || !list.block || own.source === origin.source) return list.block;
  return { source: own.source, start: list.block.start + origin.valueStart - own.start };
}

/** A file's documents, with the items of each List in its place. */
export function unwrapped(file: string, written: readonly YamlDocument[]): Unwrapped {
  const [documents, wrappers]: [YamlDocument[], Wrapper[]] = [[], []];
  const visit = (document: YamlDocument, position?: number): void => {
    const { root, frame } = document;
    if (!isList(root)) return void documents.push(document);
    const wrapper = { file, root, frame, position };
    wrappers.push(wrapper);
    const { source } = frame;
    const lines = (comments: string): string =>
      comments && `${comments}\n`.replaceAll('\n', lineBreakOf(source?.text ?? ''));
    const items = nodeAt(root, 'items');
    for (const slot of items?.kind === 'list' ? items.items : []) {
      const [above, below] = [lines(joined(slot.above, slot.inline)), lines(slot.below)];
      const within = { wrapper, slot };
      const block = blockOfItem(slot, frame);
      visit({ root: slot.value, frame: { source, block, separator: '', above, below, within } });
    }
  };
  written.forEach(visit);
  return { documents, wrappers };
}

/** The Lists around a resource, the outermost first. One that was moved to another file has left them. */
export function wrappersOf({ file, frame }: Pick<Resource, 'file' | 'frame'>): Wrapper[] {
  const wrapper = frame.within?.wrapper;
  return wrapper?.file === file ? [...wrappersOf(wrapper), wrapper] : [];
}

/** Orders resources as a file will hold them: a List's items stand where the first of them does. */
export function inWrittenOrder(resources: readonly Resource[], depth = 0): readonly Resource[] {
  if (resources.length < 2 || !resources.some(({ frame }) => frame.within)) return resources;
  const groups = groupBy(resources, (each) => wrappersOf(each)[depth] ?? each);
  return [...groups.values()].flatMap((group) => inWrittenOrder(group, depth + 1));
}

/** What a List says besides its items. */
export function shellOf(wrapper: Wrapper): Resource {
  return { ...wrapper, root: setKey(wrapper.root, 'items', listOf([])) };
}

/** The frame of an item that becomes a document. The item's old indentation must not come along. */
export function outsideList(frame: Frame): Frame {
  const { separator, above, below, within } = frame;
  return within ? { source: undefined, separator, above, below } : frame;
}

function slotFor({ root, frame }: YamlDocument): Slot {
  const slot = withValue(frame.within?.slot ?? item(root), root);
  const [above, below] = [
    commentsIn(`${frame.separator}\n${frame.above}`),
    commentsIn(frame.below),
  ];
  const keepsAbove = above === joined(slot.above, slot.inline);
  if (keepsAbove && below === slot.below) return slot;
  return withComments(slot, keepsAbove ? { below } : { above, inline: '', below });
}

interface WrappedDocument {
  readonly document: YamlDocument;
  readonly wrappers: readonly Wrapper[];
}

/** A List stands where its first item does. */
function gathered(members: readonly WrappedDocument[]): YamlDocument[] {
  const groups = new Map<Wrapper | WrappedDocument, WrappedDocument[]>();
  for (const member of members) {
    const [wrapper, ...wrappers] = member.wrappers;
    const inner = { ...member, wrappers };
    if (!groups.get(wrapper ?? member)?.push(inner)) groups.set(wrapper ?? member, [inner]);
  }
  return [...groups].map(([head, group]) => {
    if ('document' in head) return head.document;
    const [old, slots] = [nodeAt(head.root, 'items'), gathered(group).map(slotFor)];
    const items = old?.kind === 'list' ? withItems(old, slots) : listOf(slots);
    return { root: setKey(head.root, 'items', items), frame: head.frame };
  });
}

/**
 * The documents of a file that holds these resources. A List that lost all of its items goes, and
 * one of the `layout`'s that never had any stays.
 */
export function wrapped(
  file: string,
  resources: readonly Resource[],
  layout: readonly Wrapper[],
): readonly YamlDocument[] {
  if (layout.length === 0 && !resources.some(({ frame }) => frame.within)) return resources;
  const around = resources.map(({ frame }) => wrappersOf({ file, frame }));
  // A JSON file has room for one document only.
  const sole = file.endsWith('.json') ? (around.flat()[0] ?? layout[0]) : undefined;
  const members = resources.map((document, at): WrappedDocument => {
    const own = around[at] ?? [];
    const wrappers = sole && own[0] !== sole ? [sole] : own;
    if (wrappers.length > 0) return { document, wrappers };
    return { document: { root: document.root, frame: outsideList(document.frame) }, wrappers };
  });
  const documents = gathered(members).map(({ root, frame }) => ({
    root,
    frame: outsideList(frame),
  }));
  const filled = new Set(members.map(({ wrappers }) => wrappers[0]?.position));
  for (const { root, frame, position } of sole ? [] : layout) {
    const isKept = position !== undefined && !filled.has(position);
    if (isKept && itemsAt(root, 'items').length === 0)
      documents.splice(position, 0, { root, frame });
  }
  return documents;
}
