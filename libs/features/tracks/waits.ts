/** These sentences say what waits and why. They name only the packages that the caller may read. */
import type { MemberState } from '#contract/tracks.js';
import { groupBy } from '#core/group-by.js';
import { packageRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { covers } from '#kernel/rights/caller.js';
import { byId } from '#platform/attempts.js';
import { hasOpenConflict } from '#revisions/rules/checks.js';
import { freezeBlockers } from '#revisions/rules/freezes.js';
import { blockersOf, proposalOf } from '#revisions/rules/proposal.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { problemView } from '#revisions/views/views.js';
import type { Gate } from '#contract/bulk-updates.js';
import { needsOf } from '../bulk-updates/gate.js';
import { versionName } from './entries.js';
import type { HoldRecord, Member } from './records.js';
import { withdraws, type Stage } from './standing.js';

const MOST_CAUSES = 5;
const NAMES_SHOWN = 3;

export interface MemberStatus {
  readonly member: Member;
  readonly state: MemberState;
  readonly message: string | null;
  readonly revision?: RevisionRecord;
}

function statusOfRevision(revision: RevisionRecord): Omit<MemberStatus, 'member'> {
  if (hasOpenConflict(revision)) return { state: 'Conflicted', message: null, revision };
  if (revision.lifecycle === 'Draft' && revision.rejection)
    return { state: 'Rejected', message: revision.rejection.comment, revision };
  if (revision.lifecycle === 'Draft') return { state: 'Draft', message: null, revision };
  const blockers = [...blockersOf(revision, proposalOf(revision)), ...freezeBlockers(revision)];
  return {
    state: 'Proposed',
    message: blockers.map((it) => it.message).join(' ') || null,
    revision,
  };
}

function statusOf(
  { holds, delivery }: Member,
  wanted: number,
  revision: RevisionRecord | undefined,
): Omit<MemberStatus, 'member'> {
  if (!delivery || delivery.isReceived || delivery.isUndone)
    return { state: holds < wanted ? 'Behind' : 'Current', message: null };
  const { outcome, reason, isCancelled, revisionId } = delivery;
  if (outcome === 'pending' && !isCancelled) return { state: 'Updating', message: null };
  if (revision) return statusOfRevision(revision);
  if (outcome === 'failed')
    return { state: 'Failed', message: reason && problemView(reason).message };
  return { state: revisionId ? 'Discarded' : 'Behind', message: null };
}

/** It gives the status of each member of the stage that the caller may read. */
export async function statusesOf(db: Db, stage: Stage): Promise<MemberStatus[]> {
  const members = stage.members.filter((member) => covers(db.readable, member));
  const open = members.flatMap(({ delivery }) => (delivery?.isOpen && delivery.revisionId) || []);
  const revisions = byId(await revisionStore(db).get(open));
  const wanted = Math.max(stage.most ?? 0, stage.previous?.passed ?? 0);
  return members.map((member) => {
    const revision = revisions.get(member.delivery?.revisionId ?? '');
    return { member, ...statusOf(member, wanted, revision) };
  });
}

const PHRASES: Partial<Record<MemberState, string>> = {
  Updating: 'is being carried into',
  Proposed: 'is proposed in',
  Draft: 'is an unproposed draft in',
  Conflicted: 'has conflicts in',
  Rejected: 'was rejected in',
  Discarded: 'was discarded in',
  Failed: 'failed in',
};

function listed(members: readonly Member[]): string {
  const names = members.slice(0, NAMES_SHOWN).map(packageRef).join(', ');
  return members.length > NAMES_SHOWN ? `${names} and ${members.length - NAMES_SHOWN} more` : names;
}

function subjectOf({ delivery }: Member): string {
  const { fromNumber = 0, toNumber = 0 } = delivery ?? {};
  return toNumber < fromNumber ? `The undo of ${versionName(fromNumber)}` : versionName(toNumber);
}

/** Packages that wait for the same reason share a sentence. */
function deliveryWaits(statuses: readonly MemberStatus[]): string[] {
  const waiting = statuses.filter(({ state }) => PHRASES[state]);
  const alike = groupBy(waiting, (it) =>
    JSON.stringify([subjectOf(it.member), it.state, it.message]),
  );
  const groups = [...alike.values()].sort((a, b) => b.length - a.length);
  const others = groups.slice(MOST_CAUSES).flat().length;
  return [
    ...groups.slice(0, MOST_CAUSES).map((group) => {
      const [{ member, state, message }] = group;
      const where = listed(group.map((it) => it.member));
      return `${subjectOf(member)} ${PHRASES[state]} ${where}${message ? `: ${message}` : '.'}`;
    }),
    ...(others > 0 ? [`Other reasons hold ${others} more.`] : []),
  ];
}

export function holdMessage(holds: readonly HoldRecord[]): string {
  const causes = {
    rollback: 'rolled back',
    undo: 'undid a promotion',
    deletion: 'deleted a revision',
  };
  const deeds = new Set(holds.map(({ by, cause }) => `${by} ${causes[cause]}`));
  const ranges = holds.flatMap(({ above, upTo }) => {
    if (upTo <= above) return [];
    return [...new Set([above + 1, upTo])].map(versionName).join(' to ');
  });
  const withdrawn = ranges.length > 0 ? `, which withdraws ${[...new Set(ranges)].join(', ')}` : '';
  return `${[...deeds].join(' and ')}${withdrawn}.`;
}

/** A soak's message counts the rollouts of the whole stage. */
export function gateSeen(db: Db, { packages }: Stage, gate: Gate): Gate {
  const isWhole = packages.every((each) => covers(db.readable, each));
  return isWhole || !gate.soak ? gate : { ...gate, soak: { ...gate.soak, message: null } };
}

/** They say what keeps a version that has entered the stage from passing it. */
export function waitsIn(db: Db, stage: Stage, statuses: readonly MemberStatus[]): string[] {
  const { packages, members, least, most = 0, present, holds, withdrawals } = stage;
  if (packages.length === 0) return ['It selects no published package, so it passes nothing on.'];
  const waits = holds.length > 0 ? [`It is held: ${holdMessage(holds)}`] : [];
  const earlier = withdrawals.find((it) => !holds.includes(it) && withdraws(it, most));
  if (earlier) waits.push(`${versionName(most)} is withdrawn by the hold on ${earlier.stage}.`);
  waits.push(...deliveryWaits(statuses));
  const behind = statuses.filter((it) => it.state === 'Behind' && it.member.holds < most);
  if (behind.length > 0)
    waits.push(`${versionName(most)} has not reached ${listed(behind.map((it) => it.member))}.`);
  const isHiddenLate = members.some((it) => it.holds < most && !covers(db.readable, it));
  if (least !== most && isHiddenLate)
    waits.push(`${versionName(most)} has not reached a package that you can't read.`);
  if (!present) return waits;
  const needs = needsOf(gateSeen(db, stage, present.gate));
  return [...waits, ...needs.map((need) => `${versionName(present.number)} needs ${need}.`)];
}

/** It says why the stage before has nothing new for this one. */
export async function whyNothingPassed(db: Db, stage: Stage): Promise<string | undefined> {
  const { previous } = stage;
  if (!previous) return undefined;
  const waits = waitsIn(db, previous, await statusesOf(db, previous));
  if (waits.length > 0) return `In ${previous.name}: ${waits.join(' ')}`;
  const offered = previous.previous?.passed ?? 0;
  if (offered > (previous.least ?? 0))
    return `${versionName(offered)} waits to be promoted to ${previous.name}.`;
  return whyNothingPassed(db, previous);
}
