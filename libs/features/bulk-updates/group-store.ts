import type { GroupChange } from '#core/fleet/distinct-change.js';
import { defineStore, type Db } from '#kernel/db.js';
import type { Reach } from '#kernel/rights/caller.js';
import { known } from '#platform/attempts.js';
import {
  pageView,
  readPage,
  type Order,
  type Page,
  type PageRequest,
} from '#platform/database/paging.js';
import { sql, type Sql } from '#platform/database/sql.js';
import { SectionJoiner } from '#revisions/storage/sections.js';
import { BulkGroupEntity } from './entities.js';
import type { BulkGroupRecord } from './records.js';
import { targetCondition } from './target-store.js';

const EXAMPLES = 5;

const LARGEST_FIRST: Order<Omit<BulkGroupRecord, 'change'>> = {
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
    SELECT g.*,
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

async function changesOf(
  db: Db,
  updateId: string,
  keys: readonly string[],
): Promise<Map<string, GroupChange>> {
  const groups = await db.repository(BulkGroupEntity).find({ updateId, key: keys });
  const joiner = await SectionJoiner.load(db, groups);
  return new Map(
    groups.map(({ key, change: rest, sections }) => [key, joiner.join({ rest, sections })]),
  );
}

export const bulkGroupStore = defineStore((db) => ({
  /** It gives the changes of these groups, by key. */
  changesOf: (updateId: string, keys: readonly string[]) => changesOf(db, updateId, keys),
  /** Each group is counted over its members within reach. */
  async listGroups(
    id: string,
    filter: { within: Reach; group?: string },
    request: PageRequest,
  ): Promise<Page<BulkGroupRecord>> {
    const page = await readPage(
      db,
      groupsOf(id, targetCondition(id, filter)),
      LARGEST_FIRST,
      request,
    );
    const changes = await changesOf(
      db,
      id,
      page.items.map(({ key }) => key),
    );
    return pageView(page, (group) => ({ ...group, change: known(changes, group.key) }));
  },
}));
