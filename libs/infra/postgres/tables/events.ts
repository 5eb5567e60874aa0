import type { EventRecord, EventStore } from '#application/events/ports.js';
import { sql, type Session } from '../sql.js';

const PRUNE_BATCH = 10_000;

/** The driver gives a `bigint` as text. */
type EventRow = Omit<EventRecord, 'number'> & { number: string };

export function eventStore(db: Session): EventStore {
  return {
    async range() {
      const row = await db.first<{ pruned: string; last: string }>(
        sql`SELECT coalesce((SELECT min(number) - 1 FROM events), last) AS pruned, last
            FROM event_counter`,
      );
      return { pruned: Number(row?.pruned), last: Number(row?.last) };
    },
    async after(number, limit) {
      const rows = await db.rows<EventRow>(
        sql`SELECT number, at, actor, action, target, repository, package, detail
            FROM events WHERE number > ${number} ORDER BY number LIMIT ${limit}`,
      );
      return rows.map((row) => ({ ...row, number: Number(row.number) }));
    },
    async prune(before) {
      // Times aren't quite in the order of numbers, and what is kept must have no hole.
      const statement = sql`
        WITH oldest AS (SELECT number, at FROM events ORDER BY number LIMIT ${PRUNE_BATCH}),
        pruned AS (
          DELETE FROM events WHERE number <= least(
            (SELECT coalesce(min(number) FILTER (WHERE at >= ${before}) - 1, max(number), 0) FROM oldest),
            (SELECT min(position) FROM webhooks)
          ) RETURNING 1
        )
        SELECT count(*)::int FROM pruned`;
      let count: number | undefined;
      do count = (await db.first<{ count: number }>(statement))?.count;
      while (count === PRUNE_BATCH);
    },
  };
}
