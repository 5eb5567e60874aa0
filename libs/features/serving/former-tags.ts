/**
 * A tag's commit holds its package's path, so a moved revision gets another. The former one stays
 * where it was served, since the Kptfiles of copies name it.
 */
import type { PackageKey } from '#core/lifecycle/refs.js';
import { defineStore } from '#kernel/db.js';
import { commitOf } from '#platform/contents/git-objects.js';
import type { Manifest } from '#platform/contents/manifest.js';
import { sql } from '#platform/database/sql.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import { FormerTagEntity } from './entities.js';
import type { FormerTag } from './records.js';

const IS_TAKEN = sql`EXISTS (
  SELECT FROM packages p JOIN revisions r ON r.package_id = p.id
  WHERE p.repository = f.repository AND p.name = f.package AND r.commit IS NOT NULL
    AND coalesce('v' || r.number, r.workspace) = f.version)`;

export const formerTagStore = defineStore((db) => ({
  save: (tags: readonly FormerTag[]) =>
    db.repository(FormerTagEntity).insertMany(tags, { onConflict: 'replace' }),
  of: (revisionId: readonly string[]): Promise<FormerTag[]> =>
    db.repository(FormerTagEntity).find({ revisionId }),
  /** Where packages have followed each other under one name, a tag is that of the latest. */
  list: (repository: string, prefix: string): Promise<FormerTag[]> =>
    db.rows(
      sql`SELECT DISTINCT ON (f.package, f.version) f.*
          FROM former_tags f JOIN revisions ON id = f.revision_id
          WHERE f.repository = ${repository} AND starts_with(f.package || '/' || f.version, ${prefix})
            AND NOT ${IS_TAKEN}
          ORDER BY f.package, f.version, published_at DESC`,
    ),
}));

/** It gives the commit of a published revision's files under any name. */
export function commitUnder(
  { repository, package: name }: PackageKey,
  { number, workspace, publishedAt, publishedBy }: RevisionRecord,
  manifest: Manifest,
): string {
  if (!publishedAt || publishedBy === null) throw new Error(`${workspace} is not published`);
  const publication = { repository, package: name, number, workspace, publishedAt, publishedBy };
  return commitOf(publication, manifest).id;
}
