import { defineStore } from '#kernel/db.js';
import type { Reach } from '#kernel/rights/caller.js';
import { readPage, type Order, type PageRequest } from '#platform/database/paging.js';
import { sql, type Sql } from '#platform/database/sql.js';
import type { BulkGroupRecord } from './records.js';
import { targetCondition } from './target-store.js';

const EXAMPLES = 5;

const LARGEST_FIRST: Order<BulkGroupRecord> = {
  name: 'bulk-groups',
  by: sql`g.size DESC, g.key`,
  keyOf: ({ size, key }) => `${size}-${key}`,
  keyPattern: /^\d{1,9}-[0-9a-f]+$/,
  after(cursor) {
    const [size, key] = cursor.split('-');
    return sql`(g.size < ${size} OR (g.size = ${size} AND g.key > ${key}))`;
  },
};

/** A member counts at its revision's lifecycle, or as edited if its content has changed. */
const MEMBER_STATE = sql`
  CASE WHEN t.stage = 'resolving' THEN 'resolving' WHEN t.revision_id IS NOT NULL THEN coalesce((
    SELECT CASE WHEN r.digest <> t.digest THEN 'edited' WHEN r.number IS NOT NULL THEN 'published'
      ELSE lower(r.lifecycle) END
    FROM revisions r WHERE r.id = t.revision_id), 'discarded') END`;

function groupsOf(id: string, condition: Sql): Sql {
  const count = (state: string): Sql =>
    sql`${state}::text, count(*) FILTER (WHERE state = ${state})`;
  return sql`
    WITH members AS MATERIALIZED (
      SELECT t.group_key, t.joined, ${MEMBER_STATE} AS state FROM bulk_targets t
      WHERE ${condition} AND t.group_key IS NOT NULL)
    SELECT g.*, (SELECT change FROM bulk_groups WHERE update_id = ${id} AND key = g.key) AS change,
      (SELECT json_agg(json_build_object('package', repository || '/' || package, 'values', placeholders))
       FROM (SELECT * FROM bulk_targets t WHERE ${condition} AND t.group_key = g.key
             ORDER BY t.position LIMIT ${EXAMPLES}) AS first) AS examples
    FROM (
      SELECT group_key AS key, count(*)::int AS size, max(joined) AS version,
        json_build_object(${count('draft')}, ${count('proposed')}, ${count('published')},
          ${count('discarded')}, ${count('resolving')}, ${count('edited')}) AS counts
      FROM members GROUP BY group_key) AS g
    WHERE true`;
}

export const bulkGroupStore = defineStore((db) => ({
  /** Each group is counted over its members within reach. */
  listGroups: (id: string, filter: { within: Reach; group?: string }, page: PageRequest) =>
    readPage<BulkGroupRecord>(db, groupsOf(id, targetCondition(id, filter)), LARGEST_FIRST, page),
}));
