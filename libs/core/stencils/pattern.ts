/** Files with blanks in them. A site fits the pattern if only the blanks tell it apart. */
import type { FileTree, PackageFile } from '../package/files.js';

/** A blank may stand in many places, and has one value in all of them. */
export interface Gap {
  readonly blank: number;
  /** The bytes from here to the next gap. */
  readonly after: Buffer;
}

export interface FilePattern {
  readonly head: Buffer;
  readonly gaps: readonly Gap[];
  readonly executable: boolean;
}

export type TreePattern = ReadonlyMap<string, FilePattern>;

export interface Span {
  readonly blank: number;
  readonly start: number;
  readonly end: number;
}

export function bufferOf({ bytes }: PackageFile): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** The spans are in order, and count the characters of the file's text in that encoding. */
export function patternOf(
  file: PackageFile,
  spans: readonly Span[],
  encoding: 'utf8' | 'latin1',
): FilePattern {
  const { executable } = file;
  if (spans.length === 0) return { head: bufferOf(file), gaps: [], executable };
  const text = bufferOf(file).toString(encoding);
  const cut = (start: number, end?: number): Buffer =>
    Buffer.from(text.slice(start, end), encoding);
  const gaps = spans.map(({ blank, end }, at) => ({
    blank,
    after: cut(end, spans[at + 1]?.start),
  }));
  return { head: cut(0, spans[0]?.start), gaps, executable };
}

export function filledFile(
  { head, gaps, executable }: FilePattern,
  values: readonly string[],
): PackageFile {
  const parts = gaps.flatMap(({ blank, after }) => [Buffer.from(values[blank] ?? ''), after]);
  return { bytes: Buffer.concat([head, ...parts]), executable };
}

/** Says for each blank how long a value may be, given the text that starts with it. */
export type Extents = readonly RegExp[];

const LONGEST_VALUE = 64;

function readGaps(
  file: PackageFile,
  { head, gaps }: FilePattern,
  extents: Extents,
  values: string[],
): boolean {
  const bytes = bufferOf(file);
  let at = 0;
  const skips = (part: Buffer): boolean => {
    const start = at;
    at += part.length;
    return at <= bytes.length && part.compare(bytes, start, at) === 0;
  };
  if (!skips(head)) return false;
  for (const { blank, after } of gaps) {
    const value = extents[blank]?.exec(bytes.toString('latin1', at, at + LONGEST_VALUE))?.[0];
    if (value === undefined || value !== (values[blank] ??= value)) return false;
    at += value.length;
    if (!skips(after)) return false;
  }
  return at === bytes.length;
}

/** Gives the value of each blank, or nothing where the files don't fit. */
export function valuesIn(
  files: FileTree,
  pattern: TreePattern,
  extents: Extents,
): string[] | undefined {
  if (files.size !== pattern.size) return undefined;
  const values: string[] = [];
  for (const [path, own] of pattern) {
    const file = files.get(path);
    if (file?.executable !== own.executable) return undefined;
    const isSame = own.gaps.length === 0 && isSameMemory(file.bytes, own.head);
    if (!isSame && !readGaps(file, own, extents, values)) return undefined;
  }
  return values;
}

function isSameMemory(a: Uint8Array, b: Uint8Array): boolean {
  return a.buffer === b.buffer && a.byteOffset === b.byteOffset && a.length === b.length;
}
