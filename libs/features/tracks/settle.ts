/** Settling stores who is in each stage and what has passed it. It may run at any time, and twice. */
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { SOURCE_STAGE } from '#contract/tracks.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { callerNamed } from '#kernel/access/authentication.js';
import type { Db } from '#kernel/db.js';
import { may, type Caller } from '#kernel/rights/caller.js';
import type { Storage } from '#kernel/storage.js';
import { transact, type Transaction } from '#kernel/transaction.js';
import { intervalOf, type Soak } from '../bulk-updates/soak.js';
import { loadDestinations } from '../clusters/destinations.js';
import { judgeSoak } from '../rollouts/soak.js';
import { rolloutStore } from '../rollouts/store.js';
import { trackEntry, versionName } from './entries.js';
import { lackOn } from './lookup.js';
import { memberStore } from './member-store.js';
import { startPromotion } from './promotion.js';
import type { GateRecord, TrackRecord } from './records.js';
import {
  dueIn,
  loadFacts,
  offeredTo,
  stagesOf,
  wasTried,
  withdraws,
  withGate,
  type Stage,
  type TrackFacts,
} from './standing.js';
import { trackStore, type TrackWake } from './store.js';
import { dropWithdrawn } from './unfinished.js';

/** A stage remembers so many versions that passed, to fall back on when later ones are withdrawn. */
const PASSES_KEPT = 20;

/** Every package that goes to a cluster must be running its latest revision, which holds the version. */
async function readSoak(db: Db, { packages }: Stage, soak: Soak): Promise<Soak> {
  const destinationOf = await loadDestinations(db, packages);
  const latest = new Set(packages.map(({ latestId }) => latestId));
  const all = await rolloutStore(db).latestOf(packages);
  const rollouts = all.filter(({ revisionId }) => latest.has(revisionId));
  const running = new Set(rollouts.map(packageRef));
  const absent = packages.filter((each) => destinationOf(each) && !running.has(packageRef(each)));
  const verdict = await judgeSoak(db, { published: packages.length, rollouts }, soak);
  if (absent.length === 0) return verdict;
  const message = `${absent.length} of its packages with a cluster had no rollout of their latest revision`;
  return { ...soak, passed: false, message };
}

/** Health is read until the whole gate opens, so that it opens on a fresh reading. */
async function judged(db: Db, stage: Stage, row: GateRecord): Promise<GateRecord> {
  const { soak } = row.gate;
  if (!soak || row.isPassed || row !== stage.present) return row;
  const next = withGate(row, { ...row.gate, soak: await readSoak(db, stage, soak) });
  if (!next.isPassed) await trackStore(db).wakeLater(row.trackId, intervalOf(soak));
  return next;
}

/** It stores those that differ from what the facts hold. */
export async function saveGates(
  { db, record }: Transaction,
  { track, gates: stored }: TrackFacts,
  rows: readonly GateRecord[],
): Promise<void> {
  const before = new Map(stored.map((row) => [`${row.stage} ${row.number}`, row]));
  const earlier = (row: GateRecord): GateRecord | undefined =>
    before.get(`${row.stage} ${row.number}`);
  const changed = rows.filter((row) => !isDeepStrictEqual(row, earlier(row)));
  await trackStore(db).saveGates(changed);
  const passed = changed.filter((row) => row.isPassed && !earlier(row)?.isPassed);
  record(
    passed.map(({ stage, number }) =>
      trackEntry(track, 'passed', { stage, revision: versionName(number) }),
    ),
  );
}

/** It forgets old gates, those of stages that are gone, and the source's holds that concern nobody. */
async function tidy(db: Db, facts: TrackFacts, stages: readonly Stage[]): Promise<TrackFacts> {
  const { track, members, gates, holds } = facts;
  const oldest = new Map(
    stages.map((it) => [it.name, it.gates.filter((row) => row.isPassed)[PASSES_KEPT]?.number ?? 0]),
  );
  const spent = holds.filter(
    ({ stage, upTo }) =>
      !oldest.has(stage) ||
      (stage === SOURCE_STAGE && members.length > 0 && members.every((it) => it.holds > upTo)),
  );
  const isSpent = ({ stage, number }: GateRecord): boolean =>
    number <= (oldest.get(stage) ?? Infinity) ||
    spent.some((hold) => hold.stage === SOURCE_STAGE && withdraws(hold, number));
  await trackStore(db).deleteGates(track.id, gates.filter(isSpent));
  await trackStore(db).deleteHolds(spent);
  return {
    ...facts,
    gates: gates.filter((row) => !isSpent(row)),
    holds: holds.filter((hold) => !spent.includes(hold)),
  };
}

/** The caller locks the track. The result holds what is stored now. */
export async function settle(transaction: Transaction, track: TrackRecord): Promise<TrackFacts> {
  const { db } = transaction;
  const facts = await loadFacts(db, track);
  await memberStore(db).saveMembers(track.id, facts.members);
  const stages = stagesOf(facts);
  const gates: GateRecord[] = [];
  for (const stage of stages)
    for (const row of stage.gates) gates.push(await judged(db, stage, row));
  await saveGates(transaction, facts, gates);
  const gone = facts.gates.filter((row) => !stages.some(({ name }) => name === row.stage));
  return tidy(db, { ...facts, gates: [...gates, ...gone] }, stages);
}

export function saverOf(db: Db, track: TrackRecord): Promise<Caller | undefined> {
  return callerNamed(db, track.savedBy, track.narrowing);
}

export function mayPromote(saver: Caller, track: TrackRecord, stage: Stage): boolean {
  return may(saver, 'read', track.source) && !lackOn(saver, 'edit', track, stage);
}

async function promoteAutomatic(transaction: Transaction, facts: TrackFacts): Promise<void> {
  const { track } = facts;
  for (const stage of stagesOf(facts)) {
    const number = offeredTo(stage);
    if (!stage.automatic || stage.holds.length > 0 || number === undefined) continue;
    const members = dueIn(stage, number).filter((member) => !wasTried(member, number));
    const caller = members.length > 0 ? await saverOf(transaction.db, track) : undefined;
    if (!caller || !mayPromote(caller, track, stage)) continue;
    const acting = { ...transaction, caller, narrowing: track.narrowing };
    await startPromotion(acting, { track, stage, number, members });
  }
}

/** A promotion commits with its deliveries, under the track's lock, so none starts twice. */
export async function runTrack(storage: Storage, { id, isTimed }: TrackWake): Promise<void> {
  await dropWithdrawn(storage, id);
  const actor = (await trackStore(storage.db).find({ id }))?.savedBy ?? 'system';
  await transact(storage, { actor, requestId: randomUUID() }, async (transaction) => {
    const track = await trackStore(transaction.db).lock({ id });
    // Whoever has saved it meanwhile has queued a run of their own.
    if (track && track.savedBy !== actor) return;
    const isWoken = await trackStore(transaction.db).takeWakes(id);
    if (track && (isWoken || isTimed))
      await promoteAutomatic(transaction, await settle(transaction, track));
  });
}
