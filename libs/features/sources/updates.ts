/** Each new version starts one bulk update, whose proposals take the place of the last one's. */
import { ProblemError } from '#contract/errors.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { callerNamed } from '#kernel/access/authentication.js';
import { SERVER_ACTOR } from '#kernel/rights/author.js';
import { editorOf } from '#kernel/rights/caller.js';
import type { Storage } from '#kernel/storage.js';
import { transact, type ActingTransaction, type Transaction } from '#kernel/transaction.js';
import { refusalIn } from '#platform/attempts.js';
import type { RevisionChanges } from '#revisions/lifecycle/change.js';
import { discardUnpublished } from '#revisions/lifecycle/steps.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import type { UpdateRecord } from '../bulk-updates/records.js';
import { readCriteria, readRequest } from '../bulk-updates/request.js';
import type { TargetResult } from '../bulk-updates/results.js';
import { findCandidates } from '../bulk-updates/selection.js';
import { startUpdate } from '../bulk-updates/start.js';
import { bulkStore } from '../bulk-updates/store.js';
import { cancelUpdate } from '../bulk-updates/undo.js';
import type { TakenRelease } from './entities.js';
import { releaseKey, requestFor } from './spec.js';
import { sourceStore, type SourceRecord } from './store.js';
import { SourceFault } from './vendors/vendor.js';

/** An update that could still make a revision would bring the older version. */
async function endEarlier(
  transaction: Transaction,
  id: string | null,
  version: string,
): Promise<void> {
  const update = id === null ? undefined : await bulkStore(transaction.db).lock(id);
  if (!update) return;
  const { state, settings, progress } = update;
  if (progress.startedAs) return endEarlier(transaction, progress.startedAs, version);
  if (state === 'Done' && settings.until !== 'Preview' && progress.counts.failed === 0) return;
  await cancelUpdate(transaction, update.id, `The update to ${version} has taken its place.`);
}

/** It starts none where there is no package to update. */
async function start(
  transaction: ActingTransaction,
  source: SourceRecord,
  taken: TakenRelease,
): Promise<UpdateRecord | undefined> {
  const db = transaction.db.seenBy(transaction.caller);
  const request = requestFor(source, taken, source.latest?.id);
  const criteria = await readCriteria(request.select);
  const settings = await readRequest(db, request, criteria);
  const matches = await findCandidates(db, request.select);
  const vendored = new Set((await revisionStore(db).vendoredAmong(matches)).map(packageRef));
  const from = matches.filter((each) => !vendored.has(packageRef(each)));
  if (from.length === 0) return undefined;
  await endEarlier(transaction, source.updateId, taken.version);
  const release = releaseKey(source.spec, taken);
  const link = {
    id: source.id,
    release,
    rejectedBy: await sourceStore(db).rejecting(source.id, release),
  };
  const selection = { where: request.select.where, criteria, from };
  return startUpdate({ ...transaction, db }, { ...settings, source: link }, selection);
}

/** The update runs in the name of whoever saved the source, and with the rights that they have now. */
export async function startOwedUpdate(
  storage: Storage,
  id: string,
  requestId: string,
): Promise<void> {
  const read = await sourceStore(storage.db).find({ id });
  if (!read?.owesUpdate || !read.taken) return;
  const { savedBy: actor, narrowing } = read;
  try {
    await transact(storage, { actor, narrowing, requestId }, async (transaction) => {
      const sources = sourceStore(transaction.db);
      const source = await sources.lock({ id });
      if (!source?.owesUpdate || !source.taken || source.version !== read.version) return;
      const caller = await callerNamed(transaction.db, actor, narrowing);
      if (!caller)
        throw new ProblemError('FORBIDDEN', `${actor} saved it, and is disabled. Save it again.`);
      const update = await start({ ...transaction, caller }, source, source.taken);
      await sources.update(id, { owesUpdate: false, updateId: update?.id ?? source.updateId });
    });
  } catch (error) {
    const refusal = refusalIn(error);
    if (!refusal || refusal.code === 'UNAVAILABLE') throw error;
    const message = `The update to ${read.taken.version} could not start: ${refusal.message}`;
    throw new SourceFault('UPDATE_REFUSED', message);
  }
}

/** The approval that an update itself adds, as it stores the revision, is nobody's touch. */
function isUntouched({
  edited,
  approvals,
  rejection,
  conflicts,
  createdAt,
}: RevisionRecord): boolean {
  const isApproved = approvals.some(({ at }) => at !== createdAt.toISOString());
  return !edited && !isApproved && !rejection && !conflicts.some(({ resolution }) => resolution);
}

/** A package keeps its proposal for the older version until the newer one has reached it. */
export async function replaceProposals(
  transaction: Transaction,
  { settings: { source } }: UpdateRecord,
  results: readonly TargetResult[],
): Promise<void> {
  if (!source) return;
  const { db } = transaction;
  const reached = results.filter(
    ({ target, outcome }) =>
      target.stage !== 'resolving' && !['failed', 'pending'].includes(outcome),
  );
  const earlier = await sourceStore(db).uncommented(
    source.id,
    reached.map(({ target }) => target),
  );
  const untouched = (await revisionStore(db).lock(earlier)).filter(
    (each) => each.number === null && isUntouched(each),
  );
  await discardUnpublished({ ...transaction, caller: editorOf(SERVER_ACTOR, null) }, untouched);
  const open = reached.flatMap(({ revision }) => (revision?.number === null ? revision.id : []));
  await sourceStore(db).addProposals(source.id, source.release, open);
}

export function noteRejections(
  { db, now }: Transaction,
  { before, changed }: RevisionChanges,
): Promise<void> {
  const rejected = changed.filter(
    ({ id, lifecycle, rejection }) =>
      lifecycle === 'Draft' && rejection && !before.get(id)?.rejection,
  );
  return sourceStore(db).addRejections(
    rejected.map(({ id }) => id),
    now,
  );
}
