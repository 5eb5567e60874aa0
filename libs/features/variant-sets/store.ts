import { IsNull, Not } from 'typeorm';
import type { VariantSetKey, VariantState } from '#contract/variant-sets.js';
import { packageRef, type PackageKey } from '#core/lifecycle/refs.js';
import { defineStore } from '#kernel/db.js';
import type { Reach } from '#kernel/rights/caller.js';
import { within } from '#kernel/rights/reach.js';
import { columnsOf } from '#platform/database/columns.js';
import { readPage, type Order, type PageRequest } from '#platform/database/paging.js';
import { allOf, equals, sql, type Sql } from '#platform/database/sql.js';
import { defineJob } from '#platform/queue/job.js';
import { RevisionEntity } from '#revisions/storage/entities.js';
import { namesOneOf } from '#revisions/storage/packages.js';
import { BULK_LANE } from '../bulk-updates/jobs.js';
import { VariantEntity, VariantSetEntity, VariantWakeEntity } from './entities.js';
import type { AttemptResult, ListedSet, SetRecord, VariantRecord } from './records.js';

export interface Wake {
  readonly id: string;
  /** The variant that woke the set is a target of this bulk update. */
  readonly updateId?: string | null;
}

export const variantSetJob = defineJob<Wake>('variantSet', BULK_LANE);

/** A string is the set's id. */
type SetKey = VariantSetKey | string;

const SETS = sql`SELECT *, EXISTS (SELECT FROM variant_wakes WHERE set_id = s.id) AS reconciling
                 FROM variant_sets s`;

function byPlace<Row extends { repository: string }>(
  name: string,
  column: Sql,
  nameOf: (row: Row) => string,
): Order<Row> {
  return {
    name,
    by: sql`repository, ${column}`,
    keyOf: (row) => `${row.repository} ${nameOf(row)}`,
    keyPattern: /^[\w-]+ [\w./-]+$/,
    after: (key) => sql`(repository, ${column}) > (${key.split(' ')[0]}, ${key.split(' ')[1]})`,
  };
}

const SET_ORDER = byPlace<ListedSet>('variant-sets', sql`name`, ({ name }) => name);
const VARIANT_ORDER = byPlace<VariantRecord>('variants', sql`package`, (row) => row.package);

function isSet(key: SetKey): Sql {
  return typeof key === 'string'
    ? sql`id = ${key}`
    : sql`repository = ${key.repository} AND name = ${key.name}`;
}

/** `causes` selects each set's id, with the id of an update or null. */
const waking = (causes: Sql): Sql => sql`
  WITH causes (id, update_id) AS (${causes}),
    woken AS (INSERT INTO variant_wakes (set_id) SELECT id FROM causes)
  SELECT FROM causes, graphile_worker.add_job(
    ${variantSetJob.name}, json_build_object('id', id, 'updateId', update_id))`;

/** A set's lock comes before those of its updates and packages. */
export const variantStore = defineStore((db) => {
  const sets = db.repository(VariantSetEntity);
  const deleteVariants = (id: string, keys: readonly PackageKey[]): Promise<void> =>
    db.runFor(keys, sql`DELETE FROM variants WHERE set_id = ${id} AND ${namesOneOf(keys)}`);
  return {
    find: (key: SetKey) => db.first<ListedSet>(sql`${SETS} WHERE ${isSet(key)}`),
    lock: (key: SetKey): Promise<SetRecord | undefined> =>
      db.first(sql`SELECT * FROM variant_sets WHERE ${isSet(key)} FOR NO KEY UPDATE`),
    list(filter: { repository?: string; within?: Reach }, page: PageRequest) {
      const condition = allOf([
        equals(sql`repository`, filter.repository),
        within(filter.within, sql`repository`, sql`NULL::text`),
      ]);
      return readPage<ListedSet>(db, sql`${SETS} WHERE ${condition}`, SET_ORDER, page);
    },
    /** It gives the sets that have the package as their upstream. */
    following: (key: PackageKey): Promise<SetRecord[]> => sets.find({ follows: packageRef(key) }),
    lockFollowing: (key: PackageKey) =>
      db.run(
        sql`SELECT FROM variant_sets WHERE follows = ${packageRef(key)} ORDER BY id FOR NO KEY UPDATE`,
      ),
    insert: (set: SetRecord) => sets.insertIfNew(set),
    update: (set: SetRecord) =>
      sets.updateMany(columnsOf(VariantSetEntity, 'repository', 'name'), [set]),
    delete: (id: string) => sets.delete({ id }),

    wake: ({ id }: { readonly id: string }) => db.run(waking(sql`SELECT ${id}::uuid, NULL::uuid`)),
    wakeAll: () => db.run(waking(sql`SELECT id, NULL::uuid FROM variant_sets`)),
    /** It wakes the sets that follow one of the packages, or have it as a variant. */
    wakeFor(packages: readonly PackageKey[]) {
      const causes = sql`
        SELECT id, NULL::uuid FROM variant_sets WHERE follows = ANY(${packages.map(packageRef)})
        UNION SELECT set_id, update_id FROM variants WHERE ${namesOneOf(packages)}`;
      return db.runFor(packages, waking(causes));
    },
    /** It takes the set's committed wakes, or gives false if another run was first. */
    takeWakes: (setId: string) => db.repository(VariantWakeEntity).deleteIfAny({ setId }),

    async variants(
      id: string,
    ): Promise<{ variant: VariantRecord; result: AttemptResult | null }[]> {
      const rows = await db.rows<VariantEntity & { result: AttemptResult | null }>(
        sql`SELECT v.*, (
              SELECT json_build_object('outcome', t.outcome, 'reason', t.reason, 'digest', t.digest,
                'revisionId', t.revision_id, 'isCancelled', u.state = 'Cancelled')
              FROM bulk_targets t JOIN bulk_updates u ON u.id = t.update_id
              WHERE t.update_id = v.update_id AND t.position = v.position) AS result
            FROM variants v WHERE set_id = ${id} ORDER BY repository, package`,
      );
      return rows.map(({ setId, result, ...variant }) => ({ variant, result }));
    },
    listVariants(id: string, filter: { state?: VariantState; within: Reach }, page: PageRequest) {
      const condition = allOf([
        equals(sql`state`, filter.state),
        within(filter.within, sql`repository`, sql`package`),
      ]);
      const select = sql`SELECT * FROM variants WHERE set_id = ${id} AND ${condition}`;
      return readPage<VariantRecord>(db, select, VARIANT_ORDER, page);
    },
    /** It gives those of the packages that some set has, each with that set and its last update. */
    claims: (keys: readonly PackageKey[]) =>
      db.rowsFor<PackageKey & { setId: string; updateId: string }>(
        keys,
        sql`SELECT repository, package, set_id, update_id FROM variants
            WHERE update_id IS NOT NULL AND ${namesOneOf(keys)}`,
      ),
    async saveVariants(setId: string, variants: readonly VariantRecord[]) {
      await deleteVariants(setId, variants);
      await db.repository(VariantEntity).insertMany(variants.map((each) => ({ ...each, setId })));
    },
    deleteVariants,
    publishedIds: (packageId: readonly string[]): Promise<string[]> =>
      db.repository(RevisionEntity).values('id', { packageId, number: Not(IsNull()) }),
  };
});
