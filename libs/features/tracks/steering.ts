/** Each step locks the track and settles it first, so it decides on what is true now. */
import type { EventOf } from '#contract/actions.js';
import type { Gate } from '#contract/bulk-updates.js';
import { ProblemError } from '#contract/errors.js';
import type { Output, ParsedInput } from '#contract/operations.js';
import type { Track } from '#contract/tracks.js';
import type { MutationContext } from '#kernel/operations/handlers.js';
import type { JournalEntry } from '#kernel/storage/journal.js';
import { notFound } from '#platform/input.js';
import { withCheck } from '../bulk-updates/gate.js';
import { getUpdate } from '../bulk-updates/lookup.js';
import { updateView } from '../bulk-updates/views.js';
import { trackEntry, versionName } from './entries.js';
import { lackOn, lackToSteer, lockTrack, refuse, stageNamed, stagesAfter } from './lookup.js';
import { memberStore } from './member-store.js';
import { startPromotion } from './promotion.js';
import type { GateRecord, TrackRecord } from './records.js';
import { saveGates, settle } from './settle.js';
import {
  dueIn,
  isUnderWay,
  newGate,
  offeredTo,
  stagesOf,
  withdraws,
  withGate,
  type Stage,
  type TrackFacts,
} from './standing.js';
import { trackStore } from './store.js';
import { trackView } from './views.js';
import { holdMessage, whyNothingPassed } from './waits.js';

interface Steered {
  readonly facts: TrackFacts;
  readonly stage: Stage;
  readonly after: readonly Stage[];
}

const illegal = (message: string): ProblemError => new ProblemError('ILLEGAL_TRANSITION', message);

async function lockStage(
  context: MutationContext,
  input: { name: string; stage: string },
): Promise<Steered> {
  const facts = await settle(context, await lockTrack(context.db, input.name));
  const stages = stagesOf(facts);
  const stage = stageNamed(stages, input.stage);
  return { facts, stage, after: stagesAfter(stages, stage) };
}

/** A worker then promotes the automatic stages that the change has let go on. */
export async function settledView(context: MutationContext, track: TrackRecord): Promise<Track> {
  await trackStore(context.db).wake([track.id]);
  return trackView(context, await settle(context, track));
}

export async function promoteStage(
  { until, onConflict, title, revision, ...input }: ParsedInput<'promoteStage'>,
  context: MutationContext,
): Promise<Output<'promoteStage'>> {
  const { facts, stage } = await lockStage(context, input);
  const { track } = facts;
  const { name, previous, least } = stage;
  refuse(lackOn(context.caller, 'edit', track, stage));
  if (!previous) throw illegal('Nothing is promoted into the source.');
  if (least === undefined) throw illegal(`The stage ${name} selects no published package.`);
  const number = offeredTo(stage);
  if (number === undefined && (previous.passed ?? 0) > least) {
    const advice = 'Release it, or promote a later version.';
    throw illegal(`The stage ${name} is held: ${holdMessage(stage.holds)} ${advice}`);
  }
  if (number === undefined || number <= least) {
    const why = await whyNothingPassed(context.db, stage);
    if (why)
      throw illegal(`Nothing after ${versionName(least)} has passed ${previous.name}. ${why}`);
    return { revision: versionName(least), update: null, started: false };
  }
  if (revision !== undefined && revision !== versionName(number))
    throw illegal(
      `The newest version that has passed ${previous.name} is ${versionName(number)}, not ${revision}.`,
    );
  const members = dueIn(stage, number);
  const earlier = stage.members.find((member) => isUnderWay(member, number))?.delivery;
  const started = members.length > 0 || !earlier;
  const update = started
    ? await startPromotion(context, { track, stage, number, members }, { until, onConflict, title })
    : await getUpdate(context, earlier.updateId);
  return { revision: versionName(number), update: await updateView(context, update), started };
}

/** A slow check may come after the stage has moved on, and still counts for the version it tested. */
async function gateAt(
  { db }: MutationContext,
  { facts: { track }, stage }: Steered,
  number: number,
): Promise<GateRecord> {
  const version = versionName(number);
  const hold = stage.withdrawals.find((each) => withdraws(each, number));
  if (hold) throw illegal(`${version} is withdrawn by the hold on ${hold.stage}.`);
  const row = stage.gates.find((each) => each.number === number);
  if (row) return row;
  if (number <= track.start) throw illegal(`The track starts after ${version}.`);
  if (stage.previous) throw illegal(`Not every package of ${stage.name} holds ${version}.`);
  const found = await memberStore(db).revisionsAt(track.sourceId, [number]);
  if (found.get(number)?.number !== number) throw notFound(`revision ${version} of the source`);
  return newGate(track, stage, number);
}

async function changeGate(
  context: MutationContext,
  input: ParsedInput<'openStageGate'>,
  change: (gate: Gate) => Gate,
  event: EventOf<'track'>,
  detail?: JournalEntry['detail'],
): Promise<Track> {
  const steered = await lockStage(context, input);
  const { facts, stage, after } = steered;
  refuse(lackToSteer(context.caller, facts.track, stage, after));
  const row = await gateAt(context, steered, Number(input.revision.slice(1)));
  const changed = withGate(row, change(row.gate));
  const about = { stage: stage.name, revision: input.revision, ...detail };
  context.record([trackEntry(facts.track, event, about)]);
  await saveGates(context, facts, [changed]);
  return settledView(context, facts.track);
}

export function openStageGate(
  input: ParsedInput<'openStageGate'>,
  context: MutationContext,
): Promise<Track> {
  const open = (gate: Gate): Gate => {
    if (gate.manual) return { ...gate, openedBy: context.actor };
    throw illegal(`The stage ${input.stage} has no gate to open by hand.`);
  };
  return changeGate(context, input, open, 'gate-opened');
}

export function postStageCheck(
  { check: name, status, message, ...input }: ParsedInput<'postStageCheck'>,
  context: MutationContext,
): Promise<Track> {
  const post = (gate: Gate): Gate => {
    const checked = withCheck(gate, { name, status, message: message ?? null, by: context.actor });
    if (!checked) throw notFound(`check ${name} in the gate of the stage ${input.stage}`);
    return checked;
  };
  return changeGate(context, input, post, 'checked', { name, status, message });
}

export async function releaseStage(
  input: ParsedInput<'releaseStage'>,
  context: MutationContext,
): Promise<Track> {
  const { facts, stage, after } = await lockStage(context, input);
  const { track } = facts;
  refuse(lackToSteer(context.caller, track, stage, [stage, ...after]));
  if (stage.holds.length === 0) throw illegal(`The stage ${stage.name} is not held.`);
  // A version that was withdrawn must pass the stage anew.
  const withdrawn = stage.gates.filter((row) =>
    stage.holds.some((it) => withdraws(it, row.number)),
  );
  await trackStore(context.db).deleteGates(track.id, withdrawn);
  await trackStore(context.db).deleteHolds(stage.holds);
  context.record([trackEntry(track, 'released', { stage: stage.name })]);
  return settledView(context, track);
}
