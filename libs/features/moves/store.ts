/** Every table that names a package by its repository and path is listed here, or stays with the place. */
import { packageRef, type PackageKey } from '#core/lifecycle/refs.js';
import { defineStore } from '#kernel/db.js';
import { sql, type Sql } from '#platform/database/sql.js';
import type { PackageRecord } from '#revisions/storage/records.js';
import { ConfirmationEntity } from '../dry-runs/entities.js';

const isAt = ({ repository, package: name }: PackageKey, table: Sql): Sql =>
  sql`${table}.repository = ${repository} AND ${table}.package = ${name}`;

export const moveStore = defineStore((db) => ({
  async rename(pkg: PackageRecord, to: PackageKey) {
    const { id, createdAt } = pkg;
    const from = packageRef(pkg);
    const named = sql`repository = ${to.repository}, package = ${to.package}`;
    const revisions = sql`SELECT id FROM revisions WHERE package_id = ${id}`;
    const statements = [
      sql`UPDATE packages SET repository = ${to.repository}, name = ${to.package} WHERE id = ${id}`,
      sql`UPDATE revisions SET repository = ${to.repository} WHERE package_id = ${id}`,
      sql`UPDATE rollouts SET ${named} WHERE package_id = ${id}`,
      sql`UPDATE rollouts SET depends_on = (depends_on - ${from}::text) || to_jsonb(${packageRef(to)}::text)
          WHERE is_latest AND depends_on ? ${from}`,
      sql`UPDATE bindings SET ${named} WHERE package_id = ${id}`,
      sql`UPDATE unresolved_locks SET ${named} WHERE revision_id IN (${revisions})`,
      // An update that is older than the package had a namesake as its target, unless it made this one.
      sql`UPDATE bulk_targets t SET ${named} FROM bulk_updates u
          WHERE u.id = t.update_id AND ${isAt(pkg, sql`t`)}
            AND (u.created_at >= ${createdAt} OR t.revision_id IN (${revisions}))`,
      sql`DELETE FROM variant_orphans WHERE package_id = ${id}`,
    ];
    for (const statement of statements) await db.run(statement);
  },
  dropConfirmations: (revisionId: readonly string[]) =>
    db.repository(ConfirmationEntity).delete({ revisionId }),
  /** It gives a package that has the name, or that lies above or below it. */
  overlapping: (to: PackageKey, exceptId: string): Promise<PackageKey | undefined> =>
    db.first(
      sql`SELECT repository, name AS package FROM packages
          WHERE repository = ${to.repository} AND id <> ${exceptId}
            AND (starts_with(name || '/', ${`${to.package}/`}) OR starts_with(${to.package}, name || '/'))
          LIMIT 1`,
    ),
  /** It gives the ids of the updates that have yet to finish with the package. */
  unfinishedUpdates: (key: PackageKey): Promise<string[]> =>
    db.values(
      sql`SELECT u.id FROM bulk_updates u JOIN bulk_targets t ON t.update_id = u.id
          WHERE u.finished_at IS NULL AND t.stage <> 'settled' AND ${isAt(key, sql`t`)}`,
    ),
  /** It gives the latest revisions and the drafts that stand on what was once served there. */
  copiesOfFormerTags: (repository: string): Promise<{ id: string; commit: string }[]> =>
    db.rows(
      sql`SELECT r.id, f.commit FROM former_tags f
            JOIN revisions r ON r.upstream_id = f.revision_id JOIN packages p ON p.id = r.package_id
          WHERE f.repository = ${repository} AND (r.id = p.latest_id OR r.number IS NULL)
          ORDER BY r.position`,
    ),
}));
