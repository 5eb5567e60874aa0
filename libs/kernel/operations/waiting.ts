import type { OperationStatus } from '#contract/activity.js';
import { POLL_MS } from '../events/feed.js';
import { Sleeper } from '../events/sleeper.js';
import type { Storage } from '../storage.js';
import { operationStore, type OperationRecord } from '../storage/operations.js';

/** It reads again at each wake-up under `key`, and holds no connection in between. */
export async function waitUntil<T>(
  storage: Storage,
  key: string,
  limitMs: number,
  read: () => Promise<T>,
  isDone: (value: T) => boolean,
): Promise<T> {
  const deadline = performance.now() + limitMs;
  const sleeper = new Sleeper();
  // The watch starts before the read, so that a finish between the two isn't missed.
  const stopWatching = storage.watchWork(key, sleeper.wake);
  try {
    for (;;) {
      const isLast = performance.now() >= deadline;
      const value = await read();
      if (isDone(value) || isLast) return value;
      await sleeper.sleep(Math.max(0, Math.min(POLL_MS, deadline - performance.now())));
    }
  } finally {
    stopWatching();
  }
}

/** It gives the operation once it has finished, or as it is when time is up. */
export async function waitForOperation(
  storage: Storage,
  started: OperationRecord,
  limitMs: number,
): Promise<OperationRecord> {
  if (started.state !== 'Pending' || limitMs === 0) return started;
  const read = async (): Promise<OperationRecord> =>
    (await operationStore(storage.db).findFinished(started.id)) ?? started;
  return waitUntil(storage, started.id, limitMs, read, ({ state }) => state !== 'Pending');
}

export function operationView(record: OperationRecord): OperationStatus {
  const { id, name, state, result, error, createdAt } = record;
  return {
    id,
    name,
    state,
    result: result ?? undefined,
    error: error ?? undefined,
    createdAt: createdAt.toISOString(),
  };
}
