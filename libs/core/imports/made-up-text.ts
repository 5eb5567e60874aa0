/** Which stretches of a text a chart makes up, and what stood in their place before. */

/** A piece is a stretch in which two renders of one text differ. */
export interface Piece {
  readonly start: number;
  readonly value: string;
}

/** A PEM block counts as one line, since its length varies. */
const LINES =
  /-----BEGIN [A-Z\d ]+-----[^-]*-----END [A-Z\d ]+-----|\n|(?:(?!-----BEGIN )[^\n])+|./g;
/** A bcrypt hash and a UUID count as one word each, though they hold signs. */
const WORDS =
  /(?<=\$2a\$\d\d\$)[./A-Za-z\d]{53}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[A-Za-z\d]+|[^A-Za-z\d]/g;
const BASE64 = /^[A-Za-z\d+/]+={0,2}$/;
const PRINTABLE = /^[^\0-\x08\x0e-\x1f\ufffd]+$/; // eslint-disable-line no-control-regex

export function isPem(text: string): boolean {
  return text.startsWith('-----BEGIN ');
}

/** It gives the text that this stands for in base64, if it does. */
export function decoded(text: string): string | undefined {
  if (!BASE64.test(text)) return undefined;
  const plain = Buffer.from(text, 'base64').toString();
  return PRINTABLE.test(plain) && encoded(plain) === text ? plain : undefined;
}

export function encoded(text: string): string {
  return Buffer.from(text).toString('base64');
}

function split(text: string, pattern: RegExp): string[] {
  return text.match(pattern) ?? [];
}

/** A template that walks a map's keys gives the same words in any order. */
export function isShuffled(text: string, other: string): boolean {
  const sorted = (each: string): string => split(each, WORDS).sort().join('\0');
  return text.length === other.length && sorted(text) === sorted(other);
}

const isWord = (token: string): boolean => /[A-Za-z\d]/.test(token);

function differing(own: readonly string[], others: readonly string[], from: number): Piece[] {
  let end = from;
  return own.flatMap((value, at) => {
    end += value.length;
    return value === others[at] ? [] : { start: end - value.length, value };
  });
}

/** It is what lies between the parts that both begin and end with. */
function middle(own: readonly string[], others: readonly string[], from: number): Piece {
  const shorter = Math.min(own.length, others.length);
  let [head, tail] = [0, 0];
  while (head < shorter && own[head] === others[head]) head++;
  while (head + tail < shorter && own.at(-1 - tail) === others.at(-1 - tail)) tail++;
  const start = from + own.slice(0, head).join('').length;
  return { start, value: own.slice(head, own.length - tail).join('') };
}

/** Two random values may have the same signs in them, which then look like fixed text between words. */
function joined(line: Piece, pieces: readonly Piece[], isRagged: boolean): Piece[] {
  const inner = isRagged ? /^[^A-Za-z\d](?:[A-Za-z\d]?[^A-Za-z\d])*$/ : /^[+/]+$/;
  const between = (start: number, end: number): string =>
    line.value.slice(start - line.start, end - line.start);
  const all: Piece[] = [];
  for (const piece of pieces) {
    const last = all.at(-1);
    if (last && inner.test(between(last.start + last.value.length, piece.start))) {
      const value = between(last.start, piece.start + piece.value.length);
      all.splice(-1, 1, { start: last.start, value });
    } else all.push(piece);
  }
  return all;
}

function piecesInLine(line: Piece, other: string): Piece[] {
  if (isPem(line.value)) return [line];
  const [own, others] = [split(line.value, WORDS), split(other, WORDS)];
  const isAligned =
    own.length === others.length &&
    own.every((token, at) => token === others[at] || (isWord(token) && isWord(others[at] ?? '')));
  if (!isAligned) return [middle(own, others, line.start)];
  // Values of a fixed length end at the same places, so other lengths show signs within a value.
  const isRagged = own.some((token, at) => token.length !== others[at]?.length);
  return joined(line, differing(own, others, line.start), isRagged);
}

export function piecesOf(text: string, other: string): Piece[] {
  const [own, others] = [split(text, LINES), split(other, LINES)];
  const pieces =
    own.length === others.length
      ? linePieces(own, others)
      : [middle(split(text, WORDS), split(other, WORDS), 0)];
  // Two random values may share a dash, a padding or a character by chance.
  const rest = substituted(text, pieces, () => '').replace(/[^A-Za-z\d]/g, '');
  const isWhole = rest.length < 3 && !text.trim().includes('\n');
  return isWhole ? [{ start: 0, value: text }] : pieces.filter(({ value }) => value !== '');
}

function linePieces(own: readonly string[], others: readonly string[]): Piece[] {
  let end = 0;
  return own.flatMap((value, at) => {
    end += value.length;
    const other = others[at] ?? '';
    return value === other ? [] : piecesInLine({ start: end - value.length, value }, other);
  });
}

export function substituted(
  text: string,
  pieces: readonly Piece[],
  replace: (value: string) => string | undefined,
): string {
  let [result, end] = ['', 0];
  for (const { start, value } of pieces) {
    result += text.slice(end, start) + (replace(value) ?? value);
    end = start + value.length;
  }
  return result + text.slice(end);
}

const escaped = (text: string): string => text.replace(/[^\w ]/g, '\\$&');

/** These patterns find the piece by the text around it, the most exacting first. */
function patternsFor(text: string, pieces: readonly Piece[], index: number): string[] {
  const { start, value } = pieces[index] as Piece;
  if (isPem(value)) return [`${/^-----BEGIN [^-]+-----/.exec(value)?.[0]}[^-]*-----END [^-]+-----`];
  const [last, next] = [pieces[index - 1], pieces[index + 1]];
  const before = text.slice(last ? last.start + last.value.length : 0, start).slice(-200);
  const after = text.slice(start + value.length, next?.start);
  const [line = '', previous = ''] = before.split('\n').reverse();
  const lefts = before.includes('\n')
    ? [escaped(`${previous}\n${line}`), `^${escaped(line)}`]
    : [(before.length === start ? '^' : '') + escaped(line)];
  const nearby = escaped(split(line, WORDS).slice(-3).join(''));
  const rest = after.split('\n')[0] ?? '';
  const rights = rest === '' ? ['$'] : [escaped(rest.slice(0, 200)), escaped(rest.slice(0, 1))];
  const around = (left: string, body: string): string[] =>
    rights.map((right) => `(?<=${left})${body}(?=${right})`);
  const key = line.replace(/ *["']?$/, '').trimStart();
  const sameLength = /^[A-Za-z\d]+$/.test(value)
    ? `[A-Za-z\\d]{${value.length}}`
    : `${value.includes('\n') ? '[^]' : '.'}{${value.length}}`;
  return [
    ...[...lefts, nearby || '^'].flatMap((left) => around(left, sameLength)),
    // The vendor may have changed the quotes around it.
    ...(isWord(key)
      ? [`(?<=(?<!\\w)${escaped(key)} *["']?)(?!["' ])${sameLength}(?=["',;]|$)`]
      : []),
    // The user may have given the value before, in any length.
    ...(line.trim() ? lefts.flatMap((left) => around(left, '.+?')) : []),
  ];
}

function earlierValue(
  text: string,
  pieces: readonly Piece[],
  index: number,
  earlier: string,
): string | undefined {
  const { start, value } = pieces[index] as Piece;
  if (value === text && !isPem(value)) return earlier;
  for (const source of patternsFor(text, pieces, index)) {
    const [own, found] = [text, earlier].map((each) => [
      ...each.matchAll(new RegExp(source, 'gm')),
    ]);
    // Where the surroundings stand several times, the piece keeps its rank among them.
    const rank = own?.findIndex((match) => match.index === start) ?? -1;
    if (rank >= 0 && own?.length === found?.length) return found?.[rank]?.[0];
  }
  return undefined;
}

/** It gives, for each piece of the text, what the earlier text has in its place. */
export function earlierValues(
  text: string,
  pieces: readonly Piece[],
  earlier: string,
): (string | undefined)[] {
  return pieces.map((_, index) => earlierValue(text, pieces, index, earlier));
}

/** These are how far a piece may reach beyond its start and its end, the nearest first. */
const REACHES = [0, 1, 2, 3]
  .flatMap((left, _, all) => all.map((right) => ({ left, right })))
  .sort((a, b) => a.left + a.right - b.left - b.right);

/** A key or a separator beside a value is the vendor's, and must never come from the earlier text. */
function mayBelong(side: string, value: string): boolean {
  if (/^[+/]?$/.test(side)) return true;
  if (/^[A-Za-z\d]+$/.test(value)) return false;
  return /^(?:.|[A-Za-z\d+/]+=?)$/.test(side);
}

/** It gives the piece, and then the same with what stands beside it, short of enclosing quotes. */
function widenings(text: string, pieces: readonly Piece[], index: number): Piece[] {
  const { start, value } = pieces[index] as Piece;
  const [last, next, end] = [pieces[index - 1], pieces[index + 1], start + value.length];
  const [floor, ceiling] = [last ? last.start + last.value.length : 0, next?.start ?? text.length];
  return REACHES.filter(({ left, right }) => {
    if (start - left < floor || end + right > ceiling) return false;
    const sides = [text.slice(start - left, start), text.slice(end, end + right)];
    return (
      sides.every((side) => mayBelong(side, value)) && !sides.every((side) => /["']/.test(side))
    );
  }).map(({ left, right }) => ({
    start: start - left,
    value: text.slice(start - left, end + right),
  }));
}

/** Two random values may begin or end alike by chance. The earlier text then shows their true extent. */
export function fittedTo(earlier: string, text: string, pieces: readonly Piece[]): Piece[] {
  const fitted = [...pieces];
  for (const [index, piece] of pieces.entries()) {
    const fits = (each: Piece): boolean =>
      earlierValue(text, fitted.with(index, each), index, earlier)?.length === each.value.length;
    if (!isPem(piece.value)) fitted[index] = widenings(text, fitted, index).find(fits) ?? piece;
  }
  return fitted;
}
