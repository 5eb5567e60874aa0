/** Writes and publications read waivers here. Asking for and granting them is a feature above. */
import { defineStore } from '#kernel/db.js';
import { inspectable, sql, type Sql } from '#platform/database/sql.js';
import type { WaiverEntity } from './entities.js';

/** The database's clock decides, at the moment of the statement, so that all processes agree. */
export const IS_LIVE = sql`(w.state = 'Granted' AND w.expires_at > clock_timestamp())`;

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
          WHERE package_id = ANY(${packageIds}) AND granted IS NOT NULL ORDER BY expires_at DESC, id`,
    ),
}));
