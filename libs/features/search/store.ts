import type { PackageKey, RevisionName } from '#core/lifecycle/refs.js';
import { defineStore } from '#kernel/db.js';
import { within } from '#kernel/rights/reach.js';
import { columnsOf, type RecordOf } from '#platform/database/columns.js';
import { readPage, type Page, type PageRequest } from '#platform/database/paging.js';
import { sql, type Sql } from '#platform/database/sql.js';
import { RevisionEntity } from '#revisions/storage/entities.js';
import { nameOfRevision } from '#revisions/storage/names.js';
import { byPackageRef, conditionOf } from '#revisions/storage/packages.js';
import type { PackageFilter } from '#revisions/storage/records.js';
import { SearchFactsEntity } from './entities.js';

type StoredFacts = RecordOf<SearchFactsEntity>;

export interface UpstreamRecord extends PackageKey {
  readonly latest: RevisionName | null;
  /** The newest comes first. */
  readonly revisions: readonly {
    readonly revision: RevisionName;
    readonly downstreams: number;
    readonly unpublished: number;
  }[];
}

function selectUpstreams(filter: PackageFilter, withUnpublished: boolean): Sql {
  const counts = withUnpublished ? sql`true` : sql`p.latest_id IS NOT NULL`;
  const downstreams = sql`FROM packages p
    WHERE p.upstream_package_id = u.id AND ${counts} AND ${conditionOf(filter)}`;
  const use = sql`json_build_object(
    'revision', ${nameOfRevision(sql`r.id`)}, 'downstreams', used.downstreams,
    'unpublished', used.downstreams - used.published)`;
  const revisions = sql`(
    SELECT json_agg(${use} ORDER BY r.number DESC)
    FROM (SELECT p.upstream_id, count(*) AS downstreams, count(p.latest_id) AS published
          ${downstreams} GROUP BY 1) used
    JOIN revisions r ON r.id = used.upstream_id)`;
  return sql`
    SELECT p.repository, p.name AS package, p.latest, p.revisions FROM (
      SELECT u.repository, u.name, ${nameOfRevision(sql`u.latest_id`)} AS latest,
        ${revisions} AS revisions
      FROM packages u
      WHERE ${within(filter.within, sql`u.repository`, sql`u.name`)}
        AND EXISTS (SELECT ${downstreams})) p
    WHERE true`;
}

export const searchStore = defineStore((db) => ({
  facts: (packageId: readonly string[]): Promise<StoredFacts[]> =>
    db.repository(SearchFactsEntity).find({ packageId }),
  /** It leaves out a package that is being deleted, and waits for no write. */
  async saveFacts(rows: readonly StoredFacts[]) {
    const { given, columns } = db
      .repository(SearchFactsEntity)
      .batch(columnsOf(SearchFactsEntity), rows);
    // They go in one order, so that two searches can't deadlock.
    await db.runFor(
      rows,
      sql`INSERT INTO search_facts (${columns})
          SELECT given.* FROM ${given} JOIN packages p ON p.id = given.package_id
          ORDER BY p.id FOR KEY SHARE OF p SKIP LOCKED
          ON CONFLICT (package_id) DO UPDATE SET stamp = excluded.stamp, facts = excluded.facts`,
    );
  },
  manifests: (id: readonly string[]) =>
    db.repository(RevisionEntity).find({ id }, { select: ['id', 'manifest'] }),
  /** It lists the upstreams of the packages that the filter takes, within its reach. */
  upstreams: (
    filter: PackageFilter,
    page: PageRequest,
    withUnpublished: boolean,
  ): Promise<Page<UpstreamRecord>> =>
    readPage(db, selectUpstreams(filter, withUnpublished), byPackageRef('upstreams'), page),
}));
