import type { CallOptions } from '../client.js';
import { pause } from '../retry.js';

const LONGEST_PAUSE_MS = 1000;

/** Asks until `obstacle` gives none or the time is up, often at first. Gives the last obstacle. */
export async function poll<Obstacle>(
  obstacle: () => Promise<Obstacle | undefined>,
  seconds: number,
  { signal }: CallOptions,
  isFinal: (found: Obstacle) => boolean | undefined = () => false,
): Promise<Obstacle | undefined> {
  const deadline = Date.now() + seconds * 1000;
  for (let wait = 20; ; wait = Math.min(wait * 2, LONGEST_PAUSE_MS)) {
    const found = await obstacle();
    if (found === undefined || isFinal(found) || Date.now() >= deadline) return found;
    await pause(Math.min(wait, deadline - Date.now()), signal);
  }
}
