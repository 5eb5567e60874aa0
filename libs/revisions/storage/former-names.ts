/** A package keeps its id when it moves. Its former names tell where it was, and until when. */
import type { PackageKey } from '#core/lifecycle/refs.js';
import { defineStore } from '#kernel/db.js';
import type { HistorySpan } from '#kernel/storage/journal.js';
import { sql, type Sql } from '#platform/database/sql.js';
import type { PackageRecord } from './records.js';

/** It selects each name that a package has had, with the range of audit records that fell under it. */
export const NAMES_HELD = sql`
  SELECT *, lag(last_record, 1, 0::bigint) OVER (PARTITION BY package_id ORDER BY last_record) AS after_record
  FROM (SELECT package_id, repository, package, last_record FROM former_names
        UNION ALL SELECT id, repository, name, 9223372036854775807 FROM packages) names`;

const isNamed = ({ repository, package: name }: PackageKey): Sql =>
  sql`f.repository = ${repository} AND f.package = ${name}`;

export const formerNameStore = defineStore((db) => ({
  /** The caller holds the package's lock, so no earlier record of it is yet to commit. */
  add: ({ id, repository, package: name }: PackageRecord) =>
    db.run(
      sql`INSERT INTO former_names (package_id, repository, package, last_record)
          SELECT ${id}::uuid, ${repository}, ${name}, max(id) FROM audit_records`,
    ),
  /** The first name comes first. */
  of: (packageId: string): Promise<PackageKey[]> =>
    db.rows(
      sql`SELECT repository, package FROM former_names WHERE package_id = ${packageId} ORDER BY last_record`,
    ),
  /** It gives the present name of the package that last left this one. */
  successorOf: (key: PackageKey): Promise<PackageKey | undefined> =>
    db.first(
      sql`SELECT p.repository, p.name AS package FROM former_names f JOIN packages p ON p.id = f.package_id
          WHERE ${isNamed(key)} ORDER BY last_record DESC LIMIT 1`,
    ),
  /** It tells whether a package that is older than this one has left the name. */
  wasLeftBefore: (key: PackageKey, packageId: string): Promise<boolean> =>
    db.hasRows(
      sql`SELECT p.id FROM former_names f JOIN packages p ON p.id = f.package_id
          WHERE ${isNamed(key)} AND p.created_at < (SELECT created_at FROM packages WHERE id = ${packageId})`,
    ),
  /** A package that never moved also has the records of deleted namesakes, but none of one that left. */
  historyOf: (packageId: string): Promise<HistorySpan[]> =>
    db.rows(
      sql`SELECT held.repository, held.package, held.last_record,
            greatest(after_record, (
              SELECT max(f.last_record) FROM former_names f
              WHERE (f.repository, f.package) = (held.repository, held.package)
                AND f.last_record < held.last_record)) AS after_record,
            CASE WHEN count(*) OVER () > 1 THEN p.created_at END AS since
          FROM (${NAMES_HELD}) held JOIN packages p ON p.id = held.package_id
          WHERE held.package_id = ${packageId}`,
    ),
}));
