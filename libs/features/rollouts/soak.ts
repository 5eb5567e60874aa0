import type { Db } from '#kernel/db.js';
import type { Storage } from '#kernel/storage.js';
import { transact } from '#kernel/transaction.js';
import { lockUpdate } from '../bulk-updates/lookup.js';
import { advance, presentSoak, withSoak } from '../bulk-updates/schedule.js';
import type { Soak } from '../bulk-updates/soak.js';
import { bulkStore } from '../bulk-updates/store.js';
import type { RolloutHead } from './records.js';
import { rolloutStore } from './store.js';

/** Health that nobody has read for this long counts for nothing. */
export const LONGEST_GAP_MS = 10 * 60 * 1000;

/** The time runs from the first healthy reading to the last, and is -1 for an unhealthy rollout. */
function healthyMs({ state, health }: RolloutHead): number {
  if (state !== 'Succeeded' || !health?.healthySince) return -1;
  const checkedAt = Date.parse(health.checkedAt);
  return Date.now() - checkedAt > LONGEST_GAP_MS ? -1 : checkedAt - Date.parse(health.healthySince);
}

/** It names no package and no cause, since whoever may read one of the update's packages sees it. */
export function obstacleToSoak(
  published: number,
  rollouts: readonly RolloutHead[],
  { seconds }: Soak,
): string | null {
  if (published > 0 && rollouts.length === 0)
    return 'none of its packages has been rolled out to a cluster';
  const unwell = rollouts.filter((each) => healthyMs(each) < 0);
  const first = unwell.find(({ state }) => state === 'Failed') ?? unwell[0];
  if (first) {
    const state =
      first.state !== 'Succeeded' ? first.state : first.health ? 'not healthy' : 'not read yet';
    return `${rollouts.length - unwell.length} of ${rollouts.length} are, and the rollout ${first.id} is ${state}`;
  }
  const least = rollouts.reduce((shortest, each) => Math.min(shortest, healthyMs(each)), Infinity);
  return least < seconds * 1000 ? `all have been for ${Math.floor(least / 1000)}s` : null;
}

/** It judges by the last readings, and asks for new ones. */
export async function judgeSoak(
  db: Db,
  { published, rollouts }: { published: number; rollouts: readonly RolloutHead[] },
  soak: Soak,
): Promise<Soak> {
  await rolloutStore(db).wake(await rolloutStore(db).watch(rollouts.map(({ id }) => id)));
  const message = obstacleToSoak(published, rollouts, soak);
  return { ...soak, passed: message === null, message };
}

export async function runSoak(storage: Storage, updateId: string): Promise<void> {
  const started = await bulkStore(storage.db).find(updateId);
  if (!started) return;
  await transact(storage, started, async (transaction) => {
    const { db } = transaction;
    const update = await lockUpdate(db, started);
    const wanted = presentSoak(update);
    if (update.state !== 'Running' || !wanted) return;
    const wave = await rolloutStore(db).ofWave(updateId, update.progress.wave);
    const verdict = await judgeSoak(db, wave, wanted);
    await advance(transaction, withSoak(update, verdict));
  });
}
