/** A move puts the latest revision on `main` at a new place, so it must meet what holds there. */
import { ruleBlockers, type Person, type Proposal } from '#core/lifecycle/approval.js';
import { packageRef, revisionRef } from '#core/lifecycle/refs.js';
import { callerNamed } from '#kernel/access/authentication.js';
import type { Db } from '#kernel/db.js';
import type { QueryContext } from '#kernel/operations/handlers.js';
import { SERVER_ACTOR } from '#kernel/rights/author.js';
import { may, type Caller } from '#kernel/rights/caller.js';
import { known } from '#platform/attempts.js';
import { isAdmitted } from '#revisions/rules/admission.js';
import { proposalOf } from '#revisions/rules/proposal.js';
import { admissionStore } from '#revisions/storage/admission.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import { policyFault } from '#revisions/writes/deletion.js';
import { takesGrants, type Move } from './move.js';

/** It gives the user with the roles that they will have once the package has moved. */
function afterMove(move: Move, caller: Caller): Caller {
  if (!takesGrants(move)) return caller;
  const { pkg, to } = move;
  const grants = caller.grants.map((grant) =>
    grant.repository === pkg.repository && grant.path === pkg.package
      ? { ...grant, path: to.package }
      : grant,
  );
  return { ...caller, grants };
}

/** These reviews of the latest revision count at its new place. The mover's own is one of them. */
export async function reviewsThere(
  db: Db,
  mover: Caller,
  move: Move,
  latest: RevisionRecord,
): Promise<Proposal> {
  const { authors, approvals, checks, autoApproval } = proposalOf({
    ...latest,
    lifecycle: 'Published',
  });
  const approvers = new Map<string, Person>();
  for (const by of new Set([...approvals, ...checks].map((each) => each.by))) {
    const caller = await callerNamed(db, by, null);
    if (caller && may(afterMove(move, caller), 'approve', move.to))
      approvers.set(by, { by, groups: caller.groups });
  }
  // An expression that doesn't read the name says the same after a rename.
  const isSameVerdict = move.isRename && !/\bname\b/.test(autoApproval?.expression ?? '');
  return {
    authors,
    approvals: [
      ...approvals.flatMap(({ by }) => approvers.get(by) ?? []),
      { by: mover.name, groups: mover.groups },
    ],
    checks: checks.filter(({ by }) => by === SERVER_ACTOR || approvers.has(by)),
    autoApproval: isSameVerdict ? autoApproval : null,
  };
}

export async function unmetRule(db: Db, mover: Caller, move: Move): Promise<string | undefined> {
  const { latest, destination, to } = move;
  if (!latest) return undefined;
  const blockers = ruleBlockers(destination.approval, await reviewsThere(db, mover, move, latest));
  if (blockers.length === 0) return undefined;
  const lacks = blockers.map(({ message }) => message).join(' ');
  return `${revisionRef(latest)} does not meet the approval rule of ${to.repository}, even with your approval. ${lacks} Only those count who are approvers of ${packageRef(to)}. Publish a revision with such reviews first, or clone the package there.`;
}

/** Leaving a repository escapes its rule, which only someone who could change that rule may do alone. */
export function escapedRule(mover: Caller, { latest, isRename }: Move): string | undefined {
  if (!latest || isRename) return undefined;
  const { repository, approvalRule } = latest;
  const approvals = [{ by: mover.name, groups: mover.groups }];
  const alone = { authors: [mover.name], approvals, checks: [], autoApproval: null };
  if (ruleBlockers(approvalRule, alone).length === 0 || may(mover, 'administer', { repository }))
    return undefined;
  return `The approval rule of ${repository} would not let you delete it alone. Ask an admin of that whole repository to move it out.`;
}

/** It gives the latest revision as the destination would hold it, if that has another policy. */
export async function heldToOtherPolicy(db: Db, move: Move): Promise<RevisionRecord | undefined> {
  const { latest, isRename, to } = move;
  if (!latest || isRename) return undefined;
  const { stamp } = known(await admissionStore(db).of([to.repository]), to.repository);
  const there = { ...latest, ...to, admissionStamp: stamp };
  return stamp === null || isAdmitted(there) ? undefined : there;
}

export async function unmetPolicy(
  context: QueryContext,
  there: RevisionRecord,
): Promise<string | undefined> {
  const fault = await policyFault(context, there);
  return (
    fault &&
    `Its latest revision does not meet the policy of ${there.repository} (${fault.cause}). Publish one that this policy leaves as it is, and then move it.`
  );
}
