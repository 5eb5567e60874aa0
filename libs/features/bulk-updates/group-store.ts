import type { GroupChange } from '#core/fleet/distinct-change.js';
import { localName, withLocal } from '#core/fleet/local-sides.js';
import { defineStore, type Db } from '#kernel/db.js';
import type { Reach } from '#kernel/rights/caller.js';
import { blobStore } from '#kernel/storage/blobs.js';
import { known } from '#platform/attempts.js';
import { sectionHashes, SectionJoiner } from '#platform/contents/sections.js';
import {
  pageView,
  readPage,
  type Order,
  type Page,
  type PageRequest,
} from '#platform/database/paging.js';
import { inspectable, sql, type Sql } from '#platform/database/sql.js';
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
      SELECT t.group_key, t.joined, ${MEMBER_STATE} AS state,
        t.revision_id IN (SELECT id FROM revisions WHERE held_at IS NOT NULL) AS is_held
      FROM bulk_targets t
      WHERE ${condition} AND t.group_key IS NOT NULL)
    SELECT g.*,
      (SELECT json_agg(json_build_object('package', repository || '/' || package, 'values', placeholders))
       FROM (SELECT * FROM bulk_targets t WHERE ${condition} AND t.group_key = g.key
             ORDER BY t.position LIMIT ${EXAMPLES}) AS first) AS examples
    FROM (
      SELECT group_key AS key, count(*)::int AS size, max(joined) AS version,
        count(*) FILTER (WHERE is_held AND state = 'proposed')::int AS held,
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
  const joiner = new SectionJoiner(await blobStore(db).read(sectionHashes(groups)));
  return new Map(
    groups.map(({ key, change: rest, sections }) => [key, joiner.join({ rest, sections })]),
  );
}

interface SharedValue {
  readonly key: string;
  readonly name: string;
  readonly value: string;
}

/** A group shows the local side of a conflict where all its members have the same. */
async function withSharedLocals(
  db: Db,
  condition: Sql,
  changes: Map<string, GroupChange>,
): Promise<Map<string, GroupChange>> {
  const keys = [...changes].flatMap(([key, { conflicts }]) => (conflicts.length > 0 ? key : []));
  const shared = await db.rowsFor<SharedValue>(
    keys,
    sql`SELECT t.group_key AS key, v.key AS name, min(v.value) AS value
        FROM bulk_targets t, jsonb_each_text(${inspectable(sql`t.placeholders`)}) v
        WHERE ${condition} AND t.group_key = ANY(${keys}) AND v.key LIKE 'local.%'
        GROUP BY 1, 2 HAVING min(v.value) = max(v.value)`,
  );
  for (const { key, name, value } of shared) {
    const change = known(changes, key);
    const conflicts = change.conflicts.map((each) =>
      localName(each) === name ? withLocal(each, value) : each,
    );
    changes.set(key, { ...change, conflicts });
  }
  return changes;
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
    const condition = targetCondition(id, filter);
    const page = await readPage(db, groupsOf(id, condition), LARGEST_FIRST, request);
    const keys = page.items.map(({ key }) => key);
    const changes = await withSharedLocals(db, condition, await changesOf(db, id, keys));
    return pageView(page, (group) => ({ ...group, change: known(changes, group.key) }));
  },
}));
