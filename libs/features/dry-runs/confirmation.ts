/** Some deletions in a cluster need an explicit yes, which only a person gives. */
import { ProblemError } from '#contract/errors.js';
import type { ParsedInput } from '#contract/operations.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { defineHook } from '#kernel/hooks.js';
import type { MutationContext } from '#kernel/operations/handlers.js';
import type { Transaction } from '#kernel/transaction.js';
import { only } from '#platform/attempts.js';
import { notFound } from '#platform/input.js';
import { lockUnderRules } from '#revisions/lifecycle/change.js';
import { revisionEntry } from '#revisions/lifecycle/entries.js';
import {
  advanceRetirement,
  checkApprover,
  checkNotSelfReview,
} from '#revisions/lifecycle/steps.js';
import { getRevision } from '#revisions/lookups/lookup.js';
import { checkDigest } from '#revisions/rules/proposal.js';
import { isRemoving, unconfirmedIn } from '#revisions/rules/retirement.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import { dryRunCheckOf, rerunChecks } from './check.js';
import { dryRunStore } from './store.js';

export interface StoppedObject {
  readonly resource: string;
  /** This is the object's uid, if its deletion waits for a yes. */
  readonly unconfirmed?: string;
}

/** A subscriber gives the objects of a published revision, as its delivery last saw them. */
export const stoppedObjectsWanted = defineHook<[Db, RevisionRecord], readonly StoppedObject[]>();

/** The deletions of a package's latest revision have their yes, so its delivery can go on. */
export const deletionsConfirmed = defineHook<[Transaction, RevisionRecord]>();

/** It gives, by uid, the objects at which the revision's dry run or its rollout has stopped. */
async function awaitedOf(db: Db, revision: RevisionRecord): Promise<Map<string, string>> {
  let objects: readonly StoppedObject[] | undefined;
  if (revision.number !== null) {
    const { retirement } = revision;
    const shown = (retirement ? unconfirmedIn(retirement) : []).map(({ resource, uid }) => {
      return { resource, unconfirmed: uid ?? undefined };
    });
    objects = [...shown, ...(await db.hooks.call(stoppedObjectsWanted, db, revision)).flat()];
  } else if (dryRunCheckOf(revision)?.deletes === 'unconfirmed') {
    objects = (await dryRunStore(db).get([revision.id]))[0]?.result?.resources;
  }
  return new Map(
    objects?.flatMap(({ unconfirmed, resource }) => (unconfirmed ? [[unconfirmed, resource]] : [])),
  );
}

export async function confirmDeletions(
  context: MutationContext,
  input: ParsedInput<'confirmDeletions'>,
): Promise<RevisionRecord> {
  const { db, caller, actor: by } = context;
  const { id } = await getRevision(db, input.id);
  const revision = (await lockUnderRules(context, [{ id }])).get(id);
  if (!revision) throw notFound(`revision ${input.id}`);
  checkDigest(revision, input.digest);
  checkNotSelfReview(revision, by);
  checkApprover(revision, { by, groups: caller.groups });
  const awaited = await awaitedOf(db, revision);
  const uids = [...new Set(input.uids ?? awaited.keys())];
  const stray = uids.find((uid) => !awaited.has(uid));
  if (uids.length === 0 || stray !== undefined) {
    const what =
      stray === undefined ? 'no deletion' : `no deletion of an object with the uid ${stray}`;
    const message = `${revisionRef(revision)} waits for a yes to ${what}. Its dry run or its rollout lists those that need one.`;
    throw new ProblemError('ILLEGAL_TRANSITION', message);
  }
  const { digest, retirement } = revision;
  const detail = { resources: uids.map((uid) => awaited.get(uid)) };
  if (retirement) {
    // The yes goes with the retirement, so that none is left if that is withdrawn.
    const confirmations = [...retirement.confirmations, ...uids.map((uid) => ({ uid, by }))];
    const state = { retirement: { ...retirement, confirmations } };
    const confirmed = await advanceRetirement(context, revision, {
      event: 'deletions-confirmed',
      state,
      detail,
    });
    if (isRemoving(revision)) await db.hooks.call(deletionsConfirmed, context, confirmed);
    return confirmed;
  }
  await dryRunStore(db).confirm(uids.map((uid) => ({ revisionId: id, digest, uid, by })));
  context.record([revisionEntry(revision, { event: 'deletions-confirmed', detail })]);
  if (revision.number === null) return only(await rerunChecks(context, [id], () => true));
  if (revision.id === revision.latestId) await db.hooks.call(deletionsConfirmed, context, revision);
  return revision;
}
