import { isId, packageRef, type PackageKey } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { journalStore } from '#kernel/storage/journal.js';
import type { InventoryOwner } from '#kubernetes/inventory/inventory.js';
import type { InventoryOrigin } from '#kubernetes/inventory/origin.js';
import { sql } from '#platform/database/sql.js';
import { storable } from '#platform/storable.js';
import { formerNameStore } from '#revisions/storage/former-names.js';
import { packageStore } from '#revisions/storage/packages.js';

/** It tells whether an inventory's source is a package that this server has now, under any name. */
async function isAlive(db: Db, source: string): Promise<boolean> {
  const [kind, id = ''] = source.split(' ');
  return kind === 'server' && isId(id) && db.hasRows(sql`SELECT id FROM packages WHERE id = ${id}`);
}

/** Another server's package has no history here, and may well be alive. */
async function wasDeleted(db: Db, name: string, source: string): Promise<boolean> {
  const [repository = '', ...path] = name.split('/');
  if (source !== '' && !source.startsWith('server ')) return false;
  const key = { repository: storable(repository), package: storable(path.join('/')) };
  const [present] = await packageStore(db).find([key]);
  if (present) return false;
  if (source ? await isAlive(db, source) : await formerNameStore(db).successorOf(key)) return false;
  return (await journalStore(db).listHistory([key], { limit: 1 })).items.length > 0;
}

/** `hasHistory` says that an earlier revision was published, and so may have been rolled out. */
export async function ownershipOf(
  db: Db,
  pkg: PackageKey & { packageId: string },
  hasHistory: boolean,
): Promise<InventoryOwner> {
  const [first] = await formerNameStore(db).of(pkg.packageId);
  const origin: InventoryOrigin = {
    sources: [`server ${pkg.packageId}`],
    ownsUnsigned: hasHistory,
    // An inventory that no server has signed stays with the package that took the name along.
    isAnothers: (source) =>
      source.startsWith('server ')
        ? isAlive(db, source)
        : formerNameStore(db).wasLeftBefore(first ?? pkg, pkg.packageId),
    isRetired: (name, source) => wasDeleted(db, name, source),
  };
  return { owner: packageRef(pkg), firstName: first && packageRef(first), origin };
}
