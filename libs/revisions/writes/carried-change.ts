import { packageRef, revisionRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { getPublished } from '../lookups/lookup.js';
import { revisionStore } from '../storage/revisions.js';
import type { CarriedChange } from './intents.js';
import { badLineage } from './plan.js';

/** It looks up the two revisions that a request names. The default for `from` is the parent of `to`. */
export async function getCarriedChange(
  db: Db,
  refs: { readonly from?: string; readonly to: string },
): Promise<CarriedChange> {
  const to = await getPublished(db, refs.to);
  const fromRef = refs.from ?? to.parentId;
  if (fromRef === null)
    throw badLineage(`No revision came before ${revisionRef(to)}, so it has no change to carry.`);
  const from = await getPublished(db, fromRef);
  if (from.packageId !== to.packageId)
    throw badLineage(
      `A change lies between two revisions of one package, and ${revisionRef(from)} is none of ${packageRef(to)}.`,
    );
  const [toUpstream] = await revisionStore(db).get(to.upstreamId ? [to.upstreamId] : []);
  return { from, to, toUpstream };
}
