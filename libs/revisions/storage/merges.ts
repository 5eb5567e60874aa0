import type { MergeReport } from '#core/merge/outcome.js';
import { defineStore } from '#kernel/db.js';
import { blobStore } from '#kernel/storage/blobs.js';
import { sectionHashes, SectionJoiner, type Split } from '#platform/contents/sections.js';
import { join, raw, sql, type Sql } from '#platform/database/sql.js';
import { MergeEntity } from './entities.js';
import type { ComputedMerge, MergeRecord, SideIds } from './records.js';

export const SIDE_NAMES = ['base', 'upstream', 'local'] as const;
/** These are always stored with the merge, since no revision holds them. */
export const CARRIED_SIDES = ['carriedBefore', 'carriedAfter'] as const;
const KEPT_WHOLE = ['mode', ...CARRIED_SIDES] as const;
type SideName = (typeof SIDE_NAMES)[number];

const idOf = (side: SideName): Sql => raw(`m.${side}_id`);

/** This goes in a query on `merges m`. It selects that side's manifest, wherever it is stored. */
export function manifestOfSide(side: SideName): Sql {
  return sql`coalesce((SELECT manifest FROM revisions WHERE id = ${idOf(side)}), m.sides -> ${side}::text)`;
}

function sidesFrom(manifestOf: (side: SideName) => Sql): Sql {
  const members = SIDE_NAMES.map((side) => sql`${side}::text, ${manifestOf(side)}`);
  const kept = KEPT_WHOLE.map((name) => sql`${name}::text, m.sides -> ${name}::text`);
  return sql`json_strip_nulls(json_build_object(${join([...kept, ...members], ', ')}))`;
}

export interface NewMerge extends ComputedMerge {
  readonly id: string;
  readonly sideIds?: SideIds;
}

export const mergeStore = defineStore((db) => ({
  /** It gives those that exist, in any order. */
  async get(ids: readonly string[]): Promise<(MergeRecord & { id: string })[]> {
    const rows = await db.rowsFor<Pick<NewMerge, 'id' | 'sides'> & Split<MergeReport>>(
      ids,
      sql`SELECT id, ${sidesFrom(manifestOfSide)} AS sides, report AS rest, sections
          FROM merges m WHERE id = ANY(${ids})`,
    );
    const joiner = new SectionJoiner(await blobStore(db).read(sectionHashes(rows)));
    return rows.map((row) => ({ id: row.id, sides: row.sides, report: joiner.join(row) }));
  },
  /** The revisions that `sideIds` name must be held, and the sections stored. */
  async save(merges: readonly NewMerge[]) {
    const rows = merges.map(({ id, sides, sideIds = {}, report }) => {
      const own = [...KEPT_WHOLE, ...SIDE_NAMES.filter((side) => !sideIds[side])];
      const { rest, sections } = report;
      return {
        id,
        baseId: sideIds.base ?? null,
        upstreamId: sideIds.upstream ?? null,
        localId: sideIds.local ?? null,
        sides: Object.fromEntries(own.map((name) => [name, sides[name]])),
        report: rest,
        sections,
      };
    });
    await db.repository(MergeEntity).insertMany(rows, { onConflict: 'replace' });
  },
  /** These revisions are about to be deleted, so the merges that name them take their manifests. */
  release(ids: readonly string[]) {
    const isGoing = (side: SideName): Sql => sql`${idOf(side)} = ANY(${ids})`;
    const sides = sidesFrom(
      (side) =>
        sql`CASE WHEN ${isGoing(side)} THEN ${manifestOfSide(side)} ELSE m.sides -> ${side}::text END`,
    );
    const names = SIDE_NAMES.map(
      (side) => sql`${raw(`${side}_id`)} = CASE WHEN NOT ${isGoing(side)} THEN ${idOf(side)} END`,
    );
    return db.runFor(
      ids,
      sql`UPDATE merges m SET sides = ${sides}, ${join(names, ', ')}
          WHERE ${join(SIDE_NAMES.map(isGoing), ' OR ')}`,
    );
  },
}));
