/** Where each version stands follows from what the packages hold, the gates' rows and the holds. */
import type { Gate, GateRule } from '#contract/bulk-updates.js';
import { SOURCE_STAGE } from '#contract/tracks.js';
import type { Db } from '#kernel/db.js';
import { closedGate, needsOf } from '../bulk-updates/gate.js';
import type { HoldEntity, StoredStage } from './entities.js';
import { memberStore } from './member-store.js';
import type { GateRecord, HoldRecord, Member, PublishedPackage, TrackRecord } from './records.js';
import { trackStore } from './store.js';

export interface TrackFacts {
  readonly track: TrackRecord;
  readonly members: readonly Member[];
  readonly gates: readonly GateRecord[];
  readonly holds: readonly HoldEntity[];
}

export interface Stage extends Pick<StoredStage, 'name' | 'until' | 'automatic'> {
  readonly previous: Stage | undefined;
  /** The source has none. */
  readonly members: readonly Member[];
  readonly packages: readonly PublishedPackage[];
  /** The least and the most that its packages hold. An empty stage has neither. */
  readonly least: number | undefined;
  readonly most: number | undefined;
  readonly rule: GateRule | undefined;
  /** The newest come first. They follow the present rule, and some may not be stored yet. */
  readonly gates: readonly GateRecord[];
  /** This is the gate of the version that all of its packages hold, unless that is withdrawn. */
  readonly present: GateRecord | undefined;
  readonly holds: readonly HoldEntity[];
  /** These are its own holds, and those of the stages before it. */
  readonly withdrawals: readonly HoldEntity[];
  /** This is the newest version that it passes on. */
  readonly passed: number | undefined;
}

export async function loadFacts(db: Db, track: TrackRecord): Promise<TrackFacts> {
  return {
    track,
    members: await memberStore(db).members(track),
    gates: await trackStore(db).gates(track.id),
    holds: await trackStore(db).holds([track.id]),
  };
}

export function withdraws({ above, upTo }: HoldRecord, number: number): boolean {
  return number > above && number <= upTo;
}

export function withGate(row: GateRecord, gate: Gate): GateRecord {
  return { ...row, gate, isPassed: needsOf(gate).length === 0 };
}

/** A rule may have changed since the gate was stored. What it still asks for is kept. */
function underRule(rule: GateRule | undefined, stored: Gate): Gate {
  const { manual, checks, soak } = closedGate(rule);
  return {
    manual,
    openedBy: stored.openedBy,
    checks: checks.map((check) => stored.checks.find(({ name }) => name === check.name) ?? check),
    ...(soak && { soak: stored.soak?.seconds === soak.seconds ? stored.soak : soak }),
  };
}

export function newGate(
  { id: trackId }: TrackRecord,
  { name: stage, rule }: Pick<Stage, 'name' | 'rule'>,
  number: number,
): GateRecord {
  const gate = closedGate(rule);
  return withGate({ trackId, stage, number, gate, isPassed: false }, gate);
}

function stageOf(
  facts: TrackFacts,
  { name, gate: rule, until, automatic }: Omit<StoredStage, 'select'>,
  previous?: Stage,
): Stage {
  const { track } = facts;
  const members = facts.members.filter(({ stage }) => stage === name);
  const packages = previous ? members : [track.source];
  const versions = previous ? members.map(({ holds }) => holds) : [track.source.latestNumber];
  const sorted = [...new Set(versions)].sort((a, b) => a - b);
  const [least, most] = [sorted[0], sorted.at(-1)];
  const holds = facts.holds.filter(({ stage }) => stage === name);
  const withdrawals = [...(previous?.withdrawals ?? []), ...holds];
  const counts = (number: number): boolean =>
    number > track.start && !withdrawals.some((hold) => withdraws(hold, number));

  const gates = facts.gates
    .filter(({ stage }) => stage === name)
    .map((row) => withGate(row, underRule(rule, row.gate)));
  let present: GateRecord | undefined;
  if (least !== undefined && least === most && counts(least)) {
    present = gates.find(({ number }) => number === least);
    if (!present) gates.push((present = newGate(track, { name, rule }, least)));
  }
  gates.sort((a, b) => b.number - a.number);
  const newest = gates.find(({ number, isPassed }) => isPassed && counts(number));
  const passed = packages.length > 0 ? newest?.number : undefined;
  const standing = { least, most, gates, present, holds, withdrawals, passed };
  return { name, until, automatic, rule, previous, members, packages, ...standing };
}

/** The source comes first. */
export function stagesOf(facts: TrackFacts): Stage[] {
  const { gate, stages } = facts.track;
  const all = [stageOf(facts, { name: SOURCE_STAGE, gate, until: 'Draft' })];
  for (const stage of stages) all.push(stageOf(facts, stage, all.at(-1)));
  return all;
}

/** This is the version that a promotion into the stage would carry, unless its own hold forbids. */
export function offeredTo({ previous, holds }: Stage): number | undefined {
  const number = previous?.passed;
  return number === undefined || holds.some((hold) => withdraws(hold, number)) ? undefined : number;
}

/** A promotion of this version is at work on the package, or has a revision that can go on. */
export function isUnderWay({ delivery }: Member, number: number): boolean {
  if (!delivery || delivery.isUndone) return false;
  const { fromNumber, toNumber, outcome, isCancelled, isOpen, isStuck } = delivery;
  if (toNumber < number || toNumber < fromNumber) return false;
  return isOpen ? !isStuck : outcome === 'pending' && !isCancelled;
}

/** No stage tries by itself again what has failed, or what someone has turned down. */
export function wasTried({ delivery }: Member, number: number): boolean {
  return !!delivery && delivery.toNumber >= number && !delivery.isReceived && !delivery.isUndone;
}

/** A promotion of this version would take these. Nothing is ever carried backwards. */
export function dueIn({ members }: Stage, number: number): Member[] {
  return members.filter((member) => member.holds < number && !isUnderWay(member, number));
}
