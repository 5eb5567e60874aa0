/** One watch for the whole app. An event only says that something changed: the screen asks again. */
import { useEffect, useState, useSyncExternalStore } from 'react';
import { sleep } from '#client/transport.js';
import { queries, refreshQueries } from './cache.js';
import { asUser } from './call.js';

/** A bulk update sends thousands of events, and the screen follows at this pace. */
const LEAST_PAUSE_MS = 1000;
const RECONNECT_MS = 3000;

function pacedRefresh(signal: AbortSignal): () => void {
  let isDue = false;
  let isRunning = false;
  const run = async (): Promise<void> => {
    isRunning = true;
    while (isDue && !signal.aborted) {
      // A first load that is under way may have read before the event, and wouldn't start again.
      await Promise.allSettled(
        queries
          .getQueryCache()
          .findAll({ fetchStatus: 'fetching', predicate: ({ meta }) => !meta?.isFixed })
          .flatMap(({ promise }) => promise ?? []),
      );
      isDue = false;
      const start = performance.now();
      await refreshQueries();
      await sleep(Math.max(LEAST_PAUSE_MS, 2 * (performance.now() - start)));
    }
    isRunning = false;
  };
  return () => {
    isDue = true;
    if (!isRunning) void run();
  };
}

/** Only admins get the events of grants and groups. Anyone else is sent a bookmark. */
async function haveRightsChanged(): Promise<boolean> {
  const whoami = { queryKey: ['whoami'] };
  const known = (): string => JSON.stringify(queries.getQueriesData(whoami));
  const before = known();
  await queries.invalidateQueries(whoami);
  return known() !== before;
}

async function follow(signal: AbortSignal, setConnected: (is: boolean) => void): Promise<void> {
  const refresh = pacedRefresh(signal);
  let isConnected = false;
  const onBookmark = (): void => {
    // Whatever happened before the watch began.
    if (!isConnected) refresh();
    else void haveRightsChanged().then((have) => have && refresh());
    setConnected((isConnected = true));
  };
  const onRetry = (): void => setConnected((isConnected = false));
  while (!signal.aborted) {
    await asUser(async (client) => {
      for await (const event of client.watch({}, { signal, onBookmark, onRetry })) {
        if (event) refresh();
      }
    }).catch(() => signal.aborted || onRetry());
    await sleep(RECONNECT_MS);
  }
}

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}

/** Says whether the screen is live. A hidden tab lets go: a browser has six connections a server. */
export function useLiveUpdates(token: string): boolean {
  const [isConnected, setConnected] = useState(true);
  const isHidden = useSyncExternalStore(onVisibilityChange, () => document.hidden);
  useEffect(() => {
    if (isHidden) return;
    const stop = new AbortController();
    void follow(stop.signal, setConnected);
    return () => stop.abort();
  }, [token, isHidden]);
  return isConnected;
}
