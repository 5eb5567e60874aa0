/** What a freeze has held is settled again when it ends, under the rule as it is then. */
import { groupBy } from '#core/group-by.js';
import type { Db } from '#kernel/db.js';
import { serverAuthor } from '#kernel/rights/author.js';
import type { Storage } from '#kernel/storage.js';
import { transact } from '#kernel/transaction.js';
import { itemAt } from '#platform/attempts.js';
import { changeRevisions, lockRevisions } from '#revisions/lifecycle/change.js';
import { Settlement } from '#revisions/lifecycle/settlement.js';
import { freezeOver } from '#revisions/rules/freezes.js';
import { reviewStore } from '#revisions/storage/reviews.js';
import { freezeStore } from './store.js';

const BATCH = 100;

/** No end is stored, so none can be missed: not after an edit, a restart or a restore. */
export async function wakeThawed(db: Db): Promise<void> {
  const thawed = (await freezeStore(db).holding()).filter((each) => !freezeOver(each));
  await freezeStore(db).wake(thawed.map(({ repository }) => repository));
}

export function thaw(storage: Storage, repository: string): Promise<void> {
  return transact(storage, serverAuthor(), async (transaction) => {
    const { db } = transaction;
    await reviewStore(db).holdRulesOf([repository]);
    const held = await freezeStore(db).held(repository, BATCH);
    // One proposal's outcome changes what its package's others would do, so they wait for a later turn.
    const ofPackages = [...groupBy(held, ({ packageId }) => packageId).values()];
    const firsts = ofPackages.map((own) => itemAt(own, 0));
    const locked = await lockRevisions(transaction, firsts);
    const due = [...locked.values()].filter((each) => each.heldAt && !freezeOver(each));
    if (due.length === 0) return;
    const settlement = await Settlement.load(transaction, due);
    await changeRevisions(transaction, locked, due, (revision) => {
      const thawed = { event: 'thawed', state: {}, keepsVersion: true } as const;
      // The repository has become a mirror, in which only its remote publishes.
      if (revision.remoteMode === 'mirror') return { ...thawed, state: { heldAt: null } };
      const { change, outcome } = settlement.settle(revision, thawed);
      return outcome ? [change, outcome] : change;
    });
    await freezeStore(db).wake([repository]);
  });
}
