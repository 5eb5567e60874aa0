/** A waiver's life is a table of steps, each with who may take it. */
import type { EventOf } from '#contract/actions.js';
import type { WaiverState, WaiverStep } from '#contract/waivers.js';
import { counts } from '#core/lifecycle/approval.js';
import { maskAt } from '#core/secrets/places.js';
import { may, type Caller } from '#kernel/rights/caller.js';
import type { JournalEntry } from '#kernel/storage/journal.js';
import type { Transaction } from '#kernel/transaction.js';
import { waiversJob, waiverStore, type WaiverRecord } from './store.js';

type Ending = Exclude<WaiverState, 'Requested' | 'Granted'>;

export const STARTS_FROM: Readonly<Record<WaiverStep, readonly WaiverState[]>> = {
  grant: ['Requested'],
  deny: ['Requested'],
  revoke: ['Granted'],
  withdraw: ['Requested', 'Granted'],
};

export function mayTake(caller: Caller, step: WaiverStep, waiver: WaiverRecord): boolean {
  if (!STARTS_FROM[step].includes(waiver.standing)) return false;
  if (step === 'withdraw') return may(caller, 'edit', waiver);
  const person = { by: caller.name, groups: caller.groups };
  const isCounted = step !== 'grant' || counts(waiver.approvalRule, [waiver.requestedBy], person);
  return isCounted && may(caller, 'approve', waiver.blueprint);
}

/** It holds no value, since events reach people who may not read the package. */
export function waiverEntry(
  waiver: WaiverRecord,
  event: EventOf<'waiver'>,
  more?: JournalEntry['detail'],
): JournalEntry {
  const { id, repository, state, rule, change, expiresAt } = waiver;
  const { resource, path } = change;
  return {
    action: `waiver.${event}`,
    target: id,
    repository,
    package: waiver.package,
    detail: { state, rule: rule.path, resource, path, expiresAt: expiresAt.toISOString(), ...more },
  };
}

/** The waiver is locked and open. One that was granted is then owed its value's return. */
export async function endWaiver(
  { db, actor: by, now, record }: Transaction,
  waiver: WaiverRecord,
  state: Ending,
  comment?: string,
): Promise<WaiverRecord> {
  const ended =
    state === 'Expired' ? null : { by, at: now.toISOString(), comment: comment ?? null };
  const owesReturn = waiver.granted !== null;
  // No file needs to hold a Secret's value that was never granted, so no purge could find it.
  const change = owesReturn ? waiver.change : maskAt(waiver.change, ['before', 'value']);
  const changed = { ...waiver, state, standing: state, change, ended, owesReturn };
  await waiverStore(db).update([changed]);
  record([waiverEntry(changed, state.toLowerCase() as Lowercase<Ending>, { comment })]);
  // An expiry is stored by the very job that goes on to the return.
  if (owesReturn && ended) await db.addJob(waiversJob, { packageId: waiver.packageId });
  return changed;
}
