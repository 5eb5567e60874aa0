/** The engine is told of a package's waivers in its own terms, where an ancestor is a position. */
import type { Waiver } from '#core/control/waivers.js';
import { groupBy } from '#core/group-by.js';
import type { Db } from '#kernel/db.js';
import { distinct } from '#platform/distinct.js';
import type { Ancestor, StoredFiles } from '../storage/records.js';
import { grantedWaiverStore } from '../storage/waivers.js';

type Revisions = readonly (StoredFiles | undefined)[];

/** `revisions` are of one package, the one that a write starts from first. */
export type WaiversOf = (
  revisions: Revisions,
  ancestors: readonly Pick<Ancestor, 'packageId'>[],
) => Waiver[] | undefined;

/** It takes one statement for all of these revisions, and none if no package has had a waiver. */
export async function loadWaivers(db: Db, all: Revisions): Promise<WaiversOf> {
  const packageIds = distinct(all.map((each) => (each?.waived ? each.packageId : undefined)));
  const granted = groupBy(await grantedWaiverStore(db).of(packageIds), (each) => each.packageId);
  return (revisions, ancestors) => {
    const own = granted.get(revisions.find(Boolean)?.packageId ?? '');
    if (!own) return undefined;
    const held = revisions.flatMap((each) => each?.waived ?? []);
    const owners = ancestors.map(({ packageId }) => packageId).reverse();
    const waivers = own.flatMap(({ id, blueprintId, rule, key, change, isLive }): Waiver[] => {
      const owner = owners.indexOf(blueprintId);
      if (owner < 0) return [];
      const keys = [...held.flatMap((each) => (each.id === id ? each.key : [])), key];
      const { path, value } = change;
      return [{ id, owner, lockPath: rule.path, keys, path, value, hasEnded: !isLive }];
    });
    return waivers.length > 0 ? waivers : undefined;
  };
}
