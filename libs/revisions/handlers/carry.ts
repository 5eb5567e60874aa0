import {
  type CarriedChange as ChangeView,
  type carryOperations,
  type CarryPreview,
} from '#contract/carry.js';
import { CARRY_STATES } from '#contract/phrases.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { maskAt } from '#core/secrets/places.js';
import type { Handlers, QueryContext } from '#kernel/operations/handlers.js';
import type { ScopeFinders } from '#kernel/operations/scopes.js';
import { eventStore } from '#kernel/storage/events.js';
import { only } from '#platform/attempts.js';
import type { Task } from '#platform/engine/tasks.js';
import { getRevision, parsePackageRef } from '../lookups/lookup.js';
import { thePackage } from '../lookups/scopes.js';
import type { RevisionRecord } from '../storage/records.js';
import { countedPage } from '../views/line-pages.js';
import { linkTo } from '../views/views.js';
import { loadBases } from '../writes/basis.js';
import { getCarriedChange } from '../writes/carried-change.js';
import { runOf } from '../writes/compute.js';
import type { CarriedChange } from '../writes/intents.js';
import { planIntents } from '../writes/planning.js';
import { Snapshot } from '../writes/snapshot.js';
import { runTask } from '../writes/tasks.js';

/** It says what carrying the change into `local` would do. Secrets' values are masked unless revealed. */
export async function carriedChanges(
  context: QueryContext,
  local: RevisionRecord,
  change: CarriedChange,
  reveal?: boolean,
): Promise<{ items: ChangeView[]; isRebased: boolean }> {
  const { db, caller } = context;
  const snapshot = new Snapshot(db);
  const destination = { ...local, workspace: 'preview', labels: {} };
  const planning = { snapshot, caller, publicUrl: '', isPreview: true };
  const plan = only(
    await planIntents(planning, [{ kind: 'carry', destination, local, ...change }]),
  );
  const run = runOf(plan, (await loadBases(snapshot, [plan]))(plan));
  const task = { ...run.task, name: 'previewCarry' } as Task<'previewCarry'>;
  const { changes } = await runTask<'previewCarry'>(context, { ...run, task });
  const items = CARRY_STATES.flatMap((state) => changes.filter((each) => each.state === state));
  return {
    items: reveal ? items : items.map((each) => maskAt(each, ['before', 'after', 'own'])),
    isRebased: plan.target.upstreamId !== local.upstreamId,
  };
}

export const carryScopes: ScopeFinders<keyof typeof carryOperations> = { previewCarry: thePackage };

export const carryHandlers: Handlers<keyof typeof carryOperations> = {
  async previewCarry({ ref, reveal, limit, cursor, ...refs }, context) {
    const resourceVersion = String((await eventStore(context.db).range()).last);
    const local = await getRevision(context.db, packageRef(parsePackageRef(ref)));
    const change = await getCarriedChange(context.db, refs);
    const { items, isRebased } = await carriedChanges(context, local, change, reveal);
    const counts = CARRY_STATES.map((state) => [
      state,
      items.filter((each) => each.state === state).length,
    ]);
    const order = [local.id, change.from.id, change.to.id];
    const { from, cursorAt } = countedPage(cursor, order, `preview for ${ref}`);
    return {
      from: linkTo(change.from),
      to: linkTo(change.to),
      target: linkTo(local),
      rebase: isRebased ? change.to.upstream && linkTo(change.to.upstream) : null,
      totals: Object.fromEntries(counts) as CarryPreview['totals'],
      items: items.slice(from, from + limit),
      next: cursorAt(from + limit, items.length),
      resourceVersion,
    };
  },
};
