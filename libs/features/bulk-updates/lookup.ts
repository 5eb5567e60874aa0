/** An update spans packages, so its handlers check access here and then target by target. */
import { ProblemError } from '#contract/errors.js';
import { LEAST_ROLE } from '#contract/permissions.js';
import { isId } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { defineHook } from '#kernel/hooks.js';
import { isAuthorOf } from '#kernel/rights/author.js';
import { isEverywhere, reachOf, type Caller, type Reach } from '#kernel/rights/caller.js';
import { notFound } from '#platform/input.js';
import type { BulkGroupRecord, UpdateRecord } from './records.js';
import { bulkStore } from './store.js';

/** Someone is about to steer an update. A subscriber takes the locks that come before the update's. */
export const updateSteering = defineHook<[Db, UpdateRecord]>();

export interface CallerContext {
  readonly db: Db;
  readonly caller: Caller;
}

/** An update is visible to its author, and to those who may read any of its packages. */
export async function getUpdate({ db, caller }: CallerContext, id: string): Promise<UpdateRecord> {
  const update = isId(id) ? await bulkStore(db).find(id) : undefined;
  if (update && (isAuthorOf(caller, update) || isEverywhere(db.readable))) return update;
  if (update && (await bulkStore(db).hasTarget(id, 'inside', db.readable))) return update;
  throw notFound(`bulk update ${id}`);
}

/** The values in a request may end up in any package, so the caller must be able to read all. */
export async function checkMayReveal(context: CallerContext, id: string): Promise<void> {
  await requireOnAll(context, id, 'read');
}

export async function lockUpdate(db: Db, update: UpdateRecord): Promise<UpdateRecord> {
  return (await bulkStore(db).lock(update.id)) ?? update;
}

async function requireOnAll(
  { db, caller }: CallerContext,
  id: string,
  permission: 'read' | 'edit' | 'approve',
): Promise<Reach> {
  const reach = reachOf(caller, permission);
  const isShort =
    reach.length === 0 ||
    (!isEverywhere(reach) && (await bulkStore(db).hasTarget(id, 'outside', reach)));
  if (!isShort) return reach;
  throw new ProblemError(
    'FORBIDDEN',
    `${caller.name} needs the role ${LEAST_ROLE[permission]} on every package of this bulk update.`,
  );
}

/** An update publishes in its author's name, so only they or an approver may let it go on. */
export async function checkMayRelease(context: CallerContext, update: UpdateRecord): Promise<void> {
  if (update.settings.until !== 'Published' || isAuthorOf(context.caller, update)) return;
  await requireOnAll(context, update.id, 'approve');
}

/** Steering an update takes the right to edit all of its packages. */
export async function lockToSteer(context: CallerContext, id: string): Promise<UpdateRecord> {
  const { db, caller } = context;
  const update = await getUpdate(context, id);
  const reach = await requireOnAll(context, id, 'edit');
  if (update.progress.isSelecting && !isAuthorOf(caller, update) && !isEverywhere(reach)) {
    throw new ProblemError('FORBIDDEN', `Its packages aren't known yet. Ask ${update.actor}.`);
  }
  await db.hooks.call(updateSteering, db, update);
  return lockUpdate(db, update);
}

export async function getGroup(db: Db, id: string, key: string): Promise<BulkGroupRecord> {
  const filter = { group: key, within: db.readable };
  const [group] = (await bulkStore(db).listGroups(id, filter, { limit: 1 })).items;
  if (!group) throw notFound(`group ${key} in this bulk update`);
  return group;
}
