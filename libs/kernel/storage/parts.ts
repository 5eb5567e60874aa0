import type { Contents } from '#platform/contents/manifest.js';
import {
  HASH_BYTES,
  OFFSET_BYTES,
  RECORD_BYTES,
  outlineOf,
  stretchesOf,
  type Outline,
  type Stretch,
} from '#platform/contents/parts.js';
import { sql } from '#platform/database/sql.js';
import { defineStore, type Db } from '../db.js';
import { outlineRows } from './content-rows.js';

const SWEEP_BATCH = 1000;

/** The inner select copies each list once, which `substring` would otherwise fetch for every record. */
const UNUSED = sql`
  SELECT hash FROM blob_parts
  EXCEPT
  SELECT encode(substring(records FROM at FOR ${HASH_BYTES}::int), 'hex')
  FROM (SELECT parts || ''::bytea AS records FROM (SELECT parts FROM blobs UNION ALL SELECT parts FROM uploads) outlines
        WHERE parts IS NOT NULL OFFSET 0) lists,
    generate_series(${OFFSET_BYTES + 1}::int, length(records), ${RECORD_BYTES}::int) AS at`;

interface Cut {
  readonly stretches: ReadonlyMap<string, readonly Stretch[]>;
  /** These parts are not stored. */
  readonly lacking: ReadonlyMap<string, Outline>;
}

/**
 * A part with no mark has a day at least. One with a mark counts as stored only if this takes the
 * mark off, so its row is the lock between a writer and the sweep.
 */
async function cutAndClaim(db: Db, contents: Contents): Promise<Cut> {
  const stretches = new Map([...contents].map(([hash, bytes]) => [hash, stretchesOf(bytes)]));
  const lacking = new Map<string, Outline>();
  for (const { hash, bytes } of [...stretches.values()].flat())
    if (hash) lacking.set(hash, { bytes, parts: null });
  const hashes = [...lacking.keys()];
  const stored = await db.valuesFor<string>(
    hashes,
    sql`WITH found AS MATERIALIZED (SELECT hash, unused_since FROM blob_parts WHERE hash = ANY(${hashes})),
          unmarked AS (
            UPDATE blob_parts SET unused_since = NULL WHERE hash IN (
              SELECT hash FROM blob_parts WHERE hash IN (SELECT hash FROM found WHERE unused_since IS NOT NULL)
              ORDER BY hash FOR UPDATE)
            RETURNING hash)
        SELECT hash FROM found WHERE unused_since IS NULL UNION ALL SELECT hash FROM unmarked`,
  );
  for (const hash of stored) lacking.delete(hash);
  return { stretches, lacking };
}

function outlinesOf({ stretches }: Cut, isStored: (hash: string) => boolean): Map<string, Outline> {
  return new Map([...stretches].map(([hash, each]) => [hash, outlineOf(each, isStored)]));
}

/** Large contents share parts. A part is in use while a blob or an upload names it. */
export const partStore = defineStore((db) => ({
  /** It stores the parts that are new, and gives each content's outline. */
  async store(contents: Contents): Promise<Map<string, Outline>> {
    const cut = await cutAndClaim(db, contents);
    if (cut.lacking.size > 0) {
      await db.run(
        sql`INSERT INTO blob_parts (hash, bytes)
            SELECT hash, bytes FROM (${outlineRows(cut.lacking)}) parts ON CONFLICT DO NOTHING`,
      );
    }
    return outlinesOf(cut, () => true);
  },
  /** It stores nothing: what is new stays in the outlines. */
  async outlineWithStored(contents: Contents): Promise<Map<string, Outline>> {
    const cut = await cutAndClaim(db, contents);
    return outlinesOf(cut, (hash) => !cut.lacking.has(hash));
  },
  /** It marks the parts that nothing names, and unmarks the rest. */
  markUnused: (now: Date) =>
    db.run(
      sql`WITH changing AS (
            SELECT part.hash, unused.hash IS NOT NULL AS is_unused
            FROM blob_parts part LEFT JOIN (${UNUSED}) unused ON unused.hash = part.hash
            WHERE (unused.hash IS NULL) <> (part.unused_since IS NULL)
            ORDER BY part.hash FOR UPDATE OF part)
          UPDATE blob_parts part SET unused_since = CASE WHEN is_unused THEN ${now}::timestamptz END
          FROM changing WHERE changing.hash = part.hash`,
    ),
  async deleteUnusedSince(before: Date) {
    const sweep = sql`
      DELETE FROM blob_parts WHERE hash IN (
        SELECT hash FROM blob_parts WHERE unused_since < ${before} LIMIT ${SWEEP_BATCH} FOR UPDATE SKIP LOCKED)
      RETURNING 1`;
    while ((await db.rows(sweep)).length === SWEEP_BATCH);
  },
  /** The lock waits for every transaction that has claimed parts, so what they name is seen. */
  async deleteUnusedNow() {
    await db.run(sql`LOCK TABLE blob_parts IN EXCLUSIVE MODE`);
    await db.run(sql`DELETE FROM blob_parts WHERE hash IN (${UNUSED})`);
  },
}));
