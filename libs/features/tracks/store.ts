import { defineStore } from '#kernel/db.js';
import type { Reach } from '#kernel/rights/caller.js';
import { within } from '#kernel/rights/reach.js';
import { columnsOf } from '#platform/database/columns.js';
import { byName, readPage, type PageRequest } from '#platform/database/paging.js';
import { sql, type Sql } from '#platform/database/sql.js';
import { defineJob } from '#platform/queue/job.js';
import { BULK_LANE } from '../bulk-updates/jobs.js';
import { HoldEntity, StageGateEntity, TrackEntity, TrackWakeEntity } from './entities.js';
import type { GateRecord, HoldRecord, TrackRecord } from './records.js';

export interface TrackWake {
  readonly id: string;
  /** It is time to read the health of a soak again. */
  readonly isTimed?: boolean;
}

export const trackJob = defineJob<TrackWake>('track', BULK_LANE);

type TrackKey = { readonly id: string } | { readonly name: string };

/** This is for a row `p` of `packages`. It is 0 if nothing is published. */
export const LATEST_NUMBER = sql`coalesce((SELECT number FROM revisions WHERE id = p.latest_id), 0)`;

export const LATEST_DIGEST = sql`(SELECT digest FROM revisions WHERE id = p.latest_id)`;

const SELECT = sql`
  SELECT t.*, (
    SELECT json_build_object('id', p.id, 'repository', p.repository, 'package', p.name,
      'latestId', p.latest_id, 'latestNumber', ${LATEST_NUMBER}, 'latestDigest', ${LATEST_DIGEST})
    FROM packages p WHERE p.id = t.source_id) AS source
  FROM tracks t`;

const isTrack = (key: TrackKey): Sql =>
  'id' in key ? sql`t.id = ${key.id}` : sql`t.name = ${key.name}`;

const waking = (condition: Sql): Sql => sql`
  WITH woken AS (INSERT INTO track_wakes (track_id) SELECT id FROM tracks WHERE ${condition}
                 RETURNING track_id)
  SELECT FROM woken, graphile_worker.add_job(${trackJob.name}, json_build_object('id', track_id))`;

/** A track's lock comes before those of its updates and packages. A publication never takes it. */
export const trackStore = defineStore((db) => {
  const tracks = db.repository(TrackEntity);
  const gates = db.repository(StageGateEntity);
  const holds = db.repository(HoldEntity);
  const find = (key: TrackKey): Promise<TrackRecord | undefined> =>
    db.first(sql`${SELECT} WHERE ${isTrack(key)}`);
  return {
    find,
    async lock(key: TrackKey): Promise<TrackRecord | undefined> {
      await db.run(sql`SELECT FROM tracks t WHERE ${isTrack(key)} FOR NO KEY UPDATE`);
      return find(key);
    },
    list(reach: Reach, page: PageRequest) {
      const isReadable = sql`EXISTS (SELECT FROM packages p WHERE p.id = t.source_id
        AND ${within(reach, sql`p.repository`, sql`p.name`)})`;
      return readPage(db, sql`${SELECT} WHERE ${isReadable}`, byName<TrackRecord>('tracks'), page);
    },
    hasSource: (id: string) => db.hasRows(sql`SELECT FROM tracks WHERE source_id = ${id} LIMIT 1`),
    insert: ({ source, ...track }: TrackRecord) => tracks.insertIfNew(track),
    update: (track: TrackRecord) =>
      tracks.updateMany(columnsOf(TrackEntity, 'name', 'sourceId'), [track]),
    delete: (id: string) => tracks.delete({ id }),

    /** The newest come first. */
    gates: (trackId: string): Promise<GateRecord[]> =>
      gates.find({ trackId }, { order: { number: 'DESC' } }),
    saveGates: (rows: readonly GateRecord[]) => gates.insertMany(rows, { onConflict: 'replace' }),
    deleteGates(trackId: string, rows: readonly GateRecord[]) {
      const { given } = gates.batch(['stage', 'number'], rows);
      return db.runFor(
        rows,
        sql`DELETE FROM track_gates
            WHERE track_id = ${trackId} AND (stage, number) IN (SELECT * FROM ${given})`,
      );
    },

    holds: (trackId: readonly string[]): Promise<HoldEntity[]> =>
      holds.find({ trackId }, { order: { serial: 'ASC' } }),
    /** It gives those that it added, which are the ones that no hold covers yet. */
    addHolds(rows: readonly HoldRecord[]): Promise<HoldRecord[]> {
      const { columns, given } = holds.batch(columnsOf(HoldEntity, 'serial'), rows);
      return db.rowsFor(
        rows,
        sql`INSERT INTO track_holds (${columns}) SELECT DISTINCT * FROM ${given} WHERE NOT EXISTS (
              SELECT FROM track_holds h WHERE h.track_id = given.track_id AND h.stage = given.stage
                AND h.above <= given.above AND h.up_to >= given.up_to)
            RETURNING *`,
      );
    },
    deleteHolds: (rows: readonly HoldEntity[]) =>
      holds.delete({ serial: rows.map(({ serial }) => serial) }),

    wake: (ids: readonly string[]) => db.runFor(ids, waking(sql`id = ANY(${ids})`)),
    wakeAll: () => db.run(waking(sql`true`)),
    /** A job that is waiting already keeps its time. */
    wakeLater: (id: string, inMs: number) =>
      db.run(
        sql`SELECT graphile_worker.add_job(${trackJob.name}, ${JSON.stringify({ id, isTimed: true })}::json,
              job_key => ${`${trackJob.name} ${id}`}, job_key_mode => 'preserve_run_at',
              run_at => now() + ${inMs}::float8 * interval '1 ms')`,
      ),
    /** It takes the track's committed wakes, or gives false if another run was first. */
    takeWakes: (trackId: string) => db.repository(TrackWakeEntity).deleteIfAny({ trackId }),
  };
});
