/** A move between stages costs only the targets that it moves, whatever the size of the update. */
import { defineStore } from '#kernel/db.js';
import { sql, type Sql } from '#platform/database/sql.js';
import { BulkTargetEntity } from './entities.js';
import { bulkChunkJob, type Chunk } from './jobs.js';
import { isAt } from './target-store.js';

const LOWEST_PRIORITY = 30_000;

const PARENT_STAGE = sql`(
  SELECT stage FROM bulk_targets WHERE update_id = t.update_id AND position = t.parent)`;

/** It is ordered as the index is, so that the planner takes that and stops at the first row. */
function hasAt(id: string, stage: Sql, wave: number): Sql {
  return sql`(SELECT wave FROM bulk_targets WHERE update_id = ${id} AND stage = ${stage}
              ORDER BY wave LIMIT 1) <= ${wave} IS TRUE`;
}

async function sorted(positions: Promise<number[]>): Promise<number[]> {
  return (await positions).sort((a, b) => a - b);
}

export const scheduleStore = defineStore((db) => ({
  /** It queues the waiting targets up to a wave, and gives their positions. */
  release(id: string, wave: number): Promise<number[]> {
    const queue = sql`UPDATE bulk_targets SET stage = 'queued'
      WHERE update_id = ${id} AND stage = 'waiting' AND wave <= ${wave} RETURNING position`;
    return sorted(db.values(queue));
  },
  queued: (updateId: string): Promise<number[]> =>
    sorted(db.repository(BulkTargetEntity).values('position', { updateId, stage: 'queued' })),
  /** It frees the targets whose parent has settled. `parents` narrows the search. */
  async unblock(id: string, parents?: readonly number[]) {
    if (parents?.length === 0) return;
    await db.run(
      sql`UPDATE bulk_targets t SET stage = 'waiting'
          WHERE update_id = ${id} AND ${parents ? sql`parent = ANY(${parents}::int[])` : sql`true`}
            AND stage = 'blocked' AND ${PARENT_STAGE} = 'settled'`,
    );
  },
  /** It settles the given targets whose revision is published or gone. */
  settle: (id: string, positions: readonly number[]) =>
    db.runFor(
      positions,
      sql`UPDATE bulk_targets t SET stage = 'settled'
          WHERE ${isAt(id, positions)} AND stage IN ('open', 'aside')
            AND (SELECT number IS NULL FROM revisions WHERE id = t.revision_id) IS NOT TRUE`,
    ),
  /** It makes failed targets pending again, blocks their followers, and gives their number. */
  async reopenFailed(id: string): Promise<number> {
    const reopened = await db.rows(
      sql`UPDATE bulk_targets SET outcome = 'pending', reason = NULL, stage = 'waiting'
          WHERE update_id = ${id} AND outcome = 'failed' RETURNING 1`,
    );
    await db.run(
      sql`UPDATE bulk_targets SET stage = 'blocked'
          WHERE update_id = ${id} AND stage = 'waiting' AND parent IS NOT NULL`,
    );
    return reopened.length;
  },
  /** It claims the given targets that have been conflicted since that version, or earlier. */
  startResolving(id: string, positions: readonly number[], joinedBy: number): Promise<number[]> {
    const start = sql`UPDATE bulk_targets t SET outcome = 'pending', reason = NULL, stage = 'resolving'
      WHERE ${isAt(id, positions)} AND outcome = 'conflicted' AND joined <= ${joinedBy}
      RETURNING position`;
    return sorted(db.valuesFor(positions, start));
  },
  async activity(id: string, wave: number): Promise<{ isBusy: boolean; isHeld: boolean }> {
    const row = await db.first<{ isBusy: boolean; isHeld: boolean }>(
      sql`SELECT (${hasAt(id, sql`'queued'`, wave)}) OR (${hasAt(id, sql`'resolving'`, wave)}) AS is_busy,
            ${hasAt(id, sql`'open'`, wave)} AS is_held`,
    );
    return row ?? { isBusy: false, isHeld: false };
  },
  /** It gives the targets that wait for these revisions' publication. */
  awaiting: (ids: readonly string[]): Promise<Chunk[]> =>
    db.rowsFor(
      ids,
      sql`SELECT update_id, array_agg(position) AS positions FROM bulk_targets
          WHERE revision_id = ANY(${ids}) AND stage IN ('open', 'aside') GROUP BY update_id`,
    ),
  /** An update's first chunks go before another's later ones. One call wakes the workers once. */
  enqueue: (chunks: readonly Chunk[]) =>
    db.runFor(
      chunks,
      sql`SELECT FROM graphile_worker.add_jobs(ARRAY(
            SELECT (${bulkChunkJob.name}, payload, NULL, NULL, NULL, NULL, least(place, ${LOWEST_PRIORITY}), NULL)
              ::graphile_worker.job_spec
            FROM unnest(${chunks.map((chunk) => JSON.stringify(chunk))}::json[])
              WITH ORDINALITY AS given (payload, place)))`,
    ),
}));
