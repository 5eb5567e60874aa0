import type { WaiverState } from '#contract/waivers.js';
import type { ApprovalRule } from '#core/lifecycle/approval.js';
import { packageRef, type PackageKey, type RevisionName } from '#core/lifecycle/refs.js';
import { defineStore } from '#kernel/db.js';
import type { Reach } from '#kernel/rights/caller.js';
import { within } from '#kernel/rights/reach.js';
import { matching, type RecordOf } from '#platform/database/columns.js';
import { byPosition, readPage, type Page, type PageRequest } from '#platform/database/paging.js';
import { allOf, sql, type Sql } from '#platform/database/sql.js';
import { defineJob } from '#platform/queue/job.js';
import { WaiverEntity } from '#revisions/storage/entities.js';
import { nameOfRevision } from '#revisions/storage/names.js';

export const waiversJob = defineJob<{ readonly packageId: string }>('waivers');

export type StoredWaiver = RecordOf<WaiverEntity, 'position'>;

export interface WaiverRecord extends StoredWaiver, PackageKey {
  /** This is its state now, though no job may have stored its expiry yet. */
  readonly standing: WaiverState;
  readonly latestId: string | null;
  readonly blueprint: PackageKey;
  /** This is the rule of the blueprint's repository. */
  readonly approvalRule: ApprovalRule;
  readonly return: RevisionName | null;
}

export interface WaiverFilter {
  readonly readable: Reach;
  readonly approvable: Reach;
  readonly packageId?: string;
  readonly blueprintId?: string;
  readonly state?: WaiverState;
  readonly open?: boolean;
  /** With this, only the requests that the user may grant under one of these names are listed. */
  readonly waitingFor?: { readonly user: string; readonly names: readonly string[] };
}

const IS_OPEN = sql`w.state IN ('Requested', 'Granted')`;
const HAS_LAPSED = sql`(${IS_OPEN} AND w.expires_at <= clock_timestamp())`;
const STANDING = sql`CASE WHEN ${HAS_LAPSED} THEN 'Expired' ELSE w.state END`;
const HAS_STALE_RETURN = sql`EXISTS (
  SELECT FROM revisions r JOIN packages p ON p.id = r.package_id
  WHERE r.id = w.return_id AND r.number IS NULL AND NOT r.edited AND r.parent_id <> p.latest_id)`;

const SELECT = sql`
  SELECT w.*, ${STANDING} AS standing, p.repository, p.name AS package, p.latest_id,
    json_build_object('repository', b.repository, 'package', b.name) AS blueprint,
    home.approval AS approval_rule, ${nameOfRevision(sql`w.return_id`)} AS return
  FROM waivers w JOIN packages p ON p.id = w.package_id JOIN packages b ON b.id = w.blueprint_id
    JOIN repositories home ON home.name = b.repository`;

const NEWEST_FIRST = byPosition<WaiverRecord>('waivers', sql`w.position`);

/** This is `counts` in SQL. */
function isWaitingFor({ user, names }: NonNullable<WaiverFilter['waitingFor']>): Sql {
  const rule = sql`home.approval::jsonb`;
  return sql`${STANDING} = 'Requested'
    AND (${rule} -> 'approvers' = '[]' OR ${rule} -> 'approvers' ?| ${names}::text[])
    AND (${rule} -> 'allowSelf' = 'true' OR w.requested_by <> ${user})`;
}

function conditionOf(filter: WaiverFilter): Sql {
  const { readable, approvable, state, open, waitingFor } = filter;
  const isApprovable = within(approvable, sql`b.repository`, sql`b.name`);
  return allOf([
    sql`(${within(readable, sql`p.repository`, sql`p.name`)} OR ${isApprovable})`,
    matching(filter, ['packageId', 'blueprintId'], 'w'),
    state && sql`${STANDING} = ${state}`,
    open === undefined ? undefined : sql`(${IS_OPEN} AND NOT ${HAS_LAPSED}) = ${open}`,
    waitingFor && sql`${isApprovable} AND ${isWaitingFor(waitingFor)}`,
  ]);
}

/** Its package's lock guards a waiver, so a change to one and a publication never overlap. */
export const waiverStore = defineStore((db) => ({
  find: (id: string): Promise<WaiverRecord | undefined> =>
    db.first(sql`${SELECT} WHERE w.id = ${id}`),
  ofPackage: (packageId: string): Promise<WaiverRecord[]> =>
    db.rows(sql`${SELECT} WHERE w.package_id = ${packageId} ORDER BY w.position`),
  /** It takes the package's lock, and then reads its waivers. */
  async lock(packageId: string): Promise<WaiverRecord[]> {
    await db.run(sql`SELECT FROM packages WHERE id = ${packageId} FOR NO KEY UPDATE`);
    return this.ofPackage(packageId);
  },
  /** It gives the waivers of these packages, and those of their rules. */
  concerning: (packages: readonly PackageKey[]): Promise<WaiverRecord[]> =>
    db.rows(
      sql`${SELECT} WHERE ARRAY[p.repository || '/' || p.name, b.repository || '/' || b.name]
            && ${packages.map(packageRef)}::text[]`,
    ),
  list: (filter: WaiverFilter, page: PageRequest): Promise<Page<WaiverRecord>> =>
    readPage(db, sql`${SELECT} WHERE ${conditionOf(filter)}`, NEWEST_FIRST, page),
  insert: (waivers: readonly StoredWaiver[]) =>
    db.repository(WaiverEntity).insertMany(waivers, { except: ['position'] }),
  update: (waivers: readonly StoredWaiver[]) =>
    db
      .repository(WaiverEntity)
      .updateMany(
        ['id', 'state', 'change', 'granted', 'ended', 'owesReturn', 'returnId', 'returnFailure'],
        waivers,
      ),
  wakeAt: (packageId: string, at: Date) =>
    db.run(
      sql`SELECT FROM graphile_worker.add_job(${waiversJob.name},
            ${JSON.stringify({ packageId })}::json, run_at => ${at})`,
    ),
  /** It queues the work whose job was given up, and the end of returns that were overtaken. */
  wakeDue: () =>
    db.run(
      sql`SELECT graphile_worker.add_job(${waiversJob.name}, json_build_object('packageId', package_id),
            job_key => ${waiversJob.name} || ' ' || package_id)
          FROM waivers w WHERE ${HAS_LAPSED} OR owes_return OR ${HAS_STALE_RETURN} GROUP BY package_id`,
    ),
}));
