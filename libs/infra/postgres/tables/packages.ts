import type { PackageRecord } from '#application/ports/records.js';
import type { PackageFilter, PackageStore } from '#application/ports/store.js';
import { packageRef, type PackageKey } from '#core/lifecycle/refs.js';
import type { LabelRequirement } from '#core/selectors/labels.js';
import { PackageEntity } from '../entities.js';
import { readPage, readPages, type Order } from '../paging.js';
import { within } from '../reach.js';
import { allOf, equals, join, sql, type Session, type Sql } from '../sql.js';
import { nameOfRevision } from './names.js';

const OUTDATED = sql`coalesce(
  (SELECT source.latest_id <> p.upstream_id FROM packages source WHERE source.id = p.upstream_package_id),
  false)`;

const SELECT = sql`
  SELECT p.id, p.repository, p.name AS package, p.labels, p.created_at, ${OUTDATED} AS outdated,
    ${nameOfRevision(sql`p.latest_id`)} AS latest, ${nameOfRevision(sql`p.upstream_id`)} AS upstream
  FROM packages p`;

const ORDER: Order<PackageRecord> = {
  name: 'packages',
  by: sql`p.repository, p.name`,
  keyOf: packageRef,
  keyPattern: /^[\w-]+\/[^\0]+$/,
  after(key) {
    const slash = key.indexOf('/');
    return sql`(p.repository, p.name) > (${key.slice(0, slash)}, ${key.slice(slash + 1)})`;
  },
};

function labelCondition({ key, operator, values }: LabelRequirement): Sql {
  // Containment, since the index serves it.
  const pairs = values.map((value) => sql`p.labels @> ${JSON.stringify({ [key]: value })}::jsonb`);
  const number = sql`substring(p.labels ->> ${key}::text FROM '^-?[0-9]+$')::numeric`;
  switch (operator) {
    case 'In':
      return sql`(${join(pairs, ' OR ')})`;
    case 'NotIn':
      return sql`NOT (${join(pairs, ' OR ')})`;
    case 'Exists':
      return sql`p.labels ? ${key}`;
    case 'DoesNotExist':
      return sql`NOT p.labels ? ${key}`;
    case 'Gt':
      return sql`${number} > ${values[0]}`;
    case 'Lt':
      return sql`${number} < ${values[0]}`;
  }
}

export function conditionOf(filter: PackageFilter): Sql {
  return allOf([
    equals(sql`p.repository`, filter.repository),
    equals(sql`p.upstream_id`, filter.upstreamId),
    equals(sql`p.upstream_package_id`, filter.upstreamPackageId),
    within(filter.within, sql`p.repository`, sql`p.name`),
    equals(OUTDATED, filter.outdated),
    ...(filter.labels ?? []).map(labelCondition),
  ]);
}

function keyRows(keys: readonly PackageKey[]): Sql {
  const [repositories, names] = [keys.map((key) => key.repository), keys.map((key) => key.package)];
  return sql`unnest(${repositories}::text[], ${names}::text[]) AS given (repository, name)`;
}

export function isAmong(keys: readonly PackageKey[]): Sql {
  return sql`(p.repository, p.name) IN (SELECT * FROM ${keyRows(keys)})`;
}

/** A package that has never been published shows its newest draft's upstream. */
function followRevisions(ids: readonly string[]): Sql {
  return sql`
    UPDATE packages p SET
      latest_id = CASE WHEN head.number IS NOT NULL THEN head.id END,
      last_number = greatest(p.last_number, head.number),
      upstream_id = head.upstream_id,
      upstream_package_id = (SELECT package_id FROM revisions WHERE id = head.upstream_id)
    FROM unnest(${[...new Set(ids)]}::uuid[]) AS given (id), LATERAL (
      (SELECT id, number, upstream_id FROM revisions
       WHERE package_id = given.id AND number IS NOT NULL ORDER BY number DESC LIMIT 1)
      UNION ALL
      (SELECT id, number, upstream_id FROM revisions
       WHERE package_id = given.id ORDER BY position DESC LIMIT 1)
      ORDER BY number DESC NULLS LAST LIMIT 1) head
    WHERE p.id = given.id`;
}

export function packageStore(db: Session): PackageStore {
  return {
    find: (keys) => db.rowsFor(keys, sql`${SELECT} WHERE ${isAmong(keys)}`),
    async lock(keys) {
      await db.rowsFor(
        keys,
        sql`SELECT FROM packages p WHERE ${isAmong(keys)} ORDER BY p.id FOR NO KEY UPDATE`,
      );
    },
    list: (filter, page) => readPage(db, sql`${SELECT} WHERE ${conditionOf(filter)}`, ORDER, page),
    listEach(by, values, filter, page) {
      const owned =
        by === 'repository'
          ? sql`p.repository = owner.key`
          : sql`p.upstream_package_id = owner.key::uuid`;
      const select = sql`${SELECT} WHERE ${owned} AND ${conditionOf(filter)}`;
      return readPages(db, values, select, ORDER, page);
    },
    // "0" is the byte after "/".
    findBelow: (keys) =>
      db.rowsFor(
        keys,
        sql`SELECT below.* FROM ${keyRows(keys)}, LATERAL (
              SELECT p.repository, p.name AS package FROM packages p
              WHERE p.repository = given.repository
                AND p.name > given.name || '/' AND p.name < given.name || '0'
              ORDER BY p.name LIMIT 1) below`,
      ),
    async insert(packages) {
      const rows = packages.map((each) => ({ ...each, name: each.package }));
      await db.insert(PackageEntity, ['id', 'repository', 'name', 'labels', 'createdAt'], rows);
    },
    setLabels: (packages) => db.update(PackageEntity, ['id', 'labels'], packages),
    async addLabels(packages) {
      const { given } = db.batch(PackageEntity, ['id', 'labels'], packages);
      await db.rowsFor(
        packages,
        sql`UPDATE packages p SET labels = p.labels || given.labels,
              published_labels = p.published_labels || given.labels
            FROM ${given} WHERE p.id = given.id`,
      );
    },
    async followRevisions(ids) {
      await db.rowsFor(ids, followRevisions(ids));
    },
    deleteEmpty: (ids) =>
      db.rowsFor(
        ids,
        sql`DELETE FROM packages p WHERE p.id = ANY(${ids})
              AND NOT EXISTS (SELECT FROM revisions WHERE package_id = p.id)
            RETURNING p.repository, p.name AS package`,
      ),
  };
}
