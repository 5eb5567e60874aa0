/** A set follows its upstream to a new name, if that changes none of its variants. */
import { isDeepStrictEqual } from 'node:util';
import { ProblemError } from '#contract/errors.js';
import { isId, packageRef, type PackageKey } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { administrator } from '#kernel/rights/caller.js';
import { nextVersion } from '#kernel/storage/versions.js';
import type { Transaction } from '#kernel/transaction.js';
import { keepRefusal } from '#platform/attempts.js';
import type { SetRecord } from './records.js';
import { variantStore } from './store.js';
import { expand } from './targets.js';
import { setEntry } from './views.js';

export async function givesSameVariants(db: Db, set: SetRecord, to: PackageKey): Promise<boolean> {
  // The set's author may come to read more, so every repository is tried.
  const whole = db.seenBy(administrator(set.savedBy));
  const before = await expand(whole, set.spec).catch(keepRefusal);
  const after = await expand(whole, set.spec, to).catch(keepRefusal);
  if (before instanceof ProblemError || after instanceof ProblemError) return false;
  return isDeepStrictEqual(before.targets, after.targets);
}

/** The set is locked. It goes on with the rights of whoever saved it. */
export async function followMove(
  { db, record }: Transaction,
  earlier: SetRecord,
  to: PackageKey,
): Promise<void> {
  const follows = packageRef(to);
  const { upstream } = earlier.spec;
  const spec = {
    ...earlier.spec,
    upstream: isId(upstream) ? upstream : upstream.replace(/^[^@]*/, follows),
  };
  const set = { ...earlier, spec, follows, version: await nextVersion(db) };
  await variantStore(db).update(set);
  await variantStore(db).wake(set);
  record([setEntry(set, 'saved', spec)]);
}
