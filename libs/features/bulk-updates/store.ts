import { defineStore } from '#kernel/db.js';
import { isEverywhere, type Reach } from '#kernel/rights/caller.js';
import { within } from '#kernel/rights/reach.js';
import { byPosition, readPage, type Page, type PageRequest } from '#platform/database/paging.js';
import { allOf, equals, inspectable, sql, type Sql } from '#platform/database/sql.js';
import { conditionOf, isAmong } from '#revisions/storage/packages.js';
import { BulkUpdateEntity } from './entities.js';
import { bulkGroupStore } from './group-store.js';
import type {
  CandidateFilter,
  HeldCount,
  PackageMatch,
  RevisionCount,
  UpdateRecord,
} from './records.js';
import { scheduleStore } from './schedule-store.js';
import { targetStore } from './target-store.js';

const NEWEST_FIRST = byPosition<UpdateRecord>('bulk-updates', sql`u.position`);

function hasTarget(id: Sql, condition: Sql): Sql {
  return sql`EXISTS (SELECT FROM bulk_targets t WHERE t.update_id = ${id} AND ${condition})`;
}

/** A chunk locks its targets, then their packages, then the update. */
export const bulkStore = defineStore((db) => ({
  ...targetStore(db),
  ...scheduleStore(db),
  ...bulkGroupStore(db),
  deletePreviews: (before: Date) =>
    db.run(
      sql`WITH old AS (
            SELECT id FROM bulk_updates
            WHERE finished_at < ${before} AND state IN ('Done', 'Cancelled')
              AND ${inspectable(sql`settings`)} ->> 'until' = 'Preview'
            FOR UPDATE SKIP LOCKED
          ), targets AS (DELETE FROM bulk_targets WHERE update_id IN (SELECT id FROM old)),
          groups AS (DELETE FROM bulk_groups WHERE update_id IN (SELECT id FROM old))
          DELETE FROM bulk_updates WHERE id IN (SELECT id FROM old)`,
    ),
  find: (id: string): Promise<UpdateRecord | undefined> =>
    db.repository(BulkUpdateEntity).findOne({ id }),
  lock: (id: string): Promise<UpdateRecord | undefined> =>
    db.first(sql`SELECT * FROM bulk_updates WHERE id = ${id} FOR NO KEY UPDATE`),
  /** It lists those that `actor` started, and those with a target within reach. */
  list(
    {
      state,
      actor,
      within: reach,
    }: { readonly state?: string; readonly actor?: string; readonly within: Reach },
    page: PageRequest,
  ): Promise<Page<UpdateRecord>> {
    const reached = hasTarget(sql`u.id`, within(reach, sql`t.repository`, sql`t.package`));
    const condition = allOf([
      equals(sql`u.state`, state),
      isEverywhere(reach) ? undefined : sql`(u.actor = ${actor ?? null} OR ${reached})`,
    ]);
    return readPage(db, sql`SELECT * FROM bulk_updates u WHERE ${condition}`, NEWEST_FIRST, page);
  },
  insert: (update: UpdateRecord) => db.repository(BulkUpdateEntity).insert(update),
  save: ({ id, state, progress, finishedAt }: UpdateRecord) =>
    db.repository(BulkUpdateEntity).update({ id }, { state, progress, finishedAt }),
  hasTarget(id: string, where: 'inside' | 'outside', reach: Reach): Promise<boolean> {
    const inside = within(reach, sql`t.repository`, sql`t.package`);
    const condition = where === 'inside' ? inside : sql`NOT ${inside}`;
    return db.hasRows(sql`SELECT WHERE ${hasTarget(sql`${id}`, condition)}`);
  },
  /** It counts the revisions within reach that each update made, up to the wave that is given. */
  revisionCounts: (upTo: readonly { id: string; wave: number }[], reach: Reach) =>
    db.rowsFor<RevisionCount>(
      upTo,
      sql`SELECT t.update_id, t.wave, count(*)::int,
            CASE WHEN t.revision_id IS NULL THEN t.outcome
              WHEN r.id IS NULL THEN 'discarded' WHEN r.number IS NOT NULL THEN 'published'
              WHEN r.lifecycle = 'Proposed' THEN 'proposed'
              WHEN r.rejection IS NULL THEN 'draft' ELSE 'rejected' END AS standing
          FROM unnest(${upTo.map(({ id }) => id)}::uuid[], ${upTo.map(({ wave }) => wave)}::int[])
              AS given (id, wave)
            JOIN bulk_targets t ON t.update_id = given.id AND t.wave <= given.wave
            LEFT JOIN revisions r ON r.id = t.revision_id
          WHERE (t.revision_id IS NOT NULL OR t.outcome IN ('unchanged', 'failed'))
            AND ${within(reach, sql`t.repository`, sql`t.package`)}
          GROUP BY 1, 2, 4`,
    ),
  /** It counts the proposals that a freeze holds, in each repository. */
  heldCounts: (ids: readonly string[], reach: Reach) =>
    db.rowsFor<HeldCount>(
      ids,
      sql`WITH held AS (
            SELECT t.update_id, t.repository, count(*)::int
            FROM bulk_targets t JOIN revisions r ON r.id = t.revision_id
            WHERE t.update_id = ANY(${ids}::uuid[]) AND r.held_at IS NOT NULL
              AND ${within(reach, sql`t.repository`, sql`t.package`)}
            GROUP BY 1, 2)
          SELECT held.*, freezes FROM held JOIN repositories ON name = repository ORDER BY name`,
    ),
  /** Candidates come in the order of their names. */
  candidates(filter: CandidateFilter): Promise<PackageMatch[]> {
    const { keys, upstreamPackageIds: upstreams } = filter;
    const condition = allOf([
      conditionOf(filter),
      keys && isAmong(keys),
      upstreams && sql`p.upstream_package_id = ANY(${upstreams})`,
    ]);
    return db.rows(
      sql`SELECT p.id, p.repository, p.name AS package, p.labels, p.latest_id, p.upstream_package_id,
            (SELECT latest_id FROM packages WHERE id = p.upstream_package_id) AS upstream_latest_id
          FROM packages p WHERE ${condition} ORDER BY p.repository, p.name`,
    );
  },
}));
