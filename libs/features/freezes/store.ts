import { defineStore } from '#kernel/db.js';
import { within } from '#kernel/rights/reach.js';
import { only } from '#platform/attempts.js';
import { sql } from '#platform/database/sql.js';
import { defineJob } from '#platform/queue/job.js';
import type { RevisionRecord } from '#revisions/storage/records.js';

export const thawJob = defineJob<{ readonly repository: string }>('thaw');

export const freezeStore = defineStore((db) => ({
  /** It gives the repositories in which a proposal is held. */
  holding: (): Promise<Pick<RevisionRecord, 'repository' | 'freezes'>[]> =>
    db.rows(
      sql`SELECT name AS repository, freezes FROM repositories
          WHERE name IN (SELECT repository FROM revisions WHERE held_at IS NOT NULL)`,
    ),
  /** Those that were held first come first. */
  held: (repository: string, limit: number): Promise<Pick<RevisionRecord, 'id' | 'packageId'>[]> =>
    db.rows(
      sql`SELECT id, package_id FROM revisions WHERE repository = ${repository} AND held_at IS NOT NULL
          ORDER BY held_at LIMIT ${limit}`,
    ),
  /** It counts only what `db.readable` covers. */
  async countHeld(repository: string): Promise<number> {
    const count = sql`SELECT count(*)::int FROM revisions r JOIN packages p ON p.id = r.package_id
      WHERE r.repository = ${repository} AND r.held_at IS NOT NULL
        AND ${within(db.readable, sql`r.repository`, sql`p.name`)}`;
    return only(await db.values<number>(count));
  },
  /** The key keeps one job waiting, and the queue's name keeps it from overtaking a running one. */
  wake: (repositories: readonly string[]) =>
    db.runFor(
      repositories,
      sql`SELECT graphile_worker.add_job(${thawJob.name}, json_build_object('repository', repository),
            queue_name => ${thawJob.name} || ' ' || repository, job_key => ${thawJob.name} || ' ' || repository)
          FROM unnest(${repositories}::text[]) AS given (repository)`,
    ),
}));
