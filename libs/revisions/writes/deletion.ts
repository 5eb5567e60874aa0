/** Deleting the latest revision puts the one before in its place, so it is held to a rollback's rules. */
import type { Finding } from '#contract/common.js';
import { ProblemError } from '#contract/errors.js';
import type { Waiver } from '#core/control/waivers.js';
import { describeFinding } from '#core/findings.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { defineHook } from '#kernel/hooks.js';
import {
  EngineWanted,
  type MutationContext,
  type QueryContext,
} from '#kernel/operations/handlers.js';
import { may, type Caller } from '#kernel/rights/caller.js';
import { known, only } from '#platform/attempts.js';
import { getRevision } from '../lookups/lookup.js';
import { isAdmitted } from '../rules/admission.js';
import { reviewDigestOf } from '../rules/proposal.js';
import { endedWaivers } from '../rules/waivers.js';
import { admissionStore } from '../storage/admission.js';
import type { RevisionRecord } from '../storage/records.js';
import { revisionStore } from '../storage/revisions.js';
import type { LiftConsent } from '../storage/values.js';
import { LiftedRulesCheck, liftRefusal } from './lifting.js';
import { effectsOn } from './policy-preview.js';

/** A published revision is to be the latest again, as it is. A subscriber throws to refuse that. */
export const restoring = defineHook<[db: Db, restored: RevisionRecord]>();

/** A published revision is to be copied. A subscriber gives the parts of its render that differ. */
export const copying = defineHook<
  [db: Db, caller: Caller, source: RevisionRecord],
  Partial<RevisionRecord['render']>
>();

export function rollBackInstead(restored: RevisionRecord): string {
  return `Roll back to ${revisionRef(restored)} first, or delete the earlier revisions before this one.`;
}

/** It says why a published revision's files don't meet its repository's present policy as they are. */
export async function policyFault(
  context: QueryContext,
  revision: RevisionRecord,
): Promise<{ cause: string; results: readonly Finding[] } | undefined> {
  const { repository, admissionStamp, upstreamId } = revision;
  if (isAdmitted(revision) || (admissionStamp === null && upstreamId === null)) return undefined;
  const admission = (await admissionStore(context.db).of([repository])).get(repository)?.admission;
  // Only a waiver that its render names is checked again when the deletion is carried out.
  const isNamed = ({ id }: Waiver): boolean => !!revision.render.waived?.some((it) => it.id === id);
  const [outcome] = await effectsOn(context, [revision], () => admission ?? {}, isNamed);
  if (!outcome || (outcome.effect === 'changes' && admissionStamp === null)) return undefined;
  const { results } = outcome;
  return { cause: results[0] ? describeFinding(results[0]) : 'a render changes it', results };
}

/** A rollback would render it again. A deletion can't, so it must need no render. */
async function checkStillAdmitted(context: QueryContext, restored: RevisionRecord): Promise<void> {
  const fault = await policyFault(context, restored);
  if (!fault) return;
  const message = `This would make ${revisionRef(restored)} the latest again, which does not meet the present policy (${fault.cause}). ${rollBackInstead(restored)}`;
  throw new ProblemError('POLICY_VIOLATION', message, fault.results);
}

/** It gives the inherited rules that going back would lift. */
async function tryGoingBack(
  context: QueryContext,
  revision: RevisionRecord,
  restored: RevisionRecord,
): Promise<readonly string[]> {
  await checkStillAdmitted(context, restored);
  const ids = [revision, restored].flatMap(({ upstreamId }) => upstreamId ?? []);
  const ancestry = await revisionStore(context.db).ancestry(ids);
  const [before = [], after = []] = [revision, restored].map(({ upstreamId }) =>
    upstreamId === null ? [] : known(ancestry, upstreamId),
  );
  return only([await new LiftedRulesCheck(context).check(before, after, true)]);
}

/**
 * The revision is locked, and its deletion is being proposed or approved. This gives the caller's
 * consent to lift inherited rules, if that is needed and no admin has given it yet.
 */
export async function checkDeletion(
  context: MutationContext,
  revision: RevisionRecord,
): Promise<LiftConsent | undefined> {
  const { db, caller, engineAnswer } = context;
  if (!revision.predecessor || revision.retirement) return undefined;
  const restored = await getRevision(db, revision.predecessor.id);
  const [ended] = endedWaivers(restored);
  if (ended) {
    const message = `This would make ${revisionRef(restored)} the latest again, which holds ${ended.path} of ${ended.resource} by a waiver that has ended. ${rollBackInstead(restored)}`;
    throw new ProblemError('WAIVER_ENDED', message);
  }
  await db.hooks.call(restoring, db, restored);
  await db.hooks.call(copying, db, caller, restored);
  const about = reviewDigestOf(revision, 'deletion');
  if (engineAnswer?.about !== about)
    throw new EngineWanted(about, (reading) => tryGoingBack(reading, revision, restored));
  const rules = engineAnswer.outcome as readonly string[];
  if (rules.length === 0 || revision.lifting?.to === restored.id) return undefined;
  if (may(caller, 'administer', revision)) return { to: restored.id, rules };
  throw liftRefusal(`Going back to ${revisionRef(restored)}`, rules);
}
