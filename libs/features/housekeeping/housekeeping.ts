import type { Db } from '#kernel/db.js';
import { partStore } from '#kernel/storage/parts.js';
import { housekeepingStore } from './store.js';

const HOUR_MS = 60 * 60 * 1000;
const COLLECT_EVERY_MS = 6 * HOUR_MS;
/** This is far longer than any write, fetch or backup that may still use an old manifest. */
const UNUSED_CONTENT_LIFETIME_MS = 24 * HOUR_MS;

/** A content goes once every pass for a day has found it unused, and then so do its parts. */
export async function collectContents(db: Db, now = new Date()): Promise<void> {
  const housekeeping = housekeepingStore(db);
  const before = new Date(+now - UNUSED_CONTENT_LIFETIME_MS);
  await housekeeping.markUnusedContents(now);
  await housekeeping.deleteContentsUnusedSince(before);
  await partStore(db).markUnused(now);
  await partStore(db).deleteUnusedSince(before);
}

export function scheduleCollection(db: Db): Promise<void> {
  return housekeepingStore(db).scheduleCollection(new Date(Date.now() + COLLECT_EVERY_MS));
}
