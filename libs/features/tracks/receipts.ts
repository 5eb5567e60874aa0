/**
 * These subscribers keep track of the version that each package holds. They run under the packages'
 * locks, and take a fixed number of statements for any number of them.
 */
import { ProblemError } from '#contract/errors.js';
import { SOURCE_STAGE } from '#contract/tracks.js';
import { packageRef, revisionRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import type { Transaction } from '#kernel/transaction.js';
import { byId, itemAt, keepRefusal, known } from '#platform/attempts.js';
import { distinct } from '#platform/distinct.js';
import type { RevisionChanges } from '#revisions/lifecycle/change.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import type { UpdateRecord } from '../bulk-updates/records.js';
import type { TargetResult } from '../bulk-updates/results.js';
import type { Reversal } from '../bulk-updates/undo.js';
import { trackEntry, versionName } from './entries.js';
import { memberStore } from './member-store.js';
import type { DeliveryRecord, HoldRecord, Membership, Moment } from './records.js';
import { trackStore } from './store.js';

interface Setback extends Pick<HoldRecord, 'above' | 'upTo' | 'cause'> {
  readonly of: Pick<Membership, 'track' | 'stage'>;
}

/** A delivery has arrived in the package's revision of this number. */
interface Arrival extends DeliveryRecord {
  readonly number: number;
}

async function hold(transaction: Transaction, setbacks: readonly Setback[]): Promise<void> {
  const { db, actor: by, now: at, record } = transaction;
  const tracks = byId(setbacks.map(({ of }) => of.track));
  const rows = setbacks.flatMap(({ of: { track, stage }, above, upTo, cause }) =>
    stage === null
      ? []
      : { trackId: track.id, stage, above: Math.min(above, upTo), upTo, cause, by, at },
  );
  record(
    (await trackStore(db).addHolds(rows)).map(({ trackId, stage, cause, upTo }) =>
      trackEntry(known(tracks, trackId), 'held', { stage, cause, revision: versionName(upTo) }),
    ),
  );
}

/** A package that went back while its delivery waited has a gap, so it stays where it is. */
function heldAfter({ fromNumber, toNumber }: DeliveryRecord, before: number): number {
  if (toNumber < fromNumber) return Math.min(before, toNumber);
  return fromNumber <= before ? Math.max(before, toNumber) : before;
}

async function receive(db: Db, arrivals: readonly Arrival[]): Promise<void> {
  const before = await memberStore(db).heldAt(arrivals);
  await memberStore(db).addReceipts(
    arrivals.map((arrival, index) => ({
      ...arrival,
      since: arrival.number,
      holds: heldAfter(arrival, itemAt(before, index)),
      unchangedIn: arrival.revisionId === null ? arrival.updateId : null,
    })),
  );
}

/** A chunk's own publications came before this, when no delivery knew its revision. */
export async function noteResults(
  { db }: Transaction,
  { id, settings: { track } }: UpdateRecord,
  results: readonly TargetResult[],
): Promise<void> {
  if (!track) return;
  const byPosition = new Map(results.map((result) => [result.target.position, result]));
  const deliveries = await memberStore(db).deliveriesOf(id, [...byPosition.keys()]);
  const kept = results.flatMap(({ outcome, target }) =>
    outcome === 'unchanged' ? (target.latestId ?? []) : [],
  );
  const numbers = await memberStore(db).numbersOf(kept);
  const noted = deliveries.flatMap((delivery) => {
    const { outcome, revision, target } = known(byPosition, delivery.position);
    if (delivery.isReceived || (!revision && outcome !== 'unchanged')) return [];
    const number = (revision ? revision.number : numbers.get(target.latestId ?? '')) ?? 0;
    return { ...delivery, revisionId: revision?.id ?? null, isReceived: number > 0, number };
  });
  await memberStore(db).saveDeliveries(noted);
  await receive(
    db,
    noted.filter(({ isReceived }) => isReceived),
  );
  if (noted.some(({ revisionId }) => revisionId === null)) await trackStore(db).wake([track.id]);
}

async function notePublished(db: Db, published: readonly RevisionRecord[]): Promise<void> {
  const revisions = byId(published);
  const arrivals = (await memberStore(db).deliveriesBy([...revisions.keys()])).map((delivery) => {
    const number = known(revisions, delivery.revisionId ?? '').number ?? 0;
    return { ...delivery, isReceived: true, number };
  });
  await memberStore(db).saveDeliveries(arrivals);
  await receive(db, arrivals);
}

/** The package's content was that of its revision `from`, and is now that of the earlier `to`. */
interface Return {
  readonly of: Membership;
  readonly from: number;
  readonly to: number;
}

async function setbacksOf(
  db: Db,
  returns: readonly Return[],
  cause: Setback['cause'],
): Promise<Setback[]> {
  const momentOf = ({ of }: Return, number: number): Moment => {
    return { trackId: of.track.id, packageId: of.packageId, number };
  };
  const held = await memberStore(db).heldAt(
    returns.flatMap((each) => [momentOf(each, each.to), momentOf(each, each.from)]),
  );
  return returns.map(({ of, from, to }, index) =>
    of.stage === SOURCE_STAGE
      ? { of, cause, above: to, upTo: from }
      : { of, cause, above: itemAt(held, index * 2), upTo: itemAt(held, index * 2 + 1) },
  );
}

function pairs(
  memberships: readonly Membership[],
  revisions: readonly RevisionRecord[],
): [Membership, RevisionRecord][] {
  return revisions.flatMap((revision) =>
    memberships
      .filter(({ packageId }) => packageId === revision.packageId)
      .map((of): [Membership, RevisionRecord] => [of, revision]),
  );
}

async function noteRollbacks(
  transaction: Transaction,
  rollbacks: readonly [Membership, RevisionRecord][],
): Promise<void> {
  const returns = rollbacks.map(([of, { number, restoredNumber }]) => {
    return { of, from: (number ?? 1) - 1, to: restoredNumber ?? 0 };
  });
  const setbacks = await setbacksOf(transaction.db, returns, 'rollback');
  const receipts = returns.flatMap(({ of: { track, packageId, stage }, from }, index) => {
    const holds = itemAt(setbacks, index).above;
    if (stage === SOURCE_STAGE) return [];
    return { trackId: track.id, packageId, since: from + 1, holds, unchangedIn: null };
  });
  await memberStore(transaction.db).addReceipts(receipts);
  // The source's rollback is a version like any other. It holds only what it takes back.
  await hold(
    transaction,
    setbacks.filter(({ of, above, upTo }) => of.stage !== SOURCE_STAGE || above < upTo),
  );
}

/** Only the latest revision takes content with it. An earlier one's changes stay in the later. */
async function noteDeletions(
  transaction: Transaction,
  deletions: readonly [Membership, RevisionRecord][],
): Promise<void> {
  const returns = deletions.flatMap(([of, { number }]): Return | [] => {
    if (number === null) return [];
    if (of.stage === SOURCE_STAGE) return { of, from: number, to: number - 1 };
    return number > of.latestNumber ? { of, from: number, to: of.latestNumber } : [];
  });
  const setbacks = await setbacksOf(transaction.db, returns, 'deletion');
  await memberStore(transaction.db).dropLaterReceipts(returns.map(({ of }) => of.packageId));
  await hold(
    transaction,
    setbacks.filter(({ above, upTo }) => above < upTo),
  );
}

/** The next promotion starts from the version that a package holds, so that must stay. */
async function checkNotHeld(db: Db, [of, revision]: [Membership, RevisionRecord]): Promise<void> {
  const track = of.stage === SOURCE_STAGE && (await trackStore(db).find(of.track));
  if (!track) return;
  const members = await memberStore(db).members(track);
  const isStart = revision.number === track.start;
  if (!isStart && !members.some(({ holds }) => holds === revision.number)) return;
  const use = isStart ? 'starts at' : 'has a package that holds';
  const advice = isStart ? 'Give it a later start' : 'Promote a later version first';
  const message = `The track ${track.name} ${use} ${revisionRef(revision)}. ${advice}, or delete the track.`;
  throw new ProblemError('REVISION_IN_USE', message);
}

/** A track may have come to hold a revision since its deletion was proposed. */
export async function heldVersions(
  db: Db,
  doomed: readonly RevisionRecord[],
): Promise<Map<string, ProblemError>> {
  const single = doomed.filter(({ retirement }) => !retirement);
  const memberships = await memberStore(db).membershipsOf(
    distinct(single.map((it) => it.packageId)),
  );
  const held = new Map<string, ProblemError>();
  for (const pair of pairs(memberships, single)) {
    const refusal = await checkNotHeld(db, pair).catch(keepRefusal);
    if (refusal) held.set(pair[1].id, refusal);
  }
  return held;
}

/** A selector may match the package from now on. */
function mayJoin({ number, labels, origin }: RevisionRecord): boolean {
  return number === 1 || origin === 'rebase' || Object.keys(labels).length > 0;
}

export async function noteRevisions(
  transaction: Transaction,
  { before, changed, published, deleted }: RevisionChanges,
): Promise<void> {
  const { db } = transaction;
  const gone = deleted.filter(({ number }) => number !== null);
  const leaving = changed.filter(
    ({ id, lifecycle }) =>
      lifecycle === 'DeletionProposed' && known(before, id).lifecycle !== lifecycle,
  );
  const concerned = [...published, ...gone, ...leaving];
  const memberships = await memberStore(db).membershipsOf(
    distinct(concerned.map((it) => it.packageId)),
  );
  if (memberships.length > 0) {
    for (const pair of pairs(memberships, leaving)) await checkNotHeld(db, pair);
    await notePublished(db, published);
    const rollbacks = published.filter(({ restoredNumber }) => restoredNumber);
    await noteRollbacks(transaction, pairs(memberships, rollbacks));
    await noteDeletions(transaction, pairs(memberships, gone));
  }
  // A package that is gone whole has no membership left to find its tracks by.
  if (published.some(mayJoin) || gone.length > 0) await trackStore(db).wakeAll();
  else await trackStore(db).wake(distinct(memberships.map(({ track }) => track.id)));
}

/** The stage is held at once. Each package goes back when its reverse is published. */
export async function noteUndo(
  transaction: Transaction,
  { id, settings: { track: link } }: UpdateRecord,
  reversal: Reversal,
): Promise<void> {
  const { db } = transaction;
  const track = link && (await trackStore(db).find(link));
  if (!track) return;
  const store = memberStore(db);
  const deliveries = await store.deliveriesOf(id);
  const packageIds = deliveries.map(({ packageId }) => packageId);
  const names = byId(await store.packagesById(packageIds));
  const positions = new Map(reversal.targets.map((key, position) => [packageRef(key), position]));
  const reverses = deliveries.flatMap((delivery): DeliveryRecord | [] => {
    const position = positions.get(packageRef(known(names, delivery.packageId)));
    if (position === undefined) return [];
    const way = { fromNumber: delivery.toNumber, toNumber: delivery.fromNumber };
    const fresh = { updateId: reversal.id, position, revisionId: null, isReceived: false };
    return { ...delivery, ...way, ...fresh };
  });
  await store.addDeliveries(reverses);
  const undone = deliveries.filter(({ fromNumber, toNumber }) => fromNumber < toNumber);
  if (undone.length > 0) {
    // Later versions were built on the one that is undone, so they are withdrawn with it.
    const members = (await store.members(track)).filter(({ stage }) => stage === link.stage);
    const upTo = members.reduce((most, { holds }) => Math.max(most, holds), link.number);
    const above = undone.reduce((least, it) => Math.min(least, it.fromNumber), link.number);
    await hold(transaction, [{ of: { track, stage: link.stage }, above, upTo, cause: 'undo' }]);
  }
  await store.dropUnchanged(id, packageIds);
  await trackStore(db).wake([track.id]);
}
