/** The one way from text to nodes. */
import { refusal, unlessRefused } from '../errors.js';
import { BlockTable, SMALLEST_SPLIT_FILE, type Block } from './blocks.js';
import type { ParsedYaml, YamlDocument } from './document.js';
import { parseFully } from './full-parser.js';
import type { WrittenValue } from './layout.js';
import { lineStart, skipTrivia } from './lines.js';
import type { SourceText } from './node.js';
import { parseQuickly, UNUSUAL_CHARACTER } from './quick-parser.js';
import { UNUSUAL } from './quick-scalars.js';
import { Tally } from './tally.js';
import { decodeText, NOT_TEXT, type DecodedText, type TextForm } from './text.js';

const MARKER = /^(?:---|\.\.\.)(?=[ \t\r\n])[^\n]*\n?|^%/gm;

/** Splits the text between two roots: the first's foot, the markers, and the second's head. */
function splitGap(gap: string): [below: string, separator: string, above: string] {
  if (gap === '' || gap === '---\n') return ['', gap, ''];
  const markers = [...gap.matchAll(MARKER)];
  const [first, last] = [markers[0], markers.at(-1)];
  if (!first || !last) return [gap, '', ''];
  const end = last.index + last[0].length;
  return [gap.slice(0, first.index), gap.slice(first.index, end), gap.slice(end)];
}

function assemble(
  source: SourceText,
  roots: readonly WrittenValue[],
  form: TextForm,
  { values, repeatedKeys, misleading }: Tally,
): ParsedYaml {
  const { text } = source;
  const [opening, firstSeparator, firstAbove] = splitGap(text.slice(0, roots[0]?.start));
  const preamble = firstSeparator === '' && roots.length > 0 ? '' : opening + firstSeparator;
  let [separator, above] = ['', firstSeparator === '' ? opening : firstAbove];
  const documents = roots.map(({ node, end }, index): YamlDocument => {
    const gap = splitGap(text.slice(end, roots[index + 1]?.start));
    const frame = { source, block: source.blocks?.[index], separator, above, below: gap[0] };
    [, separator, above] = gap;
    return { root: node, frame };
  });
  const trailer = roots.length > 0 ? separator + above : firstAbove;
  return { form, preamble, documents, trailer, values, repeatedKeys, misleading };
}

/** Throws `INVALID_YAML` or `LIMIT_EXCEEDED`, naming `file` and the line. */
export function parseYaml(content: string | Uint8Array, file: string): ParsedYaml {
  const parsed = parseWhole(decoded(content, file), file);
  if (parsed.misleading) throw refusal('INVALID_YAML', [parsed.misleading]);
  return parsed;
}

/**
 * Reads a package's file, whose blocks it shares with other files. It notes a misleading character
 * and goes on, since a published revision that holds one can't be rewritten.
 */
export function parseLeniently(content: string | Uint8Array, file: string): ParsedYaml {
  const text = decoded(content, file);
  const isSplit = text.text.length >= SMALLEST_SPLIT_FILE && /\.ya?ml$/.test(file);
  return (isSplit && parseInBlocks(text, file)) || parseWhole(text, file);
}

/** Does as `parseLeniently` does, and shares nothing. */
export function parseUnshared(content: Uint8Array, file: string): ParsedYaml {
  return parseWhole(decoded(content, file), file);
}

function decoded(content: string | Uint8Array, file: string): DecodedText {
  const text = decodeText(typeof content === 'string' ? Buffer.from(content) : content);
  if (text) return text;
  throw refusal('INVALID_YAML', [
    { severity: 'error', file, line: badLine(content), message: NOT_TEXT },
  ]);
}

function parseWhole({ text, form }: DecodedText, file: string): ParsedYaml {
  const source = { text };
  let tally = new Tally(file);
  const roots = parseQuickly(source, tally) ?? parseFully(source, (tally = new Tally(file)));
  return assemble(source, roots, form, tally);
}

const DOCUMENTS = new BlockTable();
const SEPARATOR_LINE = /---(?: +#.*| *)\r?\n/y;

/** Throws `UNUSUAL` unless the text is one block map, with nothing in it that bears on its file. */
function parseDocument(block: Block, fileTally: Tally): WrittenValue {
  let tally = new Tally(fileTally.file);
  let roots = parseQuickly(block, tally, block);
  if (!roots && !/^(\.\.\.|%)/m.test(block.text)) {
    block.blocks.length = 0;
    roots = unlessRefused(() => parseFully(block, (tally = new Tally(tally.file))));
  }
  const root = roots?.length === 1 ? roots[0] : undefined;
  const isPlain = root?.shape === 'block collection' && root.start === 0 && !tally.misleading;
  if (!isPlain || root.node.kind !== 'map' || root.node.origin?.linked) throw UNUSUAL;
  fileTally.add(tally.values);
  return root;
}

/** Each document is a block. Where one can't be, the whole parse reads the file and reports its faults. */
function parseInBlocks({ text, form }: DecodedText, file: string): ParsedYaml | undefined {
  const source = { text, blocks: [] };
  const tally = new Tally(file);
  const parse = (block: Block): WrittenValue => parseDocument(block, tally);
  const roots: WrittenValue[] = [];
  try {
    for (let gap = 0, at = skipTrivia(text, 0); ; at = skipTrivia(text, at)) {
      const start = at < text.length ? lineStart(text, at) : text.length;
      SEPARATOR_LINE.lastIndex = start;
      if (SEPARATOR_LINE.test(text)) {
        at = SEPARATOR_LINE.lastIndex;
        continue;
      }
      if (UNUSUAL_CHARACTER.test(text.slice(gap, start))) return undefined;
      if (start === text.length) return assemble(source, roots, form, tally);
      if (roots.length > 0 && start === gap) return undefined;
      gap = at = text.indexOf('\n---', start) + 1 || text.length;
      roots.push(DOCUMENTS.place(source, [start, gap], tally, parse));
    }
  } catch (error) {
    if (error === UNUSUAL) return undefined;
    throw error;
  }
}

function badLine(content: string | Uint8Array): number {
  const lines = Buffer.from(content).toString().split('\n');
  return lines.findIndex((line) => line.includes('\0') || line.includes('\uFFFD')) + 1 || 1;
}
