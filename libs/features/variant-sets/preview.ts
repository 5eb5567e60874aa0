/** What a save would add to a set and take from it. It locks and stores nothing. */
import type { VariantEffect, VariantSetPreview } from '#contract/variant-sets.js';
import { groupBy } from '#core/group-by.js';
import { packageRef, type PackageKey } from '#core/lifecycle/refs.js';
import type { QueryContext } from '#kernel/operations/handlers.js';
import { may } from '#kernel/rights/caller.js';
import { packageStore } from '#revisions/storage/packages.js';
import { returningOrphans } from './orphans.js';
import { variantStore } from './store.js';
import type { Expansion, VariantTarget } from './targets.js';

const MOST_SHOWN = 100;

function refsOf(keys: readonly PackageKey[]): Set<string> {
  return new Set(keys.map(packageRef));
}

export async function previewSave(
  { db, caller }: QueryContext,
  setId: string | undefined,
  expansion: Expansion,
): Promise<VariantSetPreview> {
  const { targets, faults } = expansion;
  const stored = setId ? await variantStore(db).variants(setId) : [];
  const members = stored.flatMap(({ variant }) => (variant.lastTry ? variant : []));
  const staying = refsOf(members.filter(({ isDeleting }) => !isDeleting));
  const coming = [...targets.values()].filter((target) => !staying.has(packageRef(target)));
  const leaving = members.filter(
    (it) => !it.isDeleting && !targets.has(packageRef(it)) && may(caller, 'read', it),
  );
  const orphans = setId ? await returningOrphans(db, setId, expansion) : [];
  const former = refsOf([...members, ...orphans.map(({ variant }) => variant)]);
  const found = await packageStore(db).find([...coming, ...leaving]);
  const [existing, published] = [refsOf(found), refsOf(found.filter(({ latest }) => latest))];
  const claimed = refsOf(await variantStore(db).claims(coming));

  const arrivalOf = (target: VariantTarget): VariantEffect => {
    const ref = packageRef(target);
    if (!may(caller, 'edit', target)) return 'fail';
    if (former.has(ref)) return 'take-back';
    if (claimed.has(ref)) return 'fail';
    if (!existing.has(ref)) return 'create';
    return target.adopts && published.has(ref) ? 'adopt' : 'fail';
  };
  const departureOf = (variant: (typeof leaving)[number]): VariantEffect => {
    if (!published.has(packageRef(variant))) return 'drop';
    return variant.deletesOnRemoval ? 'delete' : 'orphan';
  };
  const effects = [
    ...leaving.map((variant) => [departureOf(variant), packageRef(variant)] as const),
    ...coming.map((target) => [arrivalOf(target), packageRef(target)] as const),
  ];
  return {
    changes: [...groupBy(effects, ([effect]) => effect)].map(([effect, all]) => ({
      effect,
      count: all.length,
      packages: all.slice(0, MOST_SHOWN).map(([, ref]) => ref),
    })),
    exists: setId !== undefined,
    staying: targets.size - coming.length,
    faults: faults.slice(0, MOST_SHOWN).map(({ message }) => message),
  };
}
