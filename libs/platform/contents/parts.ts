/**
 * A large content is cut into parts, which other contents may share. Where it is cut follows only
 * from the text nearby, so an edit leaves the other parts as they were. Any cut gives the same
 * bytes back: these rules decide only how much is shared, and may change.
 */
import { crc32 } from 'node:zlib';
import { sha256, type Contents } from './manifest.js';

/** A content is its own bytes, with parts set into them. */
export interface Outline {
  readonly bytes: Uint8Array;
  /** Each record is an offset in `bytes` and the SHA-256 of the part that goes there. */
  readonly parts: Uint8Array | null;
}

/** A stretch is a view of a content. It has a hash if it is worth storing as a part. */
export interface Stretch {
  readonly bytes: Uint8Array;
  readonly hash?: string;
}

export const OFFSET_BYTES = 4;
export const HASH_BYTES = 32;
export const RECORD_BYTES = OFFSET_BYTES + HASH_BYTES;

/** A smaller content is kept whole. */
export const LARGE_BYTES = 16 * 1024;
/** A larger section shares no part with its neighbours, and is cut within. */
const SECTION_BYTES = 8 * 1024;
/** Small sections are joined until they have `least` bytes, and on average `more` beyond that. */
const JOINED_BYTES = { least: 4 * 1024, more: 12 * 1024 };
/** Less than this, such as the metadata beside a dashboard, costs less in the outline than as a row. */
const PART_BYTES = 1024;

/** A line may start a document, a top-level key or item, an item's key, or an indented item's key. */
const RANK = { document: 0, unindented: 1, indented: 2, twiceIndented: 3, other: 4 };
const [NEWLINE, SPACE, DASH] = [0x0a, 0x20, 0x2d];

interface Lines {
  /** It ends with the content's length. */
  readonly starts: readonly number[];
  readonly ranks: readonly number[];
}

function rankAt(bytes: Uint8Array, at: number): number {
  if (bytes[at] === NEWLINE) return RANK.other;
  if (bytes[at] === DASH && bytes[at + 1] === DASH) return RANK.document;
  if (bytes[at] !== SPACE) return RANK.unindented;
  if (bytes[at + 2] !== SPACE) return RANK.indented;
  return bytes[at + 4] === SPACE ? RANK.other : RANK.twiceIndented;
}

function linesOf(bytes: Buffer): Lines {
  const starts = [0];
  for (let end; (end = bytes.indexOf(NEWLINE, starts.at(-1)) + 1) > 0;) starts.push(end);
  if (starts.at(-1) !== bytes.length) starts.push(bytes.length);
  return { starts, ranks: starts.map((at) => rankAt(bytes, at)) };
}

/** It gives the offset at which each stretch ends. */
function cutsOf(bytes: Buffer): number[] {
  const { starts, ranks } = linesOf(bytes);
  const cuts: number[] = [];
  let last = 0;
  const cutAt = (offset: number): void => {
    if (offset > last) cuts.push((last = offset));
  };
  const cutLines = (first: number, end: number, rank: number): void => {
    for (let line = first, next; line < end; line = next) {
      next = line + 1;
      while (next < end && (ranks[next] ?? 0) > rank) next++;
      const [from, to] = [starts[line] ?? 0, starts[next] ?? 0];
      if (to - from > SECTION_BYTES) {
        cutAt(from);
        if (rank < RANK.other) cutLines(line, next, rank + 1);
        cutAt(to);
      } else if (to - last >= JOINED_BYTES.least && isCutAfter(bytes, from, to)) cutAt(to);
    }
  };
  cutLines(0, starts.length - 1, RANK.document);
  cutAt(bytes.length);
  return cuts;
}

/** The chance grows with the section's size. A line repeats often, so the text before it counts too. */
function isCutAfter(bytes: Buffer, from: number, to: number): boolean {
  const start = Math.max(0, Math.min(from, to - 256));
  const text = new Uint8Array(bytes.buffer, bytes.byteOffset + start, to - start);
  return crc32(text) % JOINED_BYTES.more < to - from;
}

function bufferOf({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer as ArrayBuffer, byteOffset, length);
}

export function stretchesOf(content: Uint8Array): Stretch[] {
  const cuts = content.length < LARGE_BYTES ? [] : cutsOf(bufferOf(content));
  if (cuts.length < 2) return [{ bytes: content }];
  return cuts.map((end, index) => {
    const bytes = content.subarray(cuts[index - 1] ?? 0, end);
    return bytes.length < PART_BYTES ? { bytes } : { bytes, hash: sha256(bytes) };
  });
}

/** It names the stretches that are stored as parts, and holds the others itself. */
export function outlineOf(
  stretches: readonly Stretch[],
  isStored: (hash: string) => boolean,
): Outline {
  const own: Uint8Array[] = [];
  const records: Buffer[] = [];
  let offset = 0;
  for (const { bytes, hash } of stretches) {
    if (hash && isStored(hash)) {
      const record = Buffer.allocUnsafe(RECORD_BYTES);
      record.write(hash, record.writeUInt32BE(offset), 'hex');
      records.push(record);
    } else {
      own.push(bytes);
      offset += bytes.length;
    }
  }
  return { bytes: Buffer.concat(own), parts: records.length > 0 ? Buffer.concat(records) : null };
}

export function partsOf({ parts }: Outline): { offset: number; hash: string }[] {
  if (!parts) return [];
  const records = bufferOf(parts);
  return Array.from({ length: Math.floor(records.length / RECORD_BYTES) }, (_, index) => {
    const at = index * RECORD_BYTES;
    const hash = records.toString('hex', at + OFFSET_BYTES, at + RECORD_BYTES);
    return { offset: records.readUInt32BE(at), hash };
  });
}

/** It gives nothing if a part is missing. */
export function assemble(outline: Outline, parts: Contents): Uint8Array | undefined {
  const pieces: Uint8Array[] = [];
  let used = 0;
  for (const { offset, hash } of partsOf(outline)) {
    const part = parts.get(hash);
    if (!part) return undefined;
    pieces.push(outline.bytes.subarray(used, offset), part);
    used = offset;
  }
  pieces.push(outline.bytes.subarray(used));
  // A small Buffer is a view of a shared pool, all of which would be kept, and copied to threads.
  const whole = new Uint8Array(pieces.reduce((size, { length }) => size + length, 0));
  let end = 0;
  for (const piece of pieces) {
    whole.set(piece, end);
    end += piece.length;
  }
  return whole;
}
