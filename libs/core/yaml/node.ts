/**
 * The one parsed form that merge, functions, policy and validation share.
 *
 * Nodes are immutable: an edit copies the path to the change and shares the rest, so `===` means
 * "untouched". A copy (see `edit.ts`) keeps its `origin`, from which the printer takes every byte
 * that the edit didn't touch. Aliases and merge keys are already expanded here;
 * the printer puts them back wherever they still tell the truth.
 */
import { Memo } from '../memoise.js';

/** Integers are numbers, and bigints only past 2^53. */
export type ScalarValue = string | number | bigint | boolean | null;
export type ScalarStyle = 'plain' | 'single' | 'double' | 'literal' | 'folded';

export interface Scalar {
  readonly kind: 'scalar';
  /** The value is as Kubernetes reads it: `on` is true and `0644` is 420. */
  readonly value: ScalarValue;
  /** The text is as it is spelt, without quoting: `on`, `0644`. */
  readonly text: string;
  /** The printer departs from this style to quote what would read back as another value. */
  readonly style: ScalarStyle;
  readonly origin: NodeOrigin | undefined;
}

export interface MapNode {
  readonly kind: 'map';
  readonly entries: readonly Entry[];
  readonly flow: boolean;
  readonly origin: NodeOrigin | undefined;
}

export interface ListNode {
  readonly kind: 'list';
  readonly items: readonly Slot[];
  readonly flow: boolean;
  readonly origin: NodeOrigin | undefined;
}

export type Node = Scalar | MapNode | ListNode;

/** Comment lines with their `#`, unindented and joined by `\n`; `''` for none. */
export interface Comments {
  readonly above: string;
  /** This comment follows a scalar or a flow collection, or the key of a block collection. */
  readonly inline: string;
  /** Lines after the value that are indented deeper than the key or dash. */
  readonly below: string;
}

/** A place that holds a value: a list's item or a map's entry. */
export interface Slot extends Comments {
  readonly value: Node;
  readonly origin: SlotOrigin | undefined;
}

export interface Entry extends Slot {
  readonly key: string;
}

// Kubernetes reads these as strings, but other readers of YAML 1.1 see a date or base 60.
const DATE_OR_TIME = /^(\d{4}-\d\d?-\d\d?($|[Tt ]+\d)|[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?$)/;

export function scalar(value: ScalarValue, wish: ScalarStyle = 'plain'): Scalar {
  let style = typeof value === 'string' ? wish : 'plain';
  if (typeof value === 'string' && style === 'plain' && DATE_OR_TIME.test(value)) style = 'double';
  return { kind: 'scalar', value, text: spell(value), style, origin: undefined };
}

function spell(value: ScalarValue): string {
  if (typeof value !== 'number' || Number.isFinite(value)) return String(value);
  return Number.isNaN(value) ? '.nan' : value > 0 ? '.inf' : '-.inf';
}

export function mapOf(entries: readonly Entry[]): MapNode {
  return { kind: 'map', entries, flow: false, origin: undefined };
}

export function listOf(items: readonly Slot[]): ListNode {
  return { kind: 'list', items, flow: false, origin: undefined };
}

export function item(value: Node): Slot {
  return { value, above: '', inline: '', below: '', origin: undefined };
}

export function entry(key: string, value: Node): Entry {
  return { key, value, above: '', inline: '', below: '', origin: undefined };
}

const NO_SLOTS: readonly Slot[] = [];

export function slotsOf(node: Node | undefined): readonly Slot[] {
  return node?.kind === 'map' ? node.entries : node?.kind === 'list' ? node.items : NO_SLOTS;
}

export function isNull(node: Node | undefined): boolean {
  return node?.kind === 'scalar' && node.value === null;
}

export function isString(node: Node | undefined): node is Scalar & { readonly value: string } {
  return node?.kind === 'scalar' && typeof node.value === 'string';
}

// Past this size a scan for each key would make whole-map work quadratic.
const INDEXED_SIZE = 32;
const indexes = new Memo<readonly Entry[], ReadonlyMap<string, Entry>>();

export function entryAt(node: Node | undefined, key: string): Entry | undefined {
  if (node?.kind !== 'map') return undefined;
  const { entries } = node;
  if (entries.length < INDEXED_SIZE) {
    for (let at = 0; at < entries.length; at++) {
      const candidate = entries[at] as Entry;
      if (candidate.key === key) return candidate;
    }
    return undefined;
  }
  let index = indexes.get(entries);
  if (!index) indexes.set(entries, (index = new Map(entries.map((each) => [each.key, each]))));
  return index.get(key);
}

// These two are called for nearly everything. Each has its own loop, since keys that are handed on
// must be put in an array first.

/** The node below a run of map keys. */
export function nodeAt(node: Node | undefined, ...keys: readonly string[]): Node | undefined {
  let found = node;
  for (let at = 0; found && at < keys.length; at++) found = entryAt(found, keys[at] ?? '')?.value;
  return found;
}

/** The spelling of the scalar below a run of map keys; nothing for a null or a collection. */
export function textAt(node: Node | undefined, ...keys: readonly string[]): string | undefined {
  let found = node;
  for (let at = 0; found && at < keys.length; at++) found = entryAt(found, keys[at] ?? '')?.value;
  return found?.kind === 'scalar' && found.value !== null ? found.text : undefined;
}

/** Tells whether a key holds the boolean `true`; the string doesn't count. */
export function isTrueAt(node: Node | undefined, key: string): boolean {
  const found = nodeAt(node, key);
  return found?.kind === 'scalar' && found.value === true;
}

/** The values of the list below a run of map keys; none where there is no list. */
export function itemsAt(node: Node | undefined, ...keys: readonly string[]): Node[] {
  const found = nodeAt(node, ...keys);
  return found?.kind === 'list' ? found.items.map((slot) => slot.value) : [];
}

/** The spellings of the scalars in the list below a key. */
export function textsAt(node: Node | undefined, key: string): string[] {
  return itemsAt(node, key).flatMap((each) => textAt(each) ?? []);
}

export interface SourceText {
  /** Always ends with a line break, whether or not the file did. */
  readonly text: string;
  /** These parts of it were read from texts of their own: see `blocks.ts`. */
  readonly blocks?: readonly PlacedBlock[];
}

export interface PlacedBlock {
  readonly source: SourceText;
  readonly start: number;
}

/** Where a parsed node stood in its text. Only `yaml/` reads these offsets. */
export interface NodeOrigin {
  readonly source: SourceText;
  /** The node as parsed. Any other node with this origin is an edited copy. */
  parsed: Node | undefined;
  /** A block collection starts with its first slot and ends with its last. */
  readonly start: number;
  readonly end: number;
  /** A block collection's keys or dashes, or a block scalar's lines, stand in this column. */
  readonly column: number;
  /** The node holds an anchor, an alias or a repeated key, so its text can't be copied unread. */
  readonly linked: boolean;
  /** A map's `<<` entry, and how many of its own entries stand before it. */
  readonly merge: { readonly entry: Entry; readonly position: number } | undefined;
}

/** What is written between a key or dash and its value, or in the value's place. */
export interface Properties {
  readonly anchor: string | undefined;
  readonly alias: string | undefined;
  /** The tag is as it was written: `!!str`, `!Ref`. */
  readonly tag: string | undefined;
}

/**
 * ```text
 * start ▸ # above
 *         key: value # inline
 *         ▴   ▴▴    ▴        ▴ lineEnd (past the line break)
 *         │   ││    valueEnd
 *         │   │valueStart
 *         │   markEnd
 *         keyStart
 *           # below ◂ end
 * ```
 */
export interface SlotOrigin {
  readonly source: SourceText;
  /** The slot as parsed. Any other slot with this origin is an edited copy. */
  parsed: Slot | undefined;
  readonly inFlow: boolean;
  readonly start: number;
  readonly keyStart: number;
  readonly markEnd: number;
  readonly valueStart: number;
  readonly valueEnd: number;
  /** The spaces and comment that end the line which `inline` belongs to, without its break. */
  readonly tailStart: number;
  readonly tailEnd: number;
  readonly lineEnd: number;
  readonly end: number;
  readonly column: number;
  /** Nothing but indentation stands before it on its line. */
  readonly ownLine: boolean;
  readonly properties: Properties | undefined;
  readonly linked: boolean;
}
