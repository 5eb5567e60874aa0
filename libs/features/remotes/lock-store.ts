import { defineStore } from '#kernel/db.js';
import { sql, type Sql } from '#platform/database/sql.js';
import { normalisedUrl } from './address.js';
import { UnresolvedLockEntity } from './entities.js';
import type { UpstreamLink, UnresolvedLock, RemoteSetting } from './records.js';

/** It tests whether the lock `l` names a folder in this directory of this remote. */
function pointsInto(url: unknown, directory: unknown): Sql {
  return sql`l.url = ${url} AND (${directory} = '' OR starts_with(l.path || '/', ${directory} || '/'))`;
}

/** It selects the remotes that have yet to try a lock of this repository. */
export function awaitedRemotes(repository: unknown): Sql {
  return sql`
    SELECT source.repository FROM remotes source WHERE EXISTS (
      SELECT FROM unresolved_locks l WHERE l.repository = ${repository} AND l.tried IS NULL
        AND ${pointsInto(sql`source.normalised_url`, sql`source.directory`)})`;
}

function kptfileOf(revision: Sql): Sql {
  return sql`(
  SELECT file ->> 'hash' FROM json_array_elements(${revision}.manifest) file
  WHERE file ->> 'path' = 'Kptfile')`;
}

export const lockStore = defineStore((db) => ({
  addLocks: (locks: readonly UnresolvedLock[]) =>
    db.repository(UnresolvedLockEntity).insertMany(locks, { except: ['tried', 'reason'] }),
  /** It gives the repositories whose remotes have yet to try one of this repository's locks. */
  awaitedBy: (repository: string): Promise<string[]> => db.values(awaitedRemotes(repository)),
  /** It gives some locks that point into this remote, and weren't tried against these refs. */
  locksInto: (
    { url, directory }: RemoteSetting,
    refsDigest: string,
    limit: number,
  ): Promise<UnresolvedLock[]> =>
    db.rows(
      sql`SELECT * FROM unresolved_locks l
          WHERE ${pointsInto(normalisedUrl(url), directory)} AND tried IS DISTINCT FROM ${refsDigest}
          ORDER BY path, commit LIMIT ${limit}`,
    ),
  failLocks: (failures: readonly { revisionId: string; reason: string; tried: string }[]) =>
    db.repository(UnresolvedLockEntity).updateMany(['revisionId', 'reason', 'tried'], failures),
  /** It marks the untried locks, so that their repositories don't wait for an unreadable remote. */
  putOffLocks: ({ url, directory }: RemoteSetting, reason: string): Promise<string[]> =>
    db.values(
      sql`UPDATE unresolved_locks l SET reason = ${reason}, tried = ''
          WHERE ${pointsInto(normalisedUrl(url), directory)} AND tried IS NULL RETURNING repository`,
    ),
  /**
   * It finds the locks that name a commit that Stemma made, here or on the server that pushed it.
   * Such a commit holds a package under its own name, so only those of that name are read, and
   * the tags that moved packages have left.
   */
  linksByCommit: (repository: string): Promise<UpstreamLink[]> =>
    db.rows(
      sql`SELECT l.revision_id, f.revision_id AS upstream_id
          FROM unresolved_locks l JOIN former_tags f ON f.commit = l.commit
          WHERE l.repository = ${repository}
          UNION (SELECT DISTINCT ON (l.revision_id) l.revision_id, r.id AS upstream_id
          FROM unresolved_locks l
            JOIN repositories home ON ${repository} IN (l.repository, home.name)
            JOIN packages p ON p.repository = home.name AND p.name = l.path
            JOIN revisions r ON r.package_id = p.id
          WHERE (p.repository, p.name) <> (l.repository, l.package) AND r.number IS NOT NULL
            AND (l.commit IN (r.commit, r.source ->> 'formerCommit') OR EXISTS (
              SELECT FROM main_commits c JOIN main_entries e USING (repository)
              WHERE c.repository = p.repository AND c.id = l.commit AND e.package = p.name
                AND e.since <= c.position AND c.position < e.until
                AND e.manifest::text = r.manifest::text))
          ORDER BY l.revision_id, r.position)`,
    ),
  /**
   * It sets the upstreams, drops the locks, and gives the revisions that changed. What was made here
   * of such a revision meanwhile, with the same Kptfile, has that upstream too. An untouched draft
   * has only its parent's upstream until its own is known.
   */
  link(links: readonly UpstreamLink[]): Promise<string[]> {
    const [ids, upstreams] = [links.map((it) => it.revisionId), links.map((it) => it.upstreamId)];
    return db.valuesFor(
      links,
      sql`WITH resolved AS (DELETE FROM unresolved_locks WHERE revision_id = ANY(${ids}))
          UPDATE revisions r SET upstream_id = given.upstream_id
          FROM unnest(${ids}::uuid[], ${upstreams}::uuid[]) AS given (id, upstream_id)
            JOIN revisions holder ON holder.id = given.id
          WHERE r.package_id = holder.package_id AND r.upstream_id IS DISTINCT FROM given.upstream_id
            AND CASE WHEN r.id = holder.id
              THEN r.upstream_id IS NULL OR (r.published_at IS NULL AND NOT r.edited)
              ELSE r.upstream_id IS NULL AND r.origin <> 'import'
                AND ${kptfileOf(sql`r`)} = ${kptfileOf(sql`holder`)} END
          RETURNING r.id`,
    );
  },
}));
