/** It carries out a move that nothing stands in the way of. The caller holds the locks. */
import { packageRef, versionOf } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { SERVER_ACTOR } from '#kernel/rights/author.js';
import type { JournalEntry } from '#kernel/storage/journal.js';
import type { Transaction } from '#kernel/transaction.js';
import { byId, known } from '#platform/attempts.js';
import { sql } from '#platform/database/sql.js';
import { slices } from '#platform/slices.js';
import { changeRevisions, lockRevisions } from '#revisions/lifecycle/change.js';
import { packageEntry } from '#revisions/lifecycle/entries.js';
import { dropLapsedReviews } from '#revisions/lifecycle/lapses.js';
import { formerNameStore } from '#revisions/storage/former-names.js';
import { keyRows } from '#revisions/storage/packages.js';
import { UNAPPROVED } from '#revisions/storage/records.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { moveGrants } from '../accounts/grants.js';
import { bindingStore } from '../bindings/store.js';
import { destinationsChanged } from '../clusters/destinations.js';
import { MANIFESTS_AT_ONCE } from '../serving/advance.js';
import { commitUnder, formerTagStore } from '../serving/former-tags.js';
import { noteForMain } from '../serving/store.js';
import { trackStore } from '../tracks/store.js';
import { followMove } from '../variant-sets/following.js';
import { variantStore } from '../variant-sets/store.js';
import { takesGrants, type Move } from './move.js';
import { moveStore } from './store.js';

/** Each published revision gets its commit at the new place, and keeps the one that it had. */
async function retag(db: Db, { pkg, to, revisions }: Move): Promise<void> {
  const { repository, package: name } = pkg;
  const tagged = revisions.flatMap((it) =>
    it.commit === null ? [] : { ...it, commit: it.commit },
  );
  for (const some of slices(tagged, MANIFESTS_AT_ONCE)) {
    const files = byId(await revisionStore(db).files(some.map(({ id }) => id)));
    await formerTagStore(db).save(
      some.map((it) => {
        const version = versionOf(it);
        return { revisionId: it.id, repository, package: name, version, commit: it.commit };
      }),
    );
    await revisionStore(db).update(
      some.map((it) => ({ ...it, commit: commitUnder(to, it, known(files, it.id).manifest) })),
      new Set(['commit']),
    );
  }
  if (pkg.latest) await db.run(noteForMain(sql`SELECT * FROM ${keyRows([pkg, to])}`));
}

/** What people said under one repository's rule doesn't count under another's. */
async function voidReviews(transaction: Transaction, { pkg, revisions }: Move): Promise<void> {
  const { db } = transaction;
  const open = revisions.filter(({ publishedAt }) => publishedAt === null);
  await changeRevisions(transaction, await lockRevisions(transaction, open), open, (revision) => {
    const checks = revision.checks.filter(({ by }) => by === SERVER_ACTOR);
    const given = [...revision.approvals, ...revision.checks].map(({ by }) => by);
    const lapsed = [...new Set(given)].filter((by) => by !== SERVER_ACTOR);
    if (lapsed.length === 0 && !revision.autoApproval) return [];
    const state = { ...UNAPPROVED, checks };
    return { event: 'reviews-lapsed', state, detail: { lapsed }, keepsVersion: true };
  });
  await moveStore(db).dropConfirmations(open.map(({ id }) => id));
  await db.hooks.call(destinationsChanged, transaction, { packageId: pkg.id });
}

export async function relocate(
  transaction: Transaction,
  move: Move,
  detail: JournalEntry['detail'],
): Promise<void> {
  const { db, record } = transaction;
  const { pkg, to } = move;
  await formerNameStore(db).add(pkg);
  await moveStore(db).rename(pkg, to);
  await retag(db, move);
  // Those who may read only the old place are not told the new one.
  record([
    packageEntry(pkg, 'moved-away'),
    packageEntry(to, 'moved', { from: packageRef(pkg), ...detail }),
  ]);
  if (takesGrants(move)) await moveGrants(transaction, move.grants, to.package);
  await (move.isRename ? dropLapsedReviews(transaction) : voidReviews(transaction, move));
  for (const set of move.followers) await followMove(transaction, set, to);
  await variantStore(db).wakeFor([pkg, to]);
  await trackStore(db).wakeAll();
  await bindingStore(db).wake([pkg.id]);
}
