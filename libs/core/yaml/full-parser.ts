/** Parses all of YAML with the `yaml` library, and words every error about a file that doesn't parse. */
import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import { refusal, type EngineError, type EngineErrorCode } from '../errors.js';
import { LIMITS } from '../limits.js';
import { sameValue } from './equality.js';
import { explained, invisibleLead, oddBreak, TAB_AS_INDENT } from './faults.js';
import {
  blockSlot,
  flowSlot,
  writtenList,
  writtenMap,
  writtenScalar,
  type SlotStart,
  type WrittenValue,
} from './layout.js';
import { isWhite, lineBreakAt, lineStart, nextLine, skipSpaces, skipTrivia } from './lines.js';
import { withoutLine } from './masked-text.js';
import {
  entry,
  scalar,
  slotsOf,
  type Entry,
  type Node,
  type Properties,
  type ScalarStyle,
  type SourceText,
} from './node.js';
import { lineAt, lineOf } from './origin.js';
import { plainScalar } from './scalar-types.js';
import type { Tally } from './tally.js';

// Loading the library takes longer than a whole merge, and most files never need it.
let library: typeof Yaml | undefined;
const yaml = (): typeof Yaml => (library ??= createRequire(import.meta.url)('yaml') as typeof Yaml);

type Parsed = Yaml.ParsedNode | null;
type Collection = Yaml.YAMLMap.Parsed | Yaml.YAMLSeq.Parsed;

const STYLES: Record<string, ScalarStyle> = {
  QUOTE_SINGLE: 'single',
  QUOTE_DOUBLE: 'double',
  BLOCK_LITERAL: 'literal',
  BLOCK_FOLDED: 'folded',
};
const CORE_TAG = 'tag:yaml.org,2002:';
const TYPED_TAGS = ['int', 'float', 'bool', 'null'].map((name) => CORE_TAG + name);

interface Anchored {
  readonly node: Node;
  readonly size: number;
  readonly height: number;
}

class Converter {
  private anchors = new Map<string, Anchored>();
  private values = 0;
  private aliased = 0;
  private depth = 0;
  private deepest = 0;
  /** The start of the line of the last flow slot, so that one long line isn't scanned per slot. */
  private line = { start: 0, end: 0 };
  private readonly text: string;

  constructor(
    private readonly source: SourceText,
    private readonly tally: Tally,
  ) {
    this.text = source.text;
  }

  fault(at: number, reason: string, code: EngineErrorCode = 'INVALID_YAML'): EngineError {
    const line = lineAt(this.source, Math.min(at, this.text.length - 1));
    const message = withoutLine(reason, this.text, line);
    return refusal(code, [{ severity: 'error', file: this.tally.file, line, message }]);
  }

  noteMisleading(at: number, reason: string): void {
    this.tally.misleading ??= this.fault(at, reason).results[0];
  }

  syntaxFault(at: number, reason: string): EngineError {
    if (this.tally.misleading) return refusal('INVALID_YAML', [this.tally.misleading]);
    const cause = explained(this.text, { at, reason });
    return this.fault(cause.at, cause.reason);
  }

  tooDeep(at: number): EngineError {
    return this.fault(
      at,
      `nesting is deeper than the limit of ${LIMITS.nesting}`,
      'LIMIT_EXCEEDED',
    );
  }

  root(parsed: Yaml.ParsedNode): WrittenValue {
    this.anchors = new Map();
    return this.value(parsed, parsed.range[0], lineStart(this.text, this.firstKey(parsed)), 0);
  }

  private firstKey(parsed: Yaml.ParsedNode): number {
    const key = yaml().isMap(parsed) && !parsed.flow ? parsed.items[0]?.key : undefined;
    return Math.min(parsed.range[0], key?.range[0] ?? Infinity);
  }

  /** `after` is where an empty value stands, and `blockStart` where a block collection's lead does. */
  private value(parsed: Parsed, after: number, blockStart: number, column: number): WrittenValue {
    if (parsed && yaml().isAlias(parsed)) return this.alias(parsed);
    const [valuesBefore, deepestBefore] = [this.values++, this.deepest];
    this.deepest = this.depth;
    const value =
      !parsed || yaml().isScalar(parsed)
        ? this.scalar(parsed, after, column)
        : this.collection(parsed, blockStart);
    if (value.node.kind === 'scalar')
      this.values += Math.floor(value.node.text.length / LIMITS.charactersAValue);
    if (parsed?.anchor) {
      const [size, height] = [this.values - valuesBefore, this.deepest - this.depth];
      this.anchors.set(parsed.anchor, { node: value.node, size, height });
    }
    this.deepest = Math.max(this.deepest, deepestBefore);
    return value;
  }

  private alias({ source: name, range: [start, end] }: Yaml.Alias.Parsed): WrittenValue {
    const target = this.anchors.get(name);
    if (!target) throw this.fault(start, `the alias *${name} has no complete anchor before it`);
    this.values += target.size;
    this.aliased += target.size;
    this.deepest = Math.max(this.deepest, this.depth + target.height);
    if (this.deepest > LIMITS.nesting) throw this.tooDeep(start);
    if (this.aliased > LIMITS.aliasedValues) {
      const reason = `aliases expand to more than the limit of ${LIMITS.aliasedValues} values`;
      throw this.fault(start, reason, 'LIMIT_EXCEEDED');
    }
    this.tally.add(target.size);
    return { node: target.node, start, end, shape: 'inline' };
  }

  private scalar(parsed: Yaml.Scalar.Parsed | null, after: number, column: number): WrittenValue {
    const text = parsed?.source ?? '';
    const style = STYLES[parsed?.type ?? ''] ?? 'plain';
    const [start, end] =
      parsed && (text !== '' || style !== 'plain') ? parsed.range : [after, after];
    const value =
      style === 'literal' || style === 'folded'
        ? this.blockScalar(text, style, start, end, column)
        : writtenScalar(this.source, text, style, start, end);
    // The tag stays with the slot, so the text alone no longer says what the value is.
    if (!parsed?.tag?.startsWith(CORE_TAG) && parsed?.tag !== '!') return value;
    const isTyped = TYPED_TAGS.includes(parsed.tag);
    return { ...value, node: isTyped ? plainScalar(text) : scalar(text, style) };
  }

  private blockScalar(
    content: string,
    style: ScalarStyle,
    start: number,
    limit: number,
    parentColumn: number,
  ): WrittenValue {
    const { text } = this;
    const body = nextLine(text, start);
    const header = /^[|>][-+\d]*/.exec(text.slice(start, body))?.[0] ?? '';
    const stated = /\d/.exec(header)?.[0];
    const found = /^( *)[^ \r\n]/m.exec(text.slice(body, limit))?.[1]?.length;
    const column = stated ? parentColumn + Number(stated) : (found ?? Infinity);
    let end = Math.max(body, lineStart(text, limit));
    while (end > body && !header.includes('+')) {
      const line = lineStart(text, end - 1);
      const lineBreak = lineBreakAt(text, line);
      if (skipSpaces(text, line) !== lineBreak || lineBreak - line > column) break;
      end = line;
    }
    const firstColumn = Number.isFinite(column) ? column : parentColumn + 2;
    return writtenScalar(this.source, content, style, start, end, firstColumn);
  }

  private collection(parsed: Collection, blockStart: number): WrittenValue {
    if (++this.depth > LIMITS.nesting) throw this.tooDeep(parsed.range[0]);
    this.deepest = Math.max(this.deepest, this.depth);
    const [start, end] = parsed.range;
    const value = yaml().isSeq(parsed)
      ? writtenList(
          this.source,
          this.slots(parsed, blockStart),
          parsed.flow ? { start, end } : undefined,
        )
      : this.map(parsed, blockStart);
    this.depth--;
    return value;
  }

  private map(parsed: Yaml.YAMLMap.Parsed, blockStart: number): WrittenValue {
    const [start, end] = parsed.range;
    const entries = this.slots(parsed, blockStart);
    if (this.isBarePair(parsed)) {
      const pair = entries.map(({ key, value }) => entry(key, value));
      const node: Node = { kind: 'map', entries: pair, flow: true, origin: undefined };
      return { node, start, end: entries[0]?.origin?.valueEnd ?? end, shape: 'inline' };
    }
    const seen = new Map<string, Entry>();
    for (const each of entries) {
      const earlier = seen.get(each.key);
      if (!earlier) seen.set(each.key, each);
      else if (!sameValue(earlier.value, each.value)) {
        const reason = `the key ${JSON.stringify(each.key)} is repeated (first on line ${lineOf(earlier, undefined)}) with another value`;
        throw this.fault(each.origin?.keyStart ?? start, reason);
      }
    }
    this.tally.repeatedKeys += entries.length - seen.size;
    const flow = parsed.flow ? { start, end } : undefined;
    return writtenMap(this.source, entries, flow, this.mergeKey(seen.get('<<')), [
      ...seen.values(),
    ]);
  }

  /** `[a: b]` holds a map with no braces. */
  private isBarePair(parsed: Collection): boolean {
    return parsed.flow === true && yaml().isMap(parsed) && this.text[parsed.range[0]] !== '{';
  }

  private mergeKey(candidate: Entry | undefined): Entry | undefined {
    if (!candidate?.origin || this.text[candidate.origin.keyStart] !== '<') return undefined;
    const { value } = candidate;
    const maps = value.kind === 'list' ? slotsOf(value).map((slot) => slot.value) : [value];
    if (maps.every((map) => map.kind === 'map')) return candidate;
    throw this.fault(candidate.origin.keyStart, 'a merge key (<<) takes a map or a list of maps');
  }

  private slots(parsed: Collection, blockStart: number): Entry[] {
    const { text } = this;
    const inFlow = parsed.flow === true;
    const slots: Entry[] = [];
    let start = inFlow ? parsed.range[0] + Number(!this.isBarePair(parsed)) : blockStart;
    for (const [index, each] of parsed.items.entries()) {
      this.tally.add(1);
      let keyStart = skipTrivia(text, start);
      if (inFlow && text[keyStart] === ',') keyStart = skipTrivia(text, keyStart + 1);
      if (keyStart >= this.line.end || keyStart < this.line.start) {
        this.line = { start: lineStart(text, keyStart), end: nextLine(text, keyStart) };
      }
      const line = this.line.start;
      const isPair = yaml().isPair(each);
      const held = isPair ? each.value : each;
      const [key, markEnd] = isPair
        ? this.key(each.key, keyStart)
        : ['', keyStart + Number(!inFlow)];
      const [properties, propertiesEnd] = this.properties(held, markEnd);
      const slot: SlotStart = { key, start, keyStart, markEnd, propertiesEnd, properties };

      const next = skipTrivia(text, propertiesEnd);
      const nestedStart = inFlow ? next : Math.min(next, nextLine(text, propertiesEnd));
      const value = this.value(held, propertiesEnd, nestedStart, keyStart - line);
      const made = inFlow
        ? flowSlot(this.source, slot, value, line, index === parsed.items.length - 1)
        : blockSlot(this.source, slot, value, line);
      slots.push(made);
      start = made.origin?.end ?? start;
    }
    return slots;
  }

  private key(parsed: Parsed, keyStart: number): [key: string, markEnd: number] {
    const isSimple = !parsed || yaml().isScalar(parsed) || yaml().isAlias(parsed);
    const key = isSimple ? this.value(parsed, keyStart, keyStart, 0) : undefined;
    if (key?.node.kind !== 'scalar')
      throw this.syntaxFault(keyStart, 'a key must be text, not a map or a list');
    const lead = invisibleLead(this.text.charAt(keyStart));
    if (lead) this.noteMisleading(keyStart, lead);
    const isExplicit = this.text[keyStart] === '?' && key.end === keyStart;
    const end = isExplicit ? keyStart + 1 : key.end;
    const colon = skipTrivia(this.text, end);
    return [key.node.text, this.text[colon] === ':' ? colon + 1 : end];
  }

  private properties(parsed: Parsed, markEnd: number): [Properties | undefined, number] {
    if (parsed && yaml().isAlias(parsed)) {
      return [{ anchor: undefined, alias: parsed.source, tag: undefined }, markEnd];
    }
    const count = Number(Boolean(parsed?.anchor)) + Number(Boolean(parsed?.tag));
    let [end, tag]: [number, string | undefined] = [markEnd, undefined];
    for (let read = 0; read < count; read++) {
      const start = skipTrivia(this.text, end);
      const isVerbatim = this.text.startsWith('!<', start);
      const ends = (at: number): boolean =>
        isWhite(this.text.charCodeAt(at)) || (!isVerbatim && ',[]{}'.includes(this.text[at] ?? ''));
      for (end = start + 1; end < this.text.length && !ends(end);) end++;
      if (this.text[start] === '!') tag = this.text.slice(start, end);
    }
    return [count === 0 ? undefined : { anchor: parsed?.anchor, alias: undefined, tag }, end];
  }
}

/** Lexing alone is quick and keeps nothing, so a file that would fill the heap is refused early. */
function checkTokenCount(text: string, converter: Converter): void {
  // No character makes more than two tokens.
  if (text.length * 2 < LIMITS.fileTokens) return;
  const lexemes = new (yaml().Lexer)().lex(text);
  for (let count = 0; !lexemes.next().done; count++) {
    if (count < LIMITS.fileTokens) continue;
    const reason = `the file holds more than the limit of ${LIMITS.fileTokens} tokens`;
    throw converter.fault(0, reason, 'LIMIT_EXCEEDED');
  }
}

/** The library builds its tree by recursion, and running out of stack there can end the process. */
function* tokensOf(text: string, converter: Converter): Generator<Yaml.CST.Token> {
  const parser = new (yaml().Parser)();
  const hasOddBreaks = oddBreak(text) !== undefined;
  for (const lexeme of new (yaml().Lexer)().lex(text)) {
    const odd = hasOddBreaks && !/^["']/.test(lexeme) && oddBreak(lexeme);
    if (odd) converter.noteMisleading(parser.offset + odd.at, odd.reason);
    for (const token of parser.next(lexeme)) {
      yield token;
      // Only the first fault is told, and a file may hold millions.
      if (token.type === 'error') return;
    }
    // The document and the scalar being read are on that stack too.
    if (parser.stack.length > LIMITS.nesting + 2) throw converter.tooDeep(parser.offset);
  }
  yield* parser.end();
}

/** The root of each document that isn't empty. */
export function parseFully(source: SourceText, tally: Tally): WrittenValue[] {
  const converter = new Converter(source, tally);
  checkTokenCount(source.text, converter);
  const options = { schema: 'failsafe', uniqueKeys: false, merge: false, resolveKnownTags: false };
  const tokens = tokensOf(source.text, converter);
  const roots: WrittenValue[] = [];
  // Without a forced document, the faults of a file that has none would go untold.
  for (const { errors, contents } of new (yaml().Composer)(options).compose(tokens, true)) {
    const [error] = errors;
    if (error?.code === 'TAB_AS_INDENT') throw converter.fault(error.pos[0], TAB_AS_INDENT);
    if (error) throw converter.syntaxFault(error.pos[0], error.message);
    const root = contents && converter.root(contents);
    if (root && !(root.node.kind === 'scalar' && root.node.value === null)) roots.push(root);
  }
  return roots;
}
