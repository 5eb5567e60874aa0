import { defineStore } from '#kernel/db.js';
import type { Reach } from '#kernel/rights/caller.js';
import { within } from '#kernel/rights/reach.js';
import { columnList, columnsOf } from '#platform/database/columns.js';
import { readPage, type Order, type Page, type PageRequest } from '#platform/database/paging.js';
import { allOf, equals, inspectable, sql, type Sql } from '#platform/database/sql.js';
import type { StoredReview } from '#platform/engine/tasks.js';
import { nameOfRevision } from '#revisions/storage/names.js';
import { BulkGroupEntity, BulkTargetEntity, TargetStateColumns } from './entities.js';
import type {
  ListedTarget,
  PreviewedTarget,
  ResultState,
  TargetCount,
  TargetDefinition,
  TargetFilter,
  TargetRecord,
  TargetState,
  UpdateRecord,
} from './records.js';
import type { TargetStage } from './values.js';

const LISTED = columnList(columnsOf(BulkTargetEntity, 'updateId', 'operation', 'preview'), 't');

const ORDER: Order<ListedTarget> = {
  name: 'bulk-targets',
  by: sql`t.position`,
  keyOf: (row) => String(row.position),
  keyPattern: /^\d{1,9}$/,
  after: (key) => sql`t.position > ${key}`,
};

/**
 * The statistics know nothing of an update that was made a moment ago, and the planner would read
 * all of its targets for each chunk. The range keeps it to the chunk's own.
 */
export function isAt(id: string, positions: readonly number[]): Sql {
  const first = positions.reduce((a, b) => Math.min(a, b), positions[0] ?? 0);
  const last = positions.reduce((a, b) => Math.max(a, b), 0);
  return sql`t.update_id = ${id} AND t.position BETWEEN ${first} AND ${last}
    AND t.position = ANY(${positions}::int[])`;
}

export function targetCondition(id: string, filter: TargetFilter): Sql {
  return allOf([
    sql`t.update_id = ${id}`,
    within(filter.within, sql`t.repository`, sql`t.package`),
    equals(sql`t.outcome`, filter.outcome),
    equals(sql`t.group_key`, filter.group),
    equals(sql`t.wave`, filter.wave),
    filter.joinedBy === undefined ? undefined : sql`t.joined <= ${filter.joinedBy}`,
  ]);
}

function listing(id: string, filter: TargetFilter): Sql {
  return sql`
    SELECT ${LISTED}, ${nameOfRevision(sql`t.revision_id`)} AS revision,
      (SELECT lifecycle FROM revisions WHERE id = t.revision_id) AS lifecycle
    FROM bulk_targets t WHERE ${targetCondition(id, filter)}`;
}

export const targetStore = defineStore((db) => ({
  addTargets: (updateId: string, targets: readonly (TargetDefinition & TargetState)[]) =>
    db.repository(BulkTargetEntity).insertMany(targets.map((target) => ({ ...target, updateId }))),
  targets: (id: string, positions: readonly number[]): Promise<TargetRecord[]> =>
    db.rowsFor(
      positions,
      sql`SELECT t.*, (SELECT latest_id FROM packages
                       WHERE repository = t.repository AND name = t.package) AS latest_id
          FROM bulk_targets t WHERE ${isAt(id, positions)} ORDER BY t.position`,
    ),
  shown: (id: string, positions: readonly number[]): Promise<Omit<PreviewedTarget, 'change'>[]> =>
    db.rowsFor(
      positions,
      sql`SELECT position, outcome, digest, group_key FROM bulk_targets t WHERE ${isAt(id, positions)}`,
    ),
  /** It gives the positions of those that are still at the stage. */
  async lockTargets(
    id: string,
    positions: readonly number[],
    stage: TargetStage,
  ): Promise<number[]> {
    // The stage is tested here: in the statement, it would draw the planner to its own index.
    const rows = await db.rows<Pick<TargetState, 'position' | 'stage'>>(
      sql`SELECT position, stage FROM bulk_targets t
          WHERE ${isAt(id, positions)} ORDER BY position FOR NO KEY UPDATE`,
    );
    return rows.filter((row) => row.stage === stage).map(({ position }) => position);
  },
  /**
   * It locks the update, stores the targets and their groups, and gives the update as it was. A
   * target whose `joined` is null joins at the update's next version.
   */
  async saveResults(
    id: string,
    targets: readonly ResultState[],
    groups: readonly Pick<StoredReview, 'key' | 'change' | 'sections'>[],
  ): Promise<UpdateRecord | undefined> {
    const repository = db.repository(BulkTargetEntity);
    const { given } = repository.batch(columnsOf(TargetStateColumns), targets as TargetState[]);
    const { assignments } = repository.batch(columnsOf(TargetStateColumns, 'joined'), []);
    const added = db.repository(BulkGroupEntity).batch(['key', 'change', 'sections'], groups);
    const positions = targets.map(({ position }) => position);
    const version = sql`(SELECT (${inspectable(sql`progress`)} -> 'version')::int FROM locked)`;
    return db.first(
      sql`WITH locked AS MATERIALIZED (SELECT * FROM bulk_updates WHERE id = ${id} FOR NO KEY UPDATE),
          grouped AS (
            INSERT INTO bulk_groups (update_id, ${added.columns})
            SELECT locked.id, given.* FROM locked, ${added.given} ON CONFLICT DO NOTHING),
          saved AS (
            UPDATE bulk_targets t SET ${assignments}, joined = coalesce(given.joined, ${version} + 1)
            FROM ${given} WHERE ${isAt(id, positions)} AND t.position = given.position)
          SELECT * FROM locked`,
    );
  },
  listTargets: (id: string, filter: TargetFilter, page: PageRequest): Promise<Page<ListedTarget>> =>
    readPage(db, listing(id, filter), ORDER, page),
  /** It counts each update's targets by wave, by outcome, and by whether they are within reach. */
  tallies: (ids: readonly string[], reach: Reach): Promise<TargetCount[]> =>
    db.rowsFor(
      ids,
      sql`SELECT update_id, wave, outcome, ${within(reach, sql`repository`, sql`package`)} AS is_within,
            count(*)::int
          FROM bulk_targets WHERE update_id = ANY(${ids}) GROUP BY 1, 2, 3, 4`,
    ),
  allTargets: (id: string, filter: TargetFilter): Promise<ListedTarget[]> =>
    db.rows(sql`${listing(id, filter)} ORDER BY t.position`),
}));
