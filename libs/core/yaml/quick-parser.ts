/**
 * The YAML that nearly every manifest is written in, about ten times as fast as the library: block
 * maps and lists, ordinary scalars and one-line flow collections. It reports no faults. At anything
 * else, or anything wrong, it gives up and the full parser reads the file. A spec holds the two to
 * the same result.
 */
import { LIMITS } from '../limits.js';
import { BlockTable, endOfBlock, SMALLEST_SHARED_VALUE, type Block } from './blocks.js';
import {
  blockSlot,
  flowSlot,
  writtenList,
  writtenMap,
  writtenScalar,
  type SlotStart,
  type WrittenValue,
} from './layout.js';
import { HASH, isBreak, isWhite, lineStart, nextLine, SPACE } from './lines.js';
import type { Entry, PlacedBlock, SourceText } from './node.js';
import { quickBlockScalar, quickPlain, quickQuoted, UNUSUAL } from './quick-scalars.js';
import type { Tally } from './tally.js';

const DASH = 45;
// Tabs, lone carriage returns and the like each have rules of their own.
// eslint-disable-next-line no-control-regex
export const UNUSUAL_CHARACTER = /[\0-\t\v\f\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff]|\r(?!\n)/;
const PLAIN_KEY = /[\w$/][^\s:#]{0,500}(?::[^\s:#]{1,100}){0,4}:(?=[ \t\r\n])/y;
const QUOTED_KEY = /(?:"[^"\\\n]{0,500}"|'[^'\n]{0,500}'):(?=[ \t\r\n])/y;
const FLOW_WORD = /(?:[\w$/.*]|-(?=[\w-]))(?:[\w$/.*=@+-]|:(?=[\w/])| +(?=[\w$/]))*/y;
const SEPARATOR = /---(?: +#.*| *)\r?\n/y;
const SMALL_MAP = 16;

const [ITEMS, VALUES] = [new BlockTable(), new BlockTable()];
/** A List's item stands in the document's map and its list, and the item's values one deeper. */
const [ITEM_DEPTH, VALUE_DEPTH] = [2, 3];

class QuickParser {
  private readonly text: string;
  private readonly rootDepth: number;
  /** The key of the outermost map's entry that is being read. */
  private rootKey = '';
  /** `seek` sets these to the first character of the next line with content, and its column. */
  private next = 0;
  private column = 0;

  constructor(
    private readonly source: SourceText,
    private readonly tally: Tally,
    /** Given a block, the parser makes blocks of its large values and its items. */
    private readonly block?: Block,
    private depth = 0,
  ) {
    this.rootDepth = depth + 1;
    this.text = source.text;
  }

  roots(): WrittenValue[] {
    const roots: WrittenValue[] = [];
    let isOpen = true;
    for (let at = 0; this.seek(at);) {
      if (this.column === 0 && this.matches(SEPARATOR, this.next)) {
        [at, isOpen] = [SEPARATOR.lastIndex, true];
        continue;
      }
      if (!isOpen) throw UNUSUAL;
      const root = this.map(this.next - this.column, this.next, this.column);
      roots.push(root);
      [at, isOpen] = [root.end, false];
    }
    return roots;
  }

  private matches(pattern: RegExp, at: number): boolean {
    pattern.lastIndex = at;
    return pattern.test(this.text);
  }

  private skipSpaces(from: number): number {
    let at = from;
    while (this.text.charCodeAt(at) === SPACE) at++;
    return at;
  }

  private seek(from: number): boolean {
    for (let line = from; line < this.text.length; line = nextLine(this.text, line)) {
      const first = this.skipSpaces(line);
      const code = this.text.charCodeAt(first);
      if (code === HASH || isBreak(code)) continue;
      this.next = first;
      this.column = first - line;
      return true;
    }
    this.column = -1;
    return false;
  }

  private isDash(at: number): boolean {
    return this.text.charCodeAt(at) === DASH && isWhite(this.text.charCodeAt(at + 1));
  }

  /** Returns the offset past the colon of a key that starts here, or 0. */
  private keyEnd(at: number): number {
    if (this.matches(PLAIN_KEY, at)) return PLAIN_KEY.lastIndex;
    return this.matches(QUOTED_KEY, at) ? QUOTED_KEY.lastIndex : 0;
  }

  private slotStart(key: string, start: number, keyStart: number, markEnd: number): SlotStart {
    this.tally.add(1);
    return { key, start, keyStart, markEnd, propertiesEnd: markEnd, properties: undefined };
  }

  private enter(): void {
    if (++this.depth > LIMITS.nesting) throw UNUSUAL;
  }

  private map(firstStart: number, firstKey: number, column: number): WrittenValue {
    this.enter();
    const entries: Entry[] = [];
    for (let start = firstStart, keyStart = firstKey; ; keyStart = this.next) {
      const markEnd = this.keyEnd(keyStart);
      if (markEnd === 0) throw UNUSUAL;
      const quote = Number(this.text[keyStart] === '"' || this.text[keyStart] === "'");
      const key = this.text.slice(keyStart + quote, markEnd - 1 - quote);
      const slot = this.slotStart(key, start, keyStart, markEnd);
      if (this.depth === this.rootDepth) this.rootKey = key;
      const made = blockSlot(
        this.source,
        slot,
        this.value(markEnd, column, false),
        keyStart - column,
      );
      entries.push(made);
      start = made.origin?.end ?? start;
      this.seek(start);
      if (this.column > column) throw UNUSUAL;
      if (this.column < column || (column === 0 && this.text.startsWith('---', this.next))) break;
    }
    this.depth--;
    return writtenMap(this.source, unique(entries));
  }

  private list(firstStart: number, firstDash: number, column: number): WrittenValue {
    this.enter();
    const items: Entry[] = [];
    for (let start = firstStart, dash = firstDash; ; dash = this.next) {
      const slot = this.slotStart('', start, dash, dash + 1);
      const made = blockSlot(this.source, slot, this.value(dash + 1, column, true), dash - column);
      items.push(made);
      start = made.origin?.end ?? start;
      this.seek(start);
      if (this.column > column) throw UNUSUAL;
      if (this.column < column || !this.isDash(this.next)) break;
    }
    this.depth--;
    return writtenList(this.source, items);
  }

  private value(markEnd: number, column: number, inList: boolean): WrittenValue {
    const at = this.skipSpaces(markEnd);
    const code = this.text.charCodeAt(at);
    if (code === HASH || isBreak(code)) return this.valueBelow(markEnd, column, inList);
    if (inList && this.keyEnd(at) > 0) return this.itemMap(at, column + 1 + at - markEnd);
    switch (this.text[at]) {
      case '|':
      case '>':
        return quickBlockScalar(this.source, at, column);
      case '"':
      case "'":
        return this.endingLine(quickQuoted(this.source, at, column));
      case '[':
      case '{':
        return this.endingLine(this.flow(at, lineStart(this.text, at)));
      default:
        return quickPlain(this.source, at, column);
    }
  }

  private valueBelow(markEnd: number, column: number, inList: boolean): WrittenValue {
    const start = nextLine(this.text, markEnd);
    this.seek(start);
    const isNested = this.column > column || (this.column === column && !inList);
    if (isNested && this.isDash(this.next)) return this.list(start, this.next, this.column);
    if (this.column > column) return this.nestedMap(start, this.next, this.column);
    return writtenScalar(this.source, '', 'plain', markEnd, markEnd);
  }

  /** Reads a map that starts on the line of its dash. */
  private itemMap(key: number, column: number): WrittenValue {
    const { block, tally } = this;
    if (!block || this.rootDepth !== 1 || this.depth !== ITEM_DEPTH || this.rootKey !== 'items')
      return this.map(key, key, column);
    return ITEMS.place(block, [key - column, endOfBlock(this.text, key, column)], tally, (item) =>
      new QuickParser(item, tally, item, ITEM_DEPTH).map(column, column, column),
    );
  }

  private nestedMap(start: number, key: number, column: number): WrittenValue {
    const { block, tally, text } = this;
    if (!block || this.depth !== this.rootDepth) return this.map(start, key, column);
    const end = endOfBlock(text, key, column);
    // A block that stood twice in one resource could not tell which line it is on.
    const isRepeat = ({ source }: PlacedBlock): boolean =>
      source.text.length === end - start && text.startsWith(source.text, start);
    if (end - start < SMALLEST_SHARED_VALUE || block.blocks.some(isRepeat))
      return this.map(start, key, column);
    return VALUES.place(block, [start, end], tally, (value) =>
      new QuickParser(value, tally, undefined, VALUE_DEPTH).map(0, key - start, column),
    );
  }

  private endingLine(value: WrittenValue): WrittenValue {
    const at = this.skipSpaces(value.end);
    const code = this.text.charCodeAt(at);
    if (isBreak(code) || (code === HASH && at > value.end)) return value;
    throw UNUSUAL;
  }

  private flow(open: number, line: number): WrittenValue {
    this.enter();
    const { text, source } = this;
    const isMap = text[open] === '{';
    const close = isMap ? '}' : ']';
    const slots: Entry[] = [];
    let start = open + 1;
    let at = this.skipSpaces(start);
    while (text[at] !== close) {
      const key = isMap ? this.flowValue(at, line) : undefined;
      if (key && (key.node.kind !== 'scalar' || !text.startsWith(': ', key.end))) throw UNUSUAL;
      const markEnd = key ? key.end + 1 : at;
      const value = this.flowValue(this.skipSpaces(markEnd), line);
      const name = key?.node.kind === 'scalar' ? key.node.text : '';
      const after = this.skipSpaces(value.end);
      if (text[after] !== ',' && text[after] !== close) throw UNUSUAL;
      slots.push(flowSlot(source, this.slotStart(name, start, at, markEnd), value, line, false));
      start = text[after] === ',' ? after + 1 : value.end;
      at = this.skipSpaces(start);
    }
    this.depth--;
    const brackets = { start: open, end: at + 1 };
    return isMap
      ? writtenMap(source, unique(slots), brackets)
      : writtenList(source, slots, brackets);
  }

  private flowValue(at: number, line: number): WrittenValue {
    const first = this.text[at];
    if (first === '[' || first === '{') return this.flow(at, line);
    if (first === '"' || first === "'") return quickQuoted(this.source, at, Infinity);
    if (first === '*' || !this.matches(FLOW_WORD, at)) throw UNUSUAL;
    const end = FLOW_WORD.lastIndex;
    return writtenScalar(this.source, this.text.slice(at, end), 'plain', at, end);
  }
}

function unique(entries: readonly Entry[]): readonly Entry[] {
  if (entries.length > SMALL_MAP) {
    if (new Set(entries.map(({ key }) => key)).size < entries.length) throw UNUSUAL;
    return entries;
  }
  for (let later = 1; later < entries.length; later++) {
    for (let earlier = 0; earlier < later; earlier++) {
      if (entries[earlier]?.key === entries[later]?.key) throw UNUSUAL;
    }
  }
  return entries;
}

/** The root of each document, or nothing where the text needs the full parser. */
export function parseQuickly(
  source: SourceText,
  tally: Tally,
  block?: Block,
): WrittenValue[] | undefined {
  if (UNUSUAL_CHARACTER.test(source.text)) return undefined;
  try {
    return new QuickParser(source, tally, block).roots();
  } catch (error) {
    // A regular expression can run out of stack on a line of megabytes.
    if (error === UNUSUAL || error instanceof RangeError) return undefined;
    throw error;
  }
}
