import type { Contents } from '#platform/contents/manifest.js';
import { LARGE_BYTES } from '#platform/contents/parts.js';
import { sql } from '#platform/database/sql.js';
import { defineStore, type Db } from '../db.js';
import { outlineRows, readContents, throughCache } from './content-rows.js';
import { partStore } from './parts.js';

/** A large content that is stored is not cut or sent again, unless housekeeping may be about to take it. */
async function withoutStored(db: Db, contents: Contents): Promise<Contents> {
  const large = [...contents].flatMap(([hash, { length }]) => (length < LARGE_BYTES ? [] : hash));
  const stored = new Set(
    await db.valuesFor<string>(
      large,
      sql`SELECT hash FROM blobs
          WHERE hash = ANY(${large}) AND NOT EXISTS (SELECT FROM unused_blobs WHERE hash = blobs.hash)`,
    ),
  );
  return new Map([...contents].filter(([hash]) => !stored.has(hash)));
}

export type BlobStore = ReturnType<typeof blobStore>;

export const blobStore = defineStore((db) => ({
  read: (hashes: Iterable<string>): Promise<Contents> =>
    throughCache(db.blobCache, hashes, (missing) =>
      readContents(db, sql`SELECT hash, bytes, parts FROM blobs WHERE hash = ANY(${missing})`),
    ),
  /** It gives the hashes of purged contents, less any that an import stored again meanwhile. */
  async purged(): Promise<Set<string>> {
    const gone = sql`SELECT hash FROM purged_contents purged
                     WHERE NOT EXISTS (SELECT FROM blobs WHERE hash = purged.hash)`;
    return new Set(await db.values<string>(gone));
  },
  /** It needs a transaction, which keeps a purge from the parts until they are named. */
  async write(given: Contents) {
    const contents = await withoutStored(db, given);
    if (contents.size === 0) return;
    const outlines = await partStore(db).store(contents);
    // The condition makes the marks go first, which waits for a sweep that holds any.
    await db.run(
      sql`WITH unmarked AS (
            DELETE FROM unused_blobs WHERE hash IN (
              SELECT hash FROM unused_blobs WHERE hash = ANY(${[...contents.keys()]}) ORDER BY hash FOR UPDATE)
            RETURNING 1)
          INSERT INTO blobs (hash, bytes, parts) ${outlineRows(outlines)}
          WHERE (SELECT count(*) FROM unmarked) >= 0 ON CONFLICT DO NOTHING`,
    );
  },
}));
