/** A new revision's record follows from what is around it, so it is known before it is stored. */
import type { PackageKey, RevisionName } from '#core/lifecycle/refs.js';
import { defineStore } from '#kernel/db.js';
import { only } from '#platform/attempts.js';
import { sql } from '#platform/database/sql.js';
import { ADMISSION_STAMP } from './admission.js';
import { nameOfRevision } from './names.js';
import type { RevisionRecord, WorkspaceKey } from './records.js';
import { keyRows } from './packages.js';
import { isVendored, remoteMode } from './revisions.js';
import { liveWaiverIds } from './waivers.js';

export type RepositoryRules = Pick<
  RevisionRecord,
  'approvalRule' | 'freezes' | 'remoteMode' | 'admissionStamp'
>;

interface Wanted {
  readonly sourceIds: readonly string[];
  readonly workspaces: readonly WorkspaceKey[];
  readonly packages: readonly PackageKey[];
}

/** Each list holds those of the wanted that exist. */
interface Surroundings {
  readonly sources: readonly RevisionName[];
  readonly workspaces: readonly WorkspaceKey[];
  readonly repositories: readonly (RepositoryRules & { readonly name: string })[];
  /** Only their sources write these packages. */
  readonly vendored: readonly PackageKey[];
  /** These are the live waivers of the workspaces' packages. */
  readonly liveWaiverIds: readonly string[];
}

export const surroundingsStore = defineStore((db) => ({
  /** It comes after the packages' locks, and keeps the sources from being deleted. */
  async hold({ sourceIds, workspaces, packages }: Wanted): Promise<Surroundings> {
    const repositories = packages.map(({ repository }) => repository);
    const packageIds = workspaces.map(({ packageId }) => packageId);
    const names = workspaces.map(({ workspace }) => workspace);
    return only(
      await db.rows<Surroundings>(
        sql`SELECT
          array_to_json(ARRAY(
            SELECT ${nameOfRevision(sql`held.id`)} FROM revisions held
            WHERE id = ANY(${[...new Set(sourceIds)]}) ORDER BY id FOR KEY SHARE OF held)) AS sources,
          array_to_json(ARRAY(
            SELECT json_build_object('packageId', package_id, 'workspace', workspace) FROM revisions
            WHERE (package_id, workspace) IN (SELECT * FROM unnest(${packageIds}::uuid[], ${names}::text[]))
          )) AS workspaces,
          array_to_json(ARRAY(
            SELECT json_build_object('repository', repository, 'package', name) FROM ${keyRows(packages)}
            WHERE ${isVendored(db, sql`given.repository`, sql`given.name`)})) AS vendored,
          ${liveWaiverIds(sql`ANY(${packageIds}::uuid[])`)} AS live_waiver_ids,
          array_to_json(ARRAY(
            SELECT json_build_object('name', own.name, 'approvalRule', approval, 'freezes', freezes,
              'remoteMode', ${remoteMode(db, sql`own.name`)}, 'admissionStamp', ${ADMISSION_STAMP})
            FROM repositories own WHERE name = ANY(${[...new Set(repositories)]}))) AS repositories`,
      ),
    );
  },
}));
