/** Writes and publications read waivers here. Asking for and granting them is a feature above. */
import { defineStore } from '#kernel/db.js';
import { inspectable, sql, type Sql } from '#platform/database/sql.js';
import type { WaiverEntity } from './entities.js';

/** The database's clock decides, at the moment of the statement, so that all processes agree. */
const isUnexpired = (row: Sql): Sql =>
  sql`(${row}.state = 'Granted' AND ${row}.expires_at > clock_timestamp())`;

function allowedBy(row: Sql): Sql {
  const [rule, change] = [inspectable(sql`${row}.rule`), inspectable(sql`${row}.change`)];
  return sql`(${row}.blueprint_id, ${row}.key, ${rule} -> 'path', ${change} -> 'path', ${change} -> 'value')`;
}

/** A render names the waiver that it used, so that one lives on in a renewal of the same value. */
const IS_LIVE = sql`(${isUnexpired(sql`w`)} OR w.granted IS NOT NULL AND EXISTS (
  SELECT FROM waivers renewal WHERE renewal.package_id = w.package_id AND ${isUnexpired(sql`renewal`)}
    AND ${allowedBy(sql`renewal`)} IS NOT DISTINCT FROM ${allowedBy(sql`w`)}))`;

/** It selects the ids of the live waivers of the packages whose id fits `= packageId`. */
export function liveWaiverIds(packageId: Sql): Sql {
  return sql`ARRAY(SELECT w.id::text FROM waivers w WHERE w.package_id = ${packageId} AND ${IS_LIVE})`;
}

/** It selects what a row of `revisions` holds by waivers, or NULL if its package never had one. */
export function waivedIn(row: Sql): Sql {
  return sql`CASE WHEN EXISTS (
      SELECT FROM waivers w WHERE w.package_id = ${row}.package_id AND w.granted IS NOT NULL)
    THEN coalesce(${inspectable(sql`${row}.render`)} -> 'waived', '[]') END`;
}

export interface GrantedWaiver extends Pick<
  WaiverEntity,
  'id' | 'packageId' | 'blueprintId' | 'rule' | 'key' | 'change'
> {
  readonly isLive: boolean;
}

export const grantedWaiverStore = defineStore((db) => ({
  /** It gives all that these packages were ever granted. The one that lasts longest comes first. */
  of: (packageIds: readonly string[]): Promise<GrantedWaiver[]> =>
    db.rowsFor(
      packageIds,
      sql`SELECT id, package_id, blueprint_id, rule, key, change, ${IS_LIVE} AS is_live FROM waivers w
          WHERE package_id = ANY(${packageIds}) AND granted IS NOT NULL
          ORDER BY state = 'Granted' DESC, expires_at DESC, id`,
    ),
}));
