/** This is how contents travel to and from the rows of blobs, uploads and parts. */
import { LRUCache } from 'lru-cache';
import type { Contents } from '#platform/contents/manifest.js';
import { assemble, partsOf, type Outline } from '#platform/contents/parts.js';
import type { Session } from '#platform/database/session.js';
import { sql, type Sql } from '#platform/database/sql.js';
import type { Db } from '../db.js';
import type { BlobEntity, BlobPartEntity } from './entities.js';

type ContentCache = LRUCache<string, Uint8Array>;

export function contentCache(mebibytes: number): ContentCache {
  return new LRUCache({
    maxSize: mebibytes * 2 ** 20,
    sizeCalculation: (bytes) => bytes.length + 256,
  });
}

export async function throughCache(
  cache: ContentCache,
  hashes: Iterable<string>,
  read: (missing: string[]) => Promise<Contents>,
): Promise<Contents> {
  const contents = new Map<string, Uint8Array>();
  const missing: string[] = [];
  for (const hash of new Set(hashes)) {
    const cached = cache.get(hash);
    if (cached) contents.set(hash, cached);
    else missing.push(hash);
  }
  for (const [hash, bytes] of missing.length > 0 ? await read(missing) : []) {
    cache.set(hash, bytes);
    contents.set(hash, bytes);
  }
  return contents;
}

/**
 * It selects `hash`, `bytes` and `parts`. They travel as one binary value, since an array would go as
 * hex; and in hash order, so that two writers of the same contents can't deadlock.
 */
export function outlineRows(outlines: ReadonlyMap<string, Outline>): Sql {
  const sorted = [...outlines].sort(([a], [b]) => (a < b ? -1 : 1));
  const sizes = sorted.map(([, { bytes }]) => bytes.length);
  const partSizes = sorted.map(([, { parts }]) => parts?.length ?? null);
  let end = 1;
  const starts = sorted.map(([, { bytes, parts }]) => {
    const start = end;
    end += bytes.length + (parts?.length ?? 0);
    return start;
  });
  const whole = Buffer.concat(
    sorted.flatMap(([, { bytes, parts }]) => (parts ? [bytes, parts] : [bytes])),
  );
  return sql`
    SELECT hash, substring(whole FROM start FOR size) AS bytes,
      substring(whole FROM start + size FOR parts_size) AS parts
    FROM (SELECT ${whole}::bytea AS whole) sent,
      unnest(${sorted.map(([hash]) => hash)}::text[], ${starts}::int[], ${sizes}::int[], ${partSizes}::int[])
        AS given (hash, start, size, parts_size)`;
}

/** It fetches each part once, however many of the outlines name it. */
export function readParts(
  db: Session,
  cache: ContentCache,
  outlines: readonly Outline[],
): Promise<Contents> {
  const hashes = outlines.flatMap((outline) => partsOf(outline).map(({ hash }) => hash));
  return throughCache(cache, hashes, async (missing) => {
    const rows = await db.rows<Pick<BlobPartEntity, 'hash' | 'bytes'>>(
      sql`SELECT hash, bytes FROM blob_parts WHERE hash = ANY(${missing})`,
    );
    return new Map(rows.map(({ hash, bytes }) => [hash, new Uint8Array(bytes)]));
  });
}

/** `select` gives `hash`, `bytes` and `parts`. A content that is purged meanwhile may be left out. */
export async function readContents(db: Db, select: Sql): Promise<Contents> {
  const rows = await db.rows<BlobEntity>(select);
  const parts = await readParts(db, db.partCache, rows);
  const contents = new Map<string, Uint8Array>();
  for (const row of rows) {
    const bytes = assemble(row, parts);
    if (bytes) contents.set(row.hash, bytes);
  }
  return contents;
}
