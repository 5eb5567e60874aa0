import type {
  StageAction,
  Track,
  TrackMember,
  TrackStage,
  TrackSummary,
} from '#contract/tracks.js';
import { groupBy } from '#core/group-by.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { covers } from '#kernel/rights/caller.js';
import { linkTo } from '#revisions/views/views.js';
import type { CallerContext } from '../bulk-updates/lookup.js';
import { versionName } from './entries.js';
import { lackOn, lackToSteer, stagesAfter } from './lookup.js';
import type { HoldRecord, LastDelivery, TrackRecord } from './records.js';
import { mayPromote, saverOf } from './settle.js';
import { specOf } from './spec.js';
import { dueIn, offeredTo, stagesOf, type Stage, type TrackFacts } from './standing.js';
import { gateSeen, holdMessage, statusesOf, waitsIn, type MemberStatus } from './waits.js';

const named = (number: number | undefined): string | null => (number ? versionName(number) : null);

function headOf(track: TrackRecord): Omit<Track, 'spec' | 'stages'> {
  const { name, source, version, savedBy, savedAt } = track;
  return { name, source: packageRef(source), version, savedBy, savedAt: savedAt.toISOString() };
}

export function summaryView(track: TrackRecord, holds: readonly HoldRecord[]): TrackSummary {
  const held = holds.filter(({ trackId }) => trackId === track.id).map(({ stage }) => stage);
  const stages = track.stages.map(({ name }) => name);
  return { ...headOf(track), stages, held: [...new Set(held)] };
}

function nextOf(stage: Stage): number | undefined {
  const number = offeredTo(stage);
  return number !== undefined && dueIn(stage, number).length > 0 ? number : undefined;
}

function actionsOf(
  { caller }: CallerContext,
  track: TrackRecord,
  stage: Stage,
  after: readonly Stage[],
): StageAction[] {
  const gate = lackToSteer(caller, track, stage, after) ? undefined : stage.present?.gate;
  const possible: Record<StageAction, boolean> = {
    promote: nextOf(stage) !== undefined && !lackOn(caller, 'edit', track, stage),
    openGate: !!gate?.manual && !gate.openedBy,
    postCheck: !!gate?.checks.length,
    release: stage.holds.length > 0 && !lackToSteer(caller, track, stage, [stage, ...after]),
  };
  return (Object.keys(possible) as StageAction[]).filter((action) => possible[action]);
}

async function promotionWaits(
  { db }: CallerContext,
  track: TrackRecord,
  stage: Stage,
): Promise<string[]> {
  const next = nextOf(stage);
  if (next === undefined) return [];
  const waits = `${versionName(next)} has passed ${stage.previous?.name}, and waits to be promoted.`;
  const saver = stage.automatic ? await saverOf(db, track) : undefined;
  if (!stage.automatic || (saver && mayPromote(saver, track, stage))) return [waits];
  const lack = 'is disabled, or may no longer read the source and edit all of its packages';
  return [waits, `It can't promote by itself: ${track.savedBy}, who saved the track, ${lack}.`];
}

async function stageView(
  context: CallerContext,
  track: TrackRecord,
  stage: Stage,
  after: readonly Stage[],
): Promise<TrackStage> {
  const { db } = context;
  const { name, present, holds } = stage;
  const statuses = await statusesOf(db, stage);
  const states = [...groupBy(statuses, ({ state }) => state)];
  const last = statuses.reduce<LastDelivery | null>(
    (newest, { member: { delivery } }) =>
      (delivery?.serial ?? 0) > (newest?.serial ?? 0) ? delivery : newest,
    null,
  );
  const [first] = holds;
  return {
    name,
    packages: stage.packages.filter((each) => covers(db.readable, each)).length,
    counts: Object.fromEntries(states.map(([state, all]) => [state, all.length])),
    holds: named(stage.least),
    passed: named(stage.passed),
    next: named(nextOf(stage)),
    gate: present
      ? { ...gateSeen(db, stage, present.gate), revision: versionName(present.number) }
      : null,
    hold: first ? { message: holdMessage(holds), by: first.by, at: first.at.toISOString() } : null,
    automatic: stage.automatic ?? false,
    update: last?.updateId ?? null,
    waits: [...waitsIn(db, stage, statuses), ...(await promotionWaits(context, track, stage))],
    actions: actionsOf(context, track, stage, after),
  };
}

export async function trackView(context: CallerContext, facts: TrackFacts): Promise<Track> {
  const { track } = facts;
  const all = stagesOf(facts);
  const stages: TrackStage[] = [];
  for (const stage of all)
    stages.push(await stageView(context, track, stage, stagesAfter(all, stage)));
  return { ...headOf(track), spec: await specOf(context.db, track), stages };
}

export function memberView({ member, state, message, revision }: MemberStatus): TrackMember {
  return {
    package: packageRef(member),
    stage: member.stage,
    holds: versionName(member.holds),
    state,
    message,
    revision: revision ? linkTo(revision) : null,
  };
}
