import { packageRef, type PackageKey } from '#core/lifecycle/refs.js';
import type { LabelRequirement } from '#core/selectors/labels.js';
import { defineStore, type Db } from '#kernel/db.js';
import { defineSqlHook } from '#kernel/hooks.js';
import { within } from '#kernel/rights/reach.js';
import { matching } from '#platform/database/columns.js';
import {
  inGroup,
  readPage,
  readPages,
  windowOf,
  type Order,
  type Page,
  type PageRequest,
} from '#platform/database/paging.js';
import { allOf, equals, join, raw, sql, type Sql } from '#platform/database/sql.js';
import { PackageEntity } from './entities.js';
import { nameOfRevision } from './names.js';
import type { LockedPackage, PackageFilter, PackageLabels, PackageRecord } from './records.js';

/**
 * The argument selects `repository` and `name` of the packages whose latest revision is now another.
 * Each subscriber gives a statement that writes down what it needs of them.
 */
export const latestReplaced = defineSqlHook<[packages: Sql]>();

const OUTDATED = sql`coalesce(
  (SELECT source.latest_id <> p.upstream_id FROM packages source WHERE source.id = p.upstream_package_id),
  false)`;

const SELECT = sql`
  SELECT p.id, p.repository, p.name AS package, p.labels, p.version, p.created_at,
    ${OUTDATED} AS outdated,
    ${nameOfRevision(sql`p.latest_id`)} AS latest, ${nameOfRevision(sql`p.upstream_id`)} AS upstream
  FROM packages p`;

export function byPackageRef<Row extends PackageKey>(name: string): Order<Row> {
  return {
    name,
    by: sql`p.repository, p.name`,
    keyOf: packageRef,
    keyPattern: /^[\w-]+\/[^\0]+$/,
    after(key) {
      const slash = key.indexOf('/');
      return sql`(p.repository, p.name) > (${key.slice(0, slash)}, ${key.slice(slash + 1)})`;
    },
  };
}

const ORDER = byPackageRef<PackageRecord>('packages');

function labelCondition({ key, operator, values }: LabelRequirement): Sql {
  // The index serves containment.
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
    matching(filter, ['repository', 'upstreamId', 'upstreamPackageId'], 'p'),
    within(filter.within, sql`p.repository`, sql`p.name`),
    equals(OUTDATED, filter.outdated),
    filter.search
      ? sql`strpos(lower(p.repository || '/' || p.name), lower(${filter.search})) > 0`
      : undefined,
    ...(filter.labels ?? []).map(labelCondition),
  ]);
}

/** `used` holds each revision that is some package's upstream, found by one step along the index. */
const WITH_USED = sql`
  WITH RECURSIVE used (id) AS (
    (SELECT upstream_id FROM packages WHERE upstream_id IS NOT NULL ORDER BY upstream_id LIMIT 1)
    UNION ALL
    SELECT (SELECT upstream_id FROM packages WHERE upstream_id > used.id ORDER BY upstream_id LIMIT 1)
    FROM used WHERE id IS NOT NULL)`;

/**
 * No index holds `outdated`, which changes for a whole fleet when its blueprint is published. But the
 * copies of one revision share it, so this takes a page of the copies of each revision that qualifies,
 * and the first of those. Its cost follows the upstreams in use, not the packages.
 */
function isInPageByUpstream(filter: PackageFilter, page: PageRequest): Sql {
  const { outdated, upstreamId, upstreamPackageId, ...rest } = filter;
  const { condition, order } = inGroup(sql`p.upstream_id`, sql`qualified.id`, ORDER);
  const copies = (chosen: Sql): Sql => sql`(
    SELECT p.id, p.repository, p.name FROM packages p
    WHERE ${chosen} AND ${conditionOf(rest)} ${windowOf(order, page)})`;
  const qualifies = allOf([
    equals(sql`coalesce(source.latest_id <> u.id, false)`, outdated),
    equals(sql`u.id`, upstreamId),
    equals(sql`source.id`, upstreamPackageId),
  ]);
  const takesOriginals = !outdated && !upstreamId && !upstreamPackageId;
  return sql`p.id = ANY(ARRAY(
    ${WITH_USED}, qualified AS MATERIALIZED (
      SELECT id FROM used WHERE (
        SELECT ${qualifies} FROM revisions u JOIN packages source ON source.id = u.package_id
        WHERE u.id = used.id))
    SELECT p.id FROM (
      SELECT found.* FROM qualified, LATERAL ${copies(condition)} AS found
      UNION ALL ${copies(sql`p.upstream_id IS NULL AND ${takesOriginals}`)}) AS p
    WHERE true ${windowOf(ORDER, page)}))`;
}

export function keyRows(keys: readonly PackageKey[]): Sql {
  const [repositories, names] = [keys.map((key) => key.repository), keys.map((key) => key.package)];
  return sql`unnest(${repositories}::text[], ${names}::text[]) AS given (repository, name)`;
}

export function isAmong(keys: readonly PackageKey[], columns = sql`p.repository, p.name`): Sql {
  return sql`(${columns}) IN (SELECT * FROM ${keyRows(keys)})`;
}

export const namesOneOf = (keys: readonly PackageKey[]): Sql =>
  isAmong(keys, sql`repository, package`);

/** This goes in an UPDATE of `packages p`. A package's version changes only with its labels. */
function relabelled(labels: Sql): Sql {
  return sql`labels = ${labels},
    version = CASE WHEN p.labels = ${labels} THEN p.version ELSE next_version() END`;
}

/** It continues a WITH clause. */
function andTellReplaced(db: Db, packages: Sql): Sql {
  const statements = db.hooks.sqlOf(latestReplaced, packages);
  return join(
    statements.map((each, index) => sql`, ${raw(`told_${index}`)} AS (${each})`),
    '',
  );
}

/** A package that has never been published shows its newest draft's upstream. */
function followRevisions(db: Db, ids: readonly string[]): Sql {
  // The outer statement still reads the packages as they were.
  const changed = sql`
    SELECT repository, name FROM followed
    WHERE latest_id IS DISTINCT FROM (SELECT latest_id FROM packages WHERE id = followed.id)`;
  return sql`
    WITH followed AS (UPDATE packages p SET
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
    WHERE p.id = given.id RETURNING p.id, p.repository, p.name, p.latest_id)
    ${andTellReplaced(db, changed)} SELECT`;
}

/** Its lists hold only what `db.readable` covers. */
export const packageStore = defineStore((db) => ({
  find: (keys: readonly PackageKey[]): Promise<PackageRecord[]> =>
    db.rowsFor(keys, sql`${SELECT} WHERE ${isAmong(keys)}`),
  /** It gives those that exist. */
  lock: (keys: readonly PackageKey[]): Promise<LockedPackage[]> =>
    db.rowsFor(
      keys,
      sql`SELECT id, repository, name AS package, latest_id, last_number
          FROM packages p WHERE ${isAmong(keys)} ORDER BY p.id FOR NO KEY UPDATE`,
    ),
  list(given: PackageFilter, page: PageRequest): Promise<Page<PackageRecord>> {
    const filter = { within: db.readable, ...given };
    const condition =
      filter.outdated === undefined ? conditionOf(filter) : isInPageByUpstream(filter, page);
    return readPage(db, sql`${SELECT} WHERE ${condition}`, ORDER, page);
  },
  /** It gives a page for each value of that filter. */
  listEach(
    by: 'repository' | 'upstreamPackageId',
    values: readonly string[],
    filter: PackageFilter,
    page: PageRequest,
  ): Promise<Map<string, Page<PackageRecord>>> {
    const { condition, order } =
      by === 'repository'
        ? { condition: sql`p.repository = owner.key`, order: ORDER }
        : inGroup(sql`p.upstream_package_id`, sql`owner.key::uuid`, ORDER);
    const select = sql`${SELECT} WHERE ${condition} AND ${conditionOf(filter)}`;
    return readPages(db, values, select, order, page);
  },
  /** It gives one package below each key's path, if there is one. "0" is the byte after "/". */
  findBelow: (keys: readonly PackageKey[]): Promise<PackageKey[]> =>
    db.rowsFor(
      keys,
      sql`SELECT below.* FROM ${keyRows(keys)}, LATERAL (
            SELECT p.repository, p.name AS package FROM packages p
            WHERE p.repository = given.repository
              AND p.name > given.name || '/' AND p.name < given.name || '0'
            ORDER BY p.name LIMIT 1) below`,
    ),
  insert: (packages: readonly (PackageKey & PackageLabels & { createdAt: Date })[]) =>
    db.repository(PackageEntity).insertMany(
      packages.map((each) => ({ ...each, name: each.package })),
      {
        except: [
          'version',
          'publishedLabels',
          'lastNumber',
          'latestId',
          'upstreamId',
          'upstreamPackageId',
        ],
      },
    ),
  async setLabels(packages: readonly PackageLabels[]) {
    const { given } = db.repository(PackageEntity).batch(['id', 'labels'], packages);
    await db.runFor(
      packages,
      sql`UPDATE packages p SET ${relabelled(sql`given.labels`)} FROM ${given} WHERE p.id = given.id`,
    );
  },
  /** These labels are published with a revision. */
  async addLabels(packages: readonly PackageLabels[]) {
    const { given } = db.repository(PackageEntity).batch(['id', 'labels'], packages);
    await db.runFor(
      packages,
      sql`UPDATE packages p SET ${relabelled(sql`p.labels || given.labels`)},
            published_labels = p.published_labels || given.labels
          FROM ${given} WHERE p.id = given.id`,
    );
  },
  /** It sets the labels of these drafts, and of their packages. */
  async setDraftLabels(drafts: readonly PackageLabels[]) {
    const ids = drafts.map(({ id }) => id);
    const labels = drafts.map((it) => JSON.stringify(it.labels));
    await db.runFor(
      drafts,
      sql`WITH drafts AS (
              UPDATE revisions r SET labels = given.labels
              FROM unnest(${ids}::uuid[], ${labels}::jsonb[]) AS given (id, labels)
              WHERE r.id = given.id RETURNING r.package_id, given.labels)
            UPDATE packages p SET ${relabelled(sql`drafts.labels`)}
            FROM drafts WHERE p.id = drafts.package_id`,
    );
  },
  /** It brings each one's latest revision, upstream and last number in line with its revisions. */
  followRevisions: (ids: readonly string[]) => db.runFor(ids, followRevisions(db, ids)),
  /** It deletes those of them that have no revision. */
  deleteEmpty: (ids: readonly string[]): Promise<PackageKey[]> =>
    db.rowsFor(
      ids,
      sql`WITH gone AS (
            DELETE FROM packages p WHERE p.id = ANY(${ids})
              AND NOT EXISTS (SELECT FROM revisions WHERE package_id = p.id)
            RETURNING p.repository, p.name, p.last_number
          ) ${andTellReplaced(db, sql`SELECT repository, name FROM gone WHERE last_number > 0`)}
          SELECT repository, name AS package FROM gone`,
    ),
}));
