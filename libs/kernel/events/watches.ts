import { isDeepStrictEqual } from 'node:util';
import { WatchInput, type WatchItem } from '#contract/events.js';
import { parseInput } from '#platform/input.js';
import { reauthenticate } from '../access/authentication.js';
import type { Caller } from '../rights/caller.js';
import { eventStore, type EventRecord } from '../storage/events.js';
import type { Storage } from '../storage.js';
import { expired, Feed, neverReached } from './feed.js';
import { checkFilter, eventView, matches, type EventFilter } from './filter.js';
import { Sleeper } from './sleeper.js';
import { asSeenBy, maySee } from './visibility.js';

export type Batches = AsyncGenerator<readonly WatchItem[], void>;

function itemOf(record: EventRecord): WatchItem {
  const event = eventView(record);
  return { resourceVersion: event.resourceVersion, event };
}

function bookmark(position: number): WatchItem {
  return { resourceVersion: String(position), event: null };
}

function msLeft({ credential }: Caller): number {
  return (credential?.expiresAt?.getTime() ?? Infinity) - Date.now();
}

/** Every transport follows events through this. */
export class Watches {
  private feed?: Feed;

  constructor(
    private readonly storage: Storage,
    readonly bookmarkMs: number,
  ) {}

  /**
   * It opens with a bookmark, or throws a refusal. It reads on only when the next batch is asked
   * for, ends at the signal, and throws once the caller is out or the events are gone.
   */
  async *follow(rawInput: unknown, caller: Caller, signal: AbortSignal): Batches {
    const { resourceVersion, ...filter } = parseInput(WatchInput, rawInput);
    checkFilter(filter);
    const { pruned, last } = await eventStore(this.storage.db).range();
    const start = Number(resourceVersion ?? last);
    if (start < pruned) throw expired(start);
    if (start > last) throw neverReached(start);

    const feed = this.feed?.isRunning ? this.feed : (this.feed = new Feed(this.storage, last));
    const sleeper = new Sleeper();
    const leave = feed.join(sleeper);
    signal.addEventListener('abort', sleeper.wake);
    try {
      yield [bookmark(start)];
      yield* this.read({ feed, sleeper, signal, filter }, caller, start);
    } finally {
      signal.removeEventListener('abort', sleeper.wake);
      leave();
    }
  }

  private async *read(
    {
      feed,
      sleeper,
      signal,
      filter,
    }: { feed: Feed; sleeper: Sleeper; signal: AbortSignal; filter: EventFilter },
    caller: Caller,
    position: number,
  ): Batches {
    let checkedAt: number | undefined;
    let bookmarkAt = performance.now() + this.bookmarkMs;
    while (!signal.aborted) {
      const events = await feed.after(position);
      position += events.length;
      let isBookmarkDue = performance.now() >= bookmarkAt;
      // This follows the read, so that no event is judged by rights that were gone at its commit.
      if (checkedAt !== feed.accessChanges || isBookmarkDue || msLeft(caller) <= 0) {
        checkedAt = feed.accessChanges;
        const { grants, groups } = caller;
        caller = await reauthenticate(this.storage.db, caller);
        // The event is for admins only, but a screen must learn that its user's roles have changed.
        isBookmarkDue ||= !isDeepStrictEqual([grants, groups], [caller.grants, caller.groups]);
      }
      const shown = events
        .filter((event) => matches(filter, event) && maySee(caller, event))
        .map((event) => asSeenBy(caller, event));
      if (shown.length > 0 || isBookmarkDue) {
        yield shown.length > 0 ? shown.map(itemOf) : [bookmark(position)];
        bookmarkAt = performance.now() + this.bookmarkMs;
      }
      if (events.length === 0) {
        await sleeper.sleep(Math.min(bookmarkAt - performance.now(), msLeft(caller)));
      }
    }
  }
}
