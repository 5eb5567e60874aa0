/** Each method takes any number of packages in one statement. */
import { SOURCE_STAGE } from '#contract/tracks.js';
import type { PackageKey, RevisionName } from '#core/lifecycle/refs.js';
import { defineStore } from '#kernel/db.js';
import { within } from '#kernel/rights/reach.js';
import { inspectable, join, sql, type Sql } from '#platform/database/sql.js';
import { distinct } from '#platform/distinct.js';
import { requirementsOf } from '#revisions/lookups/package-filter.js';
import { RevisionEntity } from '#revisions/storage/entities.js';
import { nameOfRevision } from '#revisions/storage/names.js';
import { conditionOf } from '#revisions/storage/packages.js';
import { DeliveryEntity, MemberEntity, ReceiptEntity, type StoredSelector } from './entities.js';
import type {
  DeliveryRecord,
  LastDelivery,
  Member,
  Membership,
  Moment,
  ReceiptRecord,
  StageEdit,
  TrackRecord,
} from './records.js';
import { LATEST_DIGEST, LATEST_NUMBER } from './store.js';

function isSelected({ labelSelector = '', packageIds, ...filter }: StoredSelector): Sql {
  const isNamed = packageIds ? sql`p.id = ANY(${packageIds}::uuid[])` : sql`true`;
  return sql`(${conditionOf({ ...filter, labels: requirementsOf(labelSelector) })} AND ${isNamed})`;
}

function lastReceipt(trackId: Sql, packageId: Sql, since: Sql): Sql {
  return sql`(SELECT holds FROM track_receipts
    WHERE package_id = ${packageId} AND track_id = ${trackId} AND since <= ${since}
    ORDER BY since DESC, serial DESC LIMIT 1)`;
}

function lastDelivery(trackId: string): Sql {
  const isUndone = sql`${inspectable(sql`u.progress`)} ->> 'undoneBy' IS NOT NULL`;
  return sql`(
    SELECT json_build_object('updateId', d.update_id, 'serial', d.serial,
      'fromNumber', d.from_number, 'toNumber', d.to_number, 'isReceived', d.is_received,
      'outcome', t.outcome, 'reason', t.reason, 'revisionId', t.revision_id, 'digest', t.digest,
      'isOpen', r.id IS NOT NULL,
      'isStuck', coalesce(r.rejection IS NOT NULL OR r.parent_id <> p.latest_id, false),
      'isCancelled', u.state = 'Cancelled', 'isUndone', u.state = 'Cancelled' AND ${isUndone})
    FROM (SELECT * FROM track_deliveries WHERE package_id = p.id AND track_id = ${trackId}
          ORDER BY serial DESC LIMIT 1) d
      JOIN bulk_updates u ON u.id = d.update_id,
      LATERAL (SELECT * FROM bulk_targets
               WHERE update_id = d.update_id AND position = d.position LIMIT 1) t
      LEFT JOIN revisions r ON r.id = t.revision_id AND r.number IS NULL)`;
}

export const memberStore = defineStore((db) => {
  const deliveries = db.repository(DeliveryEntity);
  const receipts = db.repository(ReceiptEntity);
  return {
    /** It gives the published packages that the stages select now, in the order of their names. */
    members({ id, stages, sourceId, start, reach }: TrackRecord): Promise<Member[]> {
      const tests = stages.map(({ name, select }) => ({ name, test: isSelected(select) }));
      const names = tests.map(({ name, test }) => sql`CASE WHEN ${test} THEN ${name}::text END`);
      return db.rows(sql`
        SELECT p.id, p.repository, p.name AS package, p.latest_id, p.latest_number, p.matches,
          ${LATEST_DIGEST} AS latest_digest,
          p.matches[cardinality(p.matches)] AS stage, m.joined_at, m.stage AS stored_stage,
          coalesce(${lastReceipt(sql`${id}`, sql`p.id`, sql`p.latest_number`)}, ${start}) AS holds,
          ${lastDelivery(id)} AS delivery
        FROM (
          SELECT p.*, ${LATEST_NUMBER} AS latest_number,
            array_remove(ARRAY[${join(names, ', ')}], NULL) AS matches
          FROM packages p
          WHERE p.latest_id IS NOT NULL AND p.id <> ${sourceId}
            AND ${within(reach, sql`p.repository`, sql`p.name`)}
            AND (${join(
              tests.map(({ test }) => test),
              ' OR ',
            )})
          OFFSET 0) p
        LEFT JOIN LATERAL (SELECT * FROM track_members
                           WHERE track_id = ${id} AND package_id = p.id LIMIT 1) m ON true
        ORDER BY p.repository, p.name`);
    },
    /** Those that are not among the members have left. */
    async saveMembers(trackId: string, members: readonly Member[]) {
      const rows = members
        .filter(({ stage, storedStage }) => stage !== storedStage)
        .map(({ id: packageId, stage, joinedAt, latestNumber }) => {
          return { trackId, packageId, stage, joinedAt: joinedAt ?? latestNumber };
        });
      await db.repository(MemberEntity).insertMany(rows, { onConflict: 'replace' });
      await db.run(
        sql`UPDATE track_members SET stage = NULL WHERE track_id = ${trackId} AND stage IS NOT NULL
              AND package_id <> ALL(${members.map(({ id }) => id)}::uuid[])`,
      );
    },
    /** It keeps their tracks from being deleted. */
    membershipsOf: (ids: readonly string[]): Promise<Membership[]> =>
      db.rowsFor(
        ids,
        sql`SELECT m.package_id, m.stage,
              (SELECT ${LATEST_NUMBER} FROM packages p WHERE p.id = m.package_id) AS latest_number,
              (SELECT json_build_object('id', t.id, 'name', t.name, 'source',
                 json_build_object('repository', repository, 'package', name))
               FROM packages WHERE id = t.source_id) AS track
            FROM (SELECT track_id, package_id, stage FROM track_members WHERE package_id = ANY(${ids})
                  UNION ALL
                  SELECT id, source_id, ${SOURCE_STAGE} FROM tracks WHERE source_id = ANY(${ids})) m
              JOIN tracks t ON t.id = m.track_id
            FOR KEY SHARE OF t`,
      ),
    /** It gives the version for each of the moments, in their order. */
    heldAt: (moments: readonly Moment[]): Promise<number[]> =>
      db.valuesFor(
        moments,
        sql`SELECT coalesce(${lastReceipt(sql`given.track_id`, sql`given.package_id`, sql`given.number`)},
              (SELECT start FROM tracks WHERE id = given.track_id))
            FROM unnest(${moments.map((it) => it.trackId)}::uuid[], ${moments.map((it) => it.packageId)}::uuid[],
                ${moments.map((it) => it.number)}::int[])
              WITH ORDINALITY AS given (track_id, package_id, number, place) ORDER BY place`,
      ),
    addReceipts: (rows: readonly ReceiptRecord[]) =>
      receipts.insertMany(rows, { except: ['serial'] }),
    /** It deletes the receipts that come after their packages' latest revisions. */
    dropLaterReceipts: (packageIds: readonly string[]) =>
      db.runFor(
        packageIds,
        sql`DELETE FROM track_receipts USING packages p
            WHERE p.id = package_id AND p.id = ANY(${packageIds}) AND since > ${LATEST_NUMBER}`,
      ),
    dropUnchanged: (unchangedIn: string, packageId: readonly string[]) =>
      receipts.delete({ unchangedIn, packageId }),

    addDeliveries: (rows: readonly DeliveryRecord[]) =>
      deliveries.insertMany(rows, { except: ['serial'] }),
    deliveriesOf: (updateId: string, position?: readonly number[]): Promise<DeliveryRecord[]> =>
      deliveries.find({ updateId, ...(position && { position }) }),
    deliveriesBy: (revisionId: readonly string[]): Promise<DeliveryRecord[]> =>
      deliveries.find({ revisionId }),
    /** It gives the promotions that could still write to one of the packages, as by a retry. */
    unfinishedUpdates: (trackId: string, packageIds: readonly string[]) =>
      db.rowsFor<Pick<DeliveryRecord, 'updateId' | 'toNumber'>>(
        packageIds,
        sql`SELECT d.* FROM (
              SELECT DISTINCT update_id, to_number FROM track_deliveries
              WHERE track_id = ${trackId} AND package_id = ANY(${packageIds})
                AND NOT is_received AND from_number < to_number) d
            JOIN bulk_updates u ON u.id = d.update_id WHERE u.state <> 'Cancelled' ORDER BY u.position`,
      ),
    deleteDeliveries: (rows: readonly LastDelivery[]) =>
      db.runFor(
        rows,
        sql`DELETE FROM track_deliveries WHERE update_id = ANY(${distinct(rows.map((it) => it.updateId))})
              AND serial = ANY(${rows.map((it) => it.serial)}::bigint[]) AND NOT is_received`,
      ),
    saveDeliveries: (rows: readonly DeliveryRecord[]) =>
      deliveries.updateMany(['updateId', 'position', 'revisionId', 'isReceived'], rows),

    /** The newest come first. */
    edits: ({ id, sourceId }: TrackRecord, packageIds: readonly string[]): Promise<StageEdit[]> =>
      db.rowsFor(
        packageIds,
        sql`SELECT r.package_id, r.title, r.digest || parent.digest AS digests,
              ${nameOfRevision(sql`r.id`)} AS revision, ${nameOfRevision(sql`parent.id`)} AS parent,
              EXISTS (
                SELECT FROM revisions back
                  JOIN revisions first ON first.id = back.carried_from_id
                  JOIN revisions last ON last.id = back.carried_to_id
                WHERE back.package_id = ${sourceId} AND back.number IS NOT NULL
                  AND last.package_id = r.package_id AND r.number > first.number AND r.number <= last.number) AS is_carried_back
            FROM track_members m
              JOIN revisions r ON r.package_id = m.package_id AND r.number > m.joined_at
              JOIN revisions parent ON parent.id = r.parent_id
            WHERE m.track_id = ${id} AND m.package_id = ANY(${packageIds})
              AND r.origin NOT IN ('rollback', 'binding')
              AND NOT EXISTS (SELECT FROM revisions WHERE id = r.carried_to_id AND package_id = ${sourceId})
            ORDER BY r.published_at DESC, r.position DESC`,
      ),
    /** For each number it gives that revision. For one that is deleted, it gives the one before. */
    async revisionsAt(
      packageId: string,
      numbers: readonly number[],
    ): Promise<Map<number, RevisionName>> {
      const nearest = sql`(
        SELECT id FROM revisions WHERE package_id = ${packageId} AND number <= given.number
        ORDER BY number DESC LIMIT 1)`;
      const rows = await db.rows<{ number: number; revision: RevisionName | null }>(
        sql`SELECT number, ${nameOfRevision(nearest)} AS revision
            FROM unnest(${[...new Set(numbers)]}::int[]) AS given (number)`,
      );
      return new Map(
        rows.flatMap(({ number, revision }) => (revision ? [[number, revision]] : [])),
      );
    },
    async numbersOf(id: readonly string[]): Promise<Map<string, number | null>> {
      const found = await db.repository(RevisionEntity).find({ id }, { select: ['id', 'number'] });
      return new Map(found.map((each) => [each.id, each.number]));
    },
    /** It gives the present names of those packages that exist. */
    packagesById: (ids: readonly string[]): Promise<(PackageKey & { id: string })[]> =>
      db.rowsFor(
        ids,
        sql`SELECT id, repository, name AS package FROM packages WHERE id = ANY(${ids})`,
      ),
  };
});
