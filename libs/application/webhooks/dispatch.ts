/** Workers turn events into deliveries after the commit, so webhooks cost a write nothing. */
import { refusalIn } from '../attempts.js';
import { Bell } from '../events/bell.js';
import { EVENT_BATCH, POLL_MS } from '../events/feed.js';
import { eventView, matches } from '../events/filter.js';
import type { Store, Tables } from '../ports/store.js';
import { newMessage } from './messages.js';

/** Lets a burst of events gather into one batch. */
const GATHER_MS = 100;

/** Whether there may be more. */
async function takeEvents(tables: Tables, name: string): Promise<boolean> {
  const webhook = await tables.webhooks.claim(name);
  const events = webhook ? await tables.events.after(webhook.position, EVENT_BATCH) : [];
  const newest = events.at(-1);
  if (!webhook || !newest) return false;
  const deliveries = events
    .filter((event) => matches(webhook.filter, event))
    .map((event) => newMessage(event.action, event.at, eventView(event)))
    .map((message) => ({ ...message, webhook: name, manual: false }));
  await tables.deliveries.add(deliveries);
  await tables.webhooks.advance(name, newest.number);
  if (deliveries.length > 0) await tables.deliveries.schedule(name);
  return events.length === EVENT_BATCH;
}

/** Any number of workers may run this. Returns the way to stop. */
export function dispatchEvents(
  store: Store,
  report: (error: unknown) => void,
): () => Promise<void> {
  const bell = new Bell();
  const stopping = new AbortController();
  const stopWatching = store.watchEvents(bell.ring);
  const round = async (): Promise<void> => {
    let isBehind = false;
    for (const name of await store.tables.webhooks.behind()) {
      if (await store.transaction((tables) => takeEvents(tables, name))) isBehind = true;
    }
    if (isBehind) bell.ring();
    else await new Promise((resolve) => setTimeout(resolve, GATHER_MS));
  };
  const run = async (): Promise<void> => {
    while (!stopping.signal.aborted) {
      await round().catch((error: unknown) => {
        // An outage is reported where it is noticed first, and not once a second.
        if (refusalIn(error)?.code !== 'UNAVAILABLE') report(error);
      });
      await bell.sleep(POLL_MS);
    }
  };
  const running = run();
  return () => {
    stopWatching();
    stopping.abort();
    bell.ring();
    return running;
  };
}
