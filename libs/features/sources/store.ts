import type { GitCredential } from '#contract/remotes.js';
import type { PackageKey, RevisionName } from '#core/lifecycle/refs.js';
import { defineStore } from '#kernel/db.js';
import { within } from '#kernel/rights/reach.js';
import type { RecordOf } from '#platform/database/columns.js';
import { readPage, type Page, type PageRequest } from '#platform/database/paging.js';
import { allOf, sql, type Sql } from '#platform/database/sql.js';
import { defineJob } from '#platform/queue/job.js';
import { nameOfRevision } from '#revisions/storage/names.js';
import { byPackageRef, isAmong } from '#revisions/storage/packages.js';
import { SourceEntity } from './entities.js';

/** A source has the name of its package, so its record is also that package's key and scope. */
export interface SourceRecord extends RecordOf<SourceEntity>, PackageKey {
  readonly latest: RevisionName | null;
}

type SourceKey = { readonly id: string } | { readonly repository: string; readonly name: string };

export const sourceJob = defineJob<{ readonly id: string }>('source', { slots: () => 16 });

export const writesPackage = (repository: Sql, name: Sql): Sql =>
  sql`EXISTS (SELECT FROM sources writer
      WHERE writer.repository = ${repository} AND writer.name = ${name} AND writer.kind <> 'image')`;

const SELECT = sql`
  SELECT p.*, p.name AS package, ${nameOfRevision(
    sql`(SELECT latest_id FROM packages own
         WHERE own.repository = p.repository AND own.name = p.name AND p.kind <> 'image')`,
  )} AS latest
  FROM sources p`;

const isSource = (key: SourceKey): Sql =>
  'id' in key
    ? sql`p.id = ${key.id}`
    : sql`p.repository = ${key.repository} AND p.name = ${key.name}`;

/** A source's checks run one at a time, and at most one waits. */
function queueing(update: Sql): Sql {
  return sql`
    WITH woken AS (${update} RETURNING id)
    SELECT graphile_worker.add_job(${sourceJob.name}, json_build_object('id', id),
      queue_name => ${sourceJob.name} || ' ' || id, job_key => ${sourceJob.name} || ' ' || id)
    FROM woken`;
}

const ownerOf = ({ repository, name }: Pick<SourceRecord, 'repository' | 'name'>): string =>
  `the source ${repository}/${name}`;

/** A source's lock comes after its repository's, and before those of updates and packages. */
export const sourceStore = defineStore((db) => {
  const sources = db.repository(SourceEntity);
  const find = (key: SourceKey): Promise<SourceRecord | undefined> =>
    db.first(sql`${SELECT} WHERE ${isSource(key)}`);
  return {
    find,
    async lock(key: SourceKey): Promise<SourceRecord | undefined> {
      await db.run(sql`SELECT FROM sources p WHERE ${isSource(key)} FOR NO KEY UPDATE`);
      return find(key);
    },
    list(
      { repository, behind }: { repository?: string; behind?: boolean },
      page: PageRequest,
    ): Promise<Page<SourceRecord>> {
      const condition = allOf([
        within(db.readable, sql`p.repository`, sql`p.name`),
        repository === undefined ? undefined : sql`p.repository = ${repository}`,
        behind === undefined ? undefined : sql`p.is_behind = ${behind}`,
      ]);
      return readPage(db, sql`${SELECT} WHERE ${condition}`, byPackageRef('sources'), page);
    },
    insert: (source: Partial<SourceEntity>) => sources.insert(source),
    update: (id: string, change: Partial<SourceEntity>) => sources.update({ id }, change),
    delete: (id: string) => sources.delete({ id }),

    credentialOf: (source: SourceRecord): GitCredential =>
      source.sealedCredential
        ? (JSON.parse(db.secrets.open(source.sealedCredential, ownerOf(source))) as GitCredential)
        : {},
    seal: (key: Pick<SourceRecord, 'repository' | 'name'>, value: GitCredential): string | null =>
      Object.keys(value).length > 0 ? db.secrets.seal(JSON.stringify(value), ownerOf(key)) : null,

    wake: (id: string) =>
      db.run(queueing(sql`UPDATE sources SET requested = requested + 1 WHERE id = ${id}`)),
    /** The check sets the next time. The one set here counts only if that never ends. */
    wakeDue: () =>
      db.run(
        queueing(sql`
          UPDATE sources SET due_at = now() + interval '10 min' WHERE id IN (
            SELECT id FROM sources WHERE due_at <= now() FOR NO KEY UPDATE SKIP LOCKED)`),
      ),

    addProposals: (sourceId: string, release: string, ids: readonly string[]) =>
      db.runFor(
        ids,
        sql`INSERT INTO source_proposals (revision_id, source_id, package_id, release)
            SELECT r.id, s.id, r.package_id, ${release} FROM revisions r, sources s
            WHERE r.id = ANY(${ids}) AND s.id = ${sourceId} FOR KEY SHARE OF s
            ON CONFLICT DO NOTHING`,
      ),
    /** It gives the source's unpublished revisions of these packages that have no comment. */
    uncommented: (sourceId: string, keys: readonly PackageKey[]): Promise<string[]> =>
      db.valuesFor<string>(
        keys,
        sql`SELECT r.id FROM packages p
              JOIN source_proposals made ON made.source_id = ${sourceId} AND made.package_id = p.id
              JOIN revisions r ON r.id = made.revision_id
            WHERE ${isAmong(keys)} AND r.number IS NULL
              AND NOT EXISTS (SELECT FROM comments WHERE revision_id = r.id)`,
      ),
    deletePublishedProposals: () =>
      db.run(sql`DELETE FROM source_proposals made USING revisions r
                 WHERE r.id = made.revision_id AND r.number IS NOT NULL`),
    addRejections: (ids: readonly string[], at: Date) =>
      db.runFor(
        ids,
        sql`INSERT INTO source_rejections (source_id, release, package_id, rejected_at)
            SELECT DISTINCT source_id, release, package_id, ${at}::timestamptz FROM source_proposals
            WHERE revision_id = ANY(${ids})
            ON CONFLICT (source_id, release, package_id) DO UPDATE SET rejected_at = excluded.rejected_at`,
      ),
    /** A package that has been rebased since has taken a version by hand, so it counts no more. */
    rejecting: (sourceId: string, release: string): Promise<string[]> =>
      db.values<string>(
        sql`SELECT package_id FROM source_rejections turned
            WHERE source_id = ${sourceId} AND release = ${release} AND NOT EXISTS (
              SELECT FROM revisions WHERE package_id = turned.package_id AND origin = 'rebase'
                AND published_at > turned.rejected_at)`,
      ),
  };
});
