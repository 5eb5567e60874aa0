import type { Db } from '#kernel/db.js';
import { eventStore } from '#kernel/storage/events.js';
import type { Page, PageRequest } from '#platform/database/paging.js';
import { badCursor } from '#platform/input.js';

/** These lists are worked out whole, so a cursor is an offset. */
export async function pageAmong<Item>(
  db: Db,
  all: readonly Item[],
  { limit, cursor = '0' }: PageRequest,
): Promise<Page<Item>> {
  if (!/^\d{1,9}$/.test(cursor)) throw badCursor();
  const resourceVersion = String((await eventStore(db).range()).last);
  const end = Number(cursor) + limit;
  const next = end < all.length ? String(end) : null;
  return { items: all.slice(Number(cursor), end), next, resourceVersion };
}
