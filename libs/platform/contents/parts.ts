/**
 * A large content is cut into parts, which other contents may share. Where it is cut follows only
 * from the text nearby, so an edit leaves the other parts as they were. Any cut gives the same
 * bytes back: these rules decide only how much is shared, and may change.
 */
import { crc32 } from 'node:zlib';
import { LRUCache } from 'lru-cache';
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

/** A line may start a top-level key or item, an item's key, or an indented item's key. */
const RANK = { unindented: 0, indented: 1, twiceIndented: 2, other: 3 };
const [NEWLINE, SPACE] = [0x0a, 0x20];
const NEW_DOCUMENT = Buffer.from('\n---');

/** A span is a stretch without its bytes. */
interface Span {
  readonly length: number;
  readonly hash?: string;
}

/** The sites of a fleet share most of a file's large documents, so each is cut once. */
const spansByDocument = new LRUCache<string, readonly Span[]>({
  maxSize: 20_000,
  sizeCalculation: (spans) => spans.length,
});

/** It takes a content's sections in order, and joins the small ones. */
class Cutter {
  readonly spans: Span[] = [];
  private last = 0;

  constructor(private readonly bytes: Buffer) {}

  cutAt(offset: number): void {
    const length = offset - this.last;
    if (length >= PART_BYTES)
      this.add({ length, hash: sha256(this.bytes.subarray(this.last, offset)) });
    else if (length > 0) this.add({ length });
  }

  add(span: Span): void {
    this.spans.push(span);
    this.last += span.length;
  }

  take(from: number, to: number, cutWithin: () => void): void {
    if (to - from > SECTION_BYTES) {
      this.cutAt(from);
      cutWithin();
      this.cutAt(to);
    } else if (to - this.last >= JOINED_BYTES.least && this.isCutAfter(from, to)) this.cutAt(to);
  }

  /** The chance grows with the section's size. A line repeats often, so the text before it counts too. */
  private isCutAfter(from: number, to: number): boolean {
    const start = Math.max(0, Math.min(from, to - 256));
    const text = new Uint8Array(this.bytes.buffer, this.bytes.byteOffset + start, to - start);
    return crc32(text) % JOINED_BYTES.more < to - from;
  }
}

function rankAt(bytes: Uint8Array, at: number): number {
  if (bytes[at] === NEWLINE) return RANK.other;
  if (bytes[at] !== SPACE) return RANK.unindented;
  if (bytes[at + 2] !== SPACE) return RANK.indented;
  return bytes[at + 4] === SPACE ? RANK.other : RANK.twiceIndented;
}

function cutDocument(bytes: Buffer): Span[] {
  const starts = [0];
  for (let at = 0; at < bytes.length; starts.push(at))
    at = bytes.indexOf(NEWLINE, at) + 1 || bytes.length;
  const ranks = starts.map((at) => rankAt(bytes, at));
  const cutter = new Cutter(bytes);
  const cutLines = (first: number, end: number, rank: number): void => {
    for (let line = first; line < end;) {
      const start = line++;
      while (line < end && (ranks[line] ?? 0) > rank) line++;
      cutter.take(starts[start] ?? 0, starts[line] ?? 0, () => {
        if (rank < RANK.other) cutLines(start, line, rank + 1);
      });
    }
  };
  cutLines(0, starts.length - 1, RANK.unindented);
  cutter.cutAt(bytes.length);
  return cutter.spans;
}

function cutFile(bytes: Buffer): Span[] {
  const cutter = new Cutter(bytes);
  for (let end = 0; end < bytes.length;) {
    const start = end;
    end = bytes.indexOf(NEW_DOCUMENT, start) + 1 || bytes.length;
    cutter.take(start, end, () => {
      const document = bytes.subarray(start, end);
      const hash = sha256(document);
      const spans = spansByDocument.get(hash) ?? cutDocument(document);
      spansByDocument.set(hash, spans);
      for (const span of spans) cutter.add(span);
    });
  }
  cutter.cutAt(bytes.length);
  return cutter.spans;
}

function bufferOf({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer as ArrayBuffer, byteOffset, length);
}

export function stretchesOf(content: Uint8Array): Stretch[] {
  const spans = content.length < LARGE_BYTES ? [] : cutFile(bufferOf(content));
  if (spans.length < 2) return [{ bytes: content }];
  let end = 0;
  return spans.map(({ length, hash }) => ({ bytes: content.subarray(end, (end += length)), hash }));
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
