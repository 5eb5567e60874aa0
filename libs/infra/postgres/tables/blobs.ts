import { LRUCache } from 'lru-cache';
import type { Contents } from '#application/contents/manifest.js';
import type { BlobStore } from '#application/ports/store.js';
import { sql, type Session, type Sql } from '../sql.js';

export type BlobCache = LRUCache<string, Uint8Array>;

/** A hash's content never changes, so nothing in it goes stale. */
export function createBlobCache(): BlobCache {
  return new LRUCache({ maxSize: 64 * 2 ** 20, sizeCalculation: (bytes) => bytes.length + 256 });
}

/**
 * Selects `hash` and `bytes`. They travel as one binary value, since an array would go as hex; and
 * in hash order, so that two writers of the same contents can't deadlock.
 */
export function contentRows(contents: Contents): Sql {
  const sorted = [...contents].sort(([a], [b]) => (a < b ? -1 : 1));
  const sizes = sorted.map(([, bytes]) => bytes.length);
  let end = 1;
  const starts = sizes.map((size) => (end += size) - size);
  const whole = Buffer.concat(sorted.map(([, bytes]) => bytes));
  return sql`
    SELECT hash, substring(${whole}::bytea FROM start FOR size) AS bytes
    FROM unnest(${sorted.map(([hash]) => hash)}::text[], ${starts}::int[], ${sizes}::int[])
      AS given (hash, start, size)`;
}

export async function readContents(db: Session, select: Sql): Promise<Contents> {
  const rows = await db.rows<{ hash: string; bytes: Buffer }>(select);
  // A small Buffer is a view of a shared pool, all of which would be kept, and copied to threads.
  return new Map(rows.map(({ hash, bytes }) => [hash, new Uint8Array(bytes)]));
}

export function blobStore(db: Session, cache: BlobCache): BlobStore {
  return {
    async read(hashes) {
      const contents = new Map<string, Uint8Array>();
      const missing: string[] = [];
      for (const hash of hashes) {
        const cached = cache.get(hash);
        if (cached) contents.set(hash, cached);
        else missing.push(hash);
      }
      if (missing.length === 0) return contents;
      const select = sql`SELECT hash, bytes FROM blobs WHERE hash = ANY(${missing})`;
      for (const [hash, bytes] of await readContents(db, select)) {
        cache.set(hash, bytes);
        contents.set(hash, bytes);
      }
      return contents;
    },
    async write(contents) {
      if (contents.size === 0) return;
      // The condition makes the marks go first, which waits for a sweep that holds any.
      await db.run(
        sql`WITH unmarked AS (
              DELETE FROM unused_blobs WHERE hash IN (
                SELECT hash FROM unused_blobs WHERE hash = ANY(${[...contents.keys()]}) ORDER BY hash FOR UPDATE)
              RETURNING 1)
            INSERT INTO blobs (hash, bytes) ${contentRows(contents)}
            WHERE (SELECT count(*) FROM unmarked) >= 0 ON CONFLICT DO NOTHING`,
      );
    },
  };
}
