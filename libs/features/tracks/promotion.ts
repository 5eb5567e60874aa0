/** A promotion is a bulk update that carries one version into a stage. The caller locks the track. */
import { ProblemError } from '#contract/errors.js';
import type { ParsedInput } from '#contract/operations.js';
import { packageRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import type { ActingTransaction } from '#kernel/transaction.js';
import { notFound } from '#platform/input.js';
import { newWorkspace } from '#revisions/writes/drafts.js';
import { createUpdate, fixTargets, NONE_LEFT_OUT } from '../bulk-updates/creation.js';
import type { TargetRecord, UpdateRecord } from '../bulk-updates/records.js';
import type { TargetOperation } from '../bulk-updates/values.js';
import { trackEntry, versionName } from './entries.js';
import { lackOn, refuse, stageNamed } from './lookup.js';
import { memberStore } from './member-store.js';
import type { Member, TrackRecord } from './records.js';
import { dueIn, loadFacts, stagesOf, withdraws, type Stage } from './standing.js';
import { trackStore } from './store.js';
import { dropUnfinished } from './unfinished.js';

export interface Promotion {
  readonly track: TrackRecord;
  readonly stage: Stage;
  readonly number: number;
  readonly members: readonly Member[];
}

type PromotionOptions = Pick<ParsedInput<'promoteStage'>, 'until' | 'onConflict' | 'title'>;

/** Each member's place among them is its position in the update. */
async function register(
  transaction: ActingTransaction,
  promotion: Promotion,
  updateId: string,
): Promise<void> {
  const { track, stage, number, members } = promotion;
  // What earlier promotions left unfinished in these packages must not be published over this one.
  const message = `Replaced by the promotion ${updateId}.`;
  await dropUnfinished(transaction, track, members, { message, cancels: (to) => to < number });
  await memberStore(transaction.db).addDeliveries(
    members.map(({ id: packageId, holds: fromNumber }, position) => {
      const way = { fromNumber, toNumber: number, revisionId: null, isReceived: false };
      return { updateId, position, trackId: track.id, packageId, ...way };
    }),
  );
  const detail = { stage: stage.name, revision: versionName(number), update: updateId };
  transaction.record([trackEntry(track, 'promoted', detail)]);
}

/** It gives the ids of the source's revisions that the promotion starts from and goes to. */
async function revisionIds(db: Db, promotion: Promotion): Promise<(number: number) => string> {
  const { track, number, members } = promotion;
  const numbers = [number, ...members.map(({ holds }) => holds)];
  const found = await memberStore(db).revisionsAt(track.sourceId, numbers);
  return (wanted) => {
    const revision = found.get(wanted);
    if (revision && (wanted !== number || revision.number === number)) return revision.id;
    throw notFound(`revision ${packageRef(track.source)}@${versionName(wanted)} any more`);
  };
}

export async function startPromotion(
  transaction: ActingTransaction,
  promotion: Promotion,
  { until = promotion.stage.until, onConflict, title }: PromotionOptions = {},
): Promise<UpdateRecord> {
  const { track, stage, number, members } = promotion;
  const idOf = await revisionIds(transaction.db, promotion);
  const least = members.reduce((lowest, { holds }) => Math.min(lowest, holds), number);
  const refOf = (of: number): string => `${packageRef(track.source)}@${versionName(of)}`;
  const targets = members.map(({ repository, package: name, holds }) => {
    const operation: TargetOperation = {
      kind: 'carry',
      from: idOf(holds),
      to: idOf(number),
      onConflict,
    };
    return { repository, package: name, operation };
  });
  const update = await createUpdate(transaction, {
    asked: {
      select: { track: track.name, stage: stage.name },
      operation: { carry: { from: refOf(least), to: refOf(number), onConflict } },
    },
    operation: null,
    cascade: false,
    title: title ?? `Promote ${versionName(number)} of ${track.name} to ${stage.name}`,
    until,
    workspace: newWorkspace('bulk'),
    expect: null,
    waves: [],
    undoes: null,
    track: { id: track.id, stage: stage.name, number },
  });
  if (until !== 'Preview') await register(transaction, promotion, update.id);
  return fixTargets(transaction, update, { targets, leftOut: NONE_LEFT_OUT });
}

function outdated(cause: string): ProblemError {
  return new ProblemError('ILLEGAL_TRANSITION', `${cause} since the preview. Preview it again.`);
}

/** A preview of a promotion becomes one only while its version and its packages stand as they did. */
export async function adoptPreview(
  transaction: ActingTransaction,
  { settings: { track: link } }: UpdateRecord,
  update: UpdateRecord,
  targets: readonly TargetRecord[],
): Promise<void> {
  if (!link) return;
  const { db, caller } = transaction;
  const track = await trackStore(db).find(link);
  if (!track) throw outdated('Its track has been deleted');
  const facts = await loadFacts(db, track);
  const stage = stageNamed(stagesOf(facts), link.stage);
  refuse(lackOn(caller, 'edit', track, stage));
  const { number } = link;
  const hasPassed = stage.previous?.gates.some((it) => it.number === number && it.isPassed);
  const isWithdrawn = stage.withdrawals.some((hold) => withdraws(hold, number));
  if (!hasPassed || isWithdrawn || stage.previous?.passed === undefined)
    throw outdated(`${versionName(number)} has been withdrawn`);
  const due = new Map(dueIn(stage, number).map((member) => [packageRef(member), member]));
  const members = targets.flatMap((target) => due.get(packageRef(target)) ?? []);
  const promotion = { track, stage, number, members };
  const idOf = await revisionIds(db, promotion);
  const isAsShown = ({ operation }: TargetRecord, index: number): boolean =>
    operation?.kind === 'carry' && operation.from === idOf(members[index]?.holds ?? number);
  if (members.length < targets.length || !targets.every(isAsShown))
    throw outdated(`The stage ${stage.name} has been promoted, rolled back or changed`);
  await memberStore(db).saveMembers(track.id, facts.members);
  await register(transaction, promotion, update.id);
}

/** The lock keeps the track from deciding on what is about to change. */
export async function lockTrackOf(db: Db, { settings }: UpdateRecord): Promise<void> {
  if (settings.track) await trackStore(db).lock(settings.track);
}
