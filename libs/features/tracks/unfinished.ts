/** A promotion that is overtaken or withdrawn leaves nothing that could still be published. */
import { SERVER_ACTOR, serverAuthor } from '#kernel/rights/author.js';
import { editorOf } from '#kernel/rights/caller.js';
import type { Storage } from '#kernel/storage.js';
import { transact, type ActingTransaction } from '#kernel/transaction.js';
import { slices } from '#platform/slices.js';
import { cancelUpdate, takeBack } from '../bulk-updates/undo.js';
import { memberStore } from './member-store.js';
import type { LastDelivery, Member, TrackRecord } from './records.js';
import { loadFacts, stagesOf, withdraws } from './standing.js';
import { trackStore } from './store.js';

interface Ending {
  readonly message: string;
  /** It tells whether the update that promotes this version is to end too. */
  readonly cancels: (number: number) => boolean;
}

function unfinishedIn(members: readonly Member[]): LastDelivery[] {
  return members.flatMap(({ delivery }) =>
    delivery && !delivery.isReceived && delivery.fromNumber < delivery.toNumber ? delivery : [],
  );
}

/** It discards these members' unpublished revisions, and gives the deliveries that it has ended. */
export async function dropUnfinished(
  transaction: ActingTransaction,
  track: TrackRecord,
  members: readonly Member[],
  { message, cancels }: Ending,
): Promise<LastDelivery[]> {
  const ids = new Set(members.map(({ id }) => id));
  const live = await memberStore(transaction.db).unfinishedUpdates(track.id, [...ids]);
  const ending = live.filter(({ toNumber }) => cancels(toNumber));
  for (const { updateId } of ending) await cancelUpdate(transaction, updateId, message);
  // A chunk may have committed since the members were read. None can from now on.
  const fresh = ending.length > 0 ? await memberStore(transaction.db).members(track) : members;
  const unfinished = unfinishedIn(fresh.filter(({ id }) => ids.has(id)));
  const open = unfinished.filter(({ isOpen }) => isOpen);
  for (const some of slices(open, 1000)) await takeBack(transaction, some);
  return unfinished;
}

/** The server does this in its own name, since whoever rolled back may have no role in later stages. */
export async function dropWithdrawn(storage: Storage, id: string): Promise<void> {
  if ((await trackStore(storage.db).holds([id])).length === 0) return;
  await transact(storage, serverAuthor(), async (transaction) => {
    const { db } = transaction;
    const track = await trackStore(db).lock({ id });
    if (!track) return;
    const members = stagesOf(await loadFacts(db, track)).flatMap(({ members: all, withdrawals }) =>
      all.filter(
        ({ delivery }) =>
          delivery &&
          !delivery.isUndone &&
          withdrawals.some((hold) => withdraws(hold, delivery.toNumber)),
      ),
    );
    const acting = { ...transaction, caller: editorOf(SERVER_ACTOR, null) };
    const message = 'Its version has been withdrawn from the track.';
    const ended = await dropUnfinished(acting, track, members, { message, cancels: () => true });
    // Nobody turned these down, so an automatic stage may try them again after a release.
    await memberStore(db).deleteDeliveries(ended);
  });
}
