import type { OperationRecord } from '../ports/records.js';
import type { Store } from '../ports/store.js';

/** For the wake-up that is lost while a connection is down. */
const POLL_MS = 1000;

/** Gives the operation once it has finished, or as it is when time is up. Holds no connection. */
export async function waitForOperation(
  store: Store,
  started: OperationRecord,
  limitMs: number,
): Promise<OperationRecord> {
  if (started.state !== 'Pending' || limitMs === 0) return started;
  const deadline = performance.now() + limitMs;
  for (;;) {
    const left = deadline - performance.now();
    let wake = (): void => undefined;
    const woken = new Promise<void>((resolve) => (wake = resolve));
    // Watch before reading, so that a finish between the two isn't missed.
    const stopWatching = store.watchOperation(started.id, wake);
    const timer = setTimeout(wake, Math.max(0, Math.min(POLL_MS, left)));
    try {
      const operation = (await store.tables.operations.find(started.id)) ?? started;
      if (operation.state !== 'Pending' || left <= 0) return operation;
      await woken;
    } finally {
      clearTimeout(timer);
      stopWatching();
    }
  }
}
