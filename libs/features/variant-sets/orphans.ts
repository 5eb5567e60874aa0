/** A package that has left a set goes back to it when a target gives it again. */
import { packageRef } from '#core/lifecycle/refs.js';
import { defineStore, type Db } from '#kernel/db.js';
import { columnsOf } from '#platform/database/columns.js';
import { sql } from '#platform/database/sql.js';
import { OrphanEntity } from './entities.js';
import type { VariantFacts } from './facts.js';
import type { VariantRecord } from './records.js';
import { variantStore } from './store.js';
import type { Expansion } from './targets.js';

interface Orphan {
  readonly packageId: string;
  readonly variant: VariantRecord;
}

const orphanStore = defineStore((db) => ({
  /** It leaves out a package that has just gone with its only draft. */
  async save(setId: string, orphans: readonly Orphan[]) {
    const rows = orphans.map((orphan) => ({ ...orphan, setId }));
    const { given, columns } = db.repository(OrphanEntity).batch(columnsOf(OrphanEntity), rows);
    await db.runFor(
      rows,
      sql`INSERT INTO variant_orphans (${columns})
          SELECT given.* FROM ${given} JOIN packages p ON p.id = given.package_id FOR KEY SHARE OF p
          ON CONFLICT (package_id) DO UPDATE SET set_id = excluded.set_id, variant = excluded.variant`,
    );
  },
  /** It leaves out those that a set has now, or that someone has moved to another upstream. */
  free: (setId: string, upstreamPackageId: string): Promise<Orphan[]> =>
    db.rows(
      sql`SELECT o.package_id, o.variant FROM variant_orphans o JOIN packages p ON p.id = o.package_id
          WHERE o.set_id = ${setId}
            AND (p.latest_id IS NULL OR p.upstream_package_id = ${upstreamPackageId})
            AND NOT EXISTS (SELECT FROM variants v WHERE v.repository = p.repository
                              AND v.package = p.name AND v.update_id IS NOT NULL)`,
    ),
  delete: (ids: readonly string[]) =>
    db.runFor(ids, sql`DELETE FROM variant_orphans WHERE package_id = ANY(${ids})`),
}));

export function rememberOrphans(
  db: Db,
  setId: string,
  gone: readonly VariantFacts[],
): Promise<void> {
  const orphans = gone.flatMap(({ pkg, stored, applied, draft }) =>
    pkg && stored && (applied || draft) ? { packageId: pkg.id, variant: stored } : [],
  );
  return orphanStore(db).save(setId, orphans);
}

export async function returningOrphans(
  db: Db,
  setId: string,
  { upstream, targets }: Expansion,
): Promise<Orphan[]> {
  const free = await orphanStore(db).free(setId, upstream.packageId);
  return free.filter(({ variant }) => targets.has(packageRef(variant)));
}

/** It makes them variants again, with what the set had put in them, and gives their number. */
export async function takeOrphansBack(
  db: Db,
  setId: string,
  expansion: Expansion,
): Promise<number> {
  const orphans = await returningOrphans(db, setId, expansion);
  // The draft that was discarded when it left must be made again, so no wish counts as tried.
  const variants = orphans.map(({ variant: { lastTry, ...variant } }) => ({
    ...variant,
    isDeleting: false,
    lastTry: lastTry && { ...lastTry, wish: null },
  }));
  await variantStore(db).saveVariants(setId, variants);
  await orphanStore(db).delete(orphans.map(({ packageId }) => packageId));
  return orphans.length;
}
