/** A wave's gate that opens when its rollouts have been healthy for a time. */
import type { Wave } from '#contract/bulk-updates.js';
import { parseDuration } from '#core/rollout/duration.js';
import type { Tables } from '../ports/store.js';
import type { RolloutHead } from './ports.js';

export type Soak = NonNullable<Wave['soak']>;

/** Health that nobody has read for this long counts for nothing. */
export const LONGEST_GAP_MS = 10 * 60 * 1000;

/** The time between two readings. */
export function intervalOf({ seconds }: Soak): number {
  return Math.min(seconds * 200, 15_000);
}

export function soakOf(healthyFor = ''): Soak | undefined {
  const seconds = parseDuration(healthyFor);
  return seconds ? { seconds, passed: false, message: null } : undefined;
}

/** From the first healthy reading to the last; below 0 if it isn't healthy. */
function healthyMs({ state, health }: RolloutHead): number {
  if (state !== 'Succeeded' || !health?.healthySince) return -1;
  const checkedAt = Date.parse(health.checkedAt);
  return Date.now() - checkedAt > LONGEST_GAP_MS ? -1 : checkedAt - Date.parse(health.healthySince);
}

/** It names no package and no cause, since whoever may read one of the update's packages sees it. */
function obstacleOf(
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

/** Judges by the last readings, and asks for new ones. */
export async function judgeSoak(
  tables: Tables,
  updateId: string,
  wave: number,
  soak: Soak,
): Promise<Soak> {
  const { published, rollouts } = await tables.rollouts.ofWave(updateId, wave);
  await tables.rollouts.wake(await tables.rollouts.watch(rollouts.map(({ id }) => id)));
  const message = obstacleOf(published, rollouts, soak);
  return { ...soak, passed: message === null, message };
}
