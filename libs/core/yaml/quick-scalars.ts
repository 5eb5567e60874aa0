/** The scalars that the quick parser reads. Its texts hold no tab and no lone carriage return. */
import { writtenScalar, type WrittenValue } from './layout.js';
import { HASH, isBreak, lineBreakAt, nextLine, skipSpaces } from './lines.js';
import type { SourceText } from './node.js';

/** The quick parser throws this to hand the file to the full parser. */
export const UNUSUAL = new Error('not for the quick parser');

const PLAIN_START = /[^-?:,[\]{}#&*!|>'"%@`]|[-:]\S/y;
// Words with no `: ` and no ` #` in them, up to where the line or its comment ends.
const PLAIN_LINE = /(?:[^ :\r\n]+|:(?![ \r\n])| +(?![ #\r\n]))+/y;

function plainLineEnd(text: string, start: number): number {
  PLAIN_LINE.lastIndex = start;
  if (!PLAIN_LINE.test(text) || text[PLAIN_LINE.lastIndex] === ':') throw UNUSUAL;
  return PLAIN_LINE.lastIndex;
}

/** Line breaks in a plain or quoted scalar: one reads as a space, and each further one as itself. */
function fold(text: string): string {
  const lines = text.split(/\r?\n/);
  let [folded, breaks] = [lines[0]?.replace(/(?<! ) +$/, '') ?? '', 0];
  for (const [index, line] of lines.slice(1).entries()) {
    const isLast = index === lines.length - 2;
    const content = line.replace(isLast ? /^ +/ : /^ +|(?<! ) +$/g, '');
    if (content === '' && !isLast) breaks++;
    else [folded, breaks] = [folded + ('\n'.repeat(breaks) || ' ') + content, 0];
  }
  return folded;
}

export function quickPlain(source: SourceText, start: number, column: number): WrittenValue {
  const { text } = source;
  PLAIN_START.lastIndex = start;
  if (!PLAIN_START.test(text)) throw UNUSUAL;
  const firstEnd = plainLineEnd(text, start);
  let end = firstEnd;
  for (let at = skipSpaces(text, end); isBreak(text.charCodeAt(at));) {
    const line = nextLine(text, at);
    at = skipSpaces(text, line);
    if (isBreak(text.charCodeAt(at))) continue;
    if (at - line <= column || text.charCodeAt(at) === HASH) break;
    end = plainLineEnd(text, at);
    at = skipSpaces(text, end);
  }
  const content = text.slice(start, end);
  return writtenScalar(source, end === firstEnd ? content : fold(content), 'plain', start, end);
}

const SINGLE_QUOTED = /'[^']*(?:''[^']*)*'/y;
const DOUBLE_QUOTED = /"[^"\\]*(?:\\["\\/bfnrt][^"\\]*)*"/y;

export function quickQuoted(source: SourceText, start: number, column: number): WrittenValue {
  const { text } = source;
  const isSingle = text[start] === "'";
  const pattern = isSingle ? SINGLE_QUOTED : DOUBLE_QUOTED;
  pattern.lastIndex = start;
  if (!pattern.test(text)) throw UNUSUAL;
  const end = pattern.lastIndex;
  let content = text.slice(start + 1, end - 1);
  if (content.includes('\n')) {
    for (const [, indent = ''] of `${content}'`.matchAll(/\n( *)[^ \r\n]/g)) {
      if (indent.length <= column) throw UNUSUAL;
    }
    if (column === Infinity) throw UNUSUAL;
    content = fold(content);
  }
  if (isSingle) content = content.replaceAll("''", "'");
  else if (content.includes('\\')) {
    content = JSON.parse(`"${content.replaceAll('\n', '\\n')}"`) as string;
  }
  return writtenScalar(source, content, isSingle ? 'single' : 'double', start, end);
}

const BLOCK_HEADER = /[|>](-?)(?: +#.*| *)\r?\n/y;

export function quickBlockScalar(
  source: SourceText,
  start: number,
  parentColumn: number,
): WrittenValue {
  const { text } = source;
  BLOCK_HEADER.lastIndex = start;
  const header = BLOCK_HEADER.exec(text);
  const body = BLOCK_HEADER.lastIndex;
  const column = skipSpaces(text, body) - body;
  if (!header || column <= parentColumn || isBreak(text.charCodeAt(body + column))) throw UNUSUAL;

  const lines: string[] = [];
  let [end, kept] = [body, 0];
  for (let line = body; line < text.length; line = nextLine(text, line)) {
    const first = skipSpaces(text, line);
    const isBlank = isBreak(text.charCodeAt(first));
    if (isBlank && first - line > column) throw UNUSUAL;
    if (!isBlank && first - line < column) break;
    lines.push(isBlank ? '' : text.slice(line + column, lineBreakAt(text, first)));
    if (!isBlank) [end, kept] = [nextLine(text, first), lines.length];
  }
  let content = lines.slice(0, kept).join('\n');
  const isFolded = text[start] === '>';
  if (isFolded) {
    if (content.includes('\n ')) throw UNUSUAL;
    content = content.replace(/\n+/g, (breaks) => breaks.slice(1) || ' ');
  }
  if (header[1] === '') content += '\n';
  return writtenScalar(source, content, isFolded ? 'folded' : 'literal', start, end, column);
}
