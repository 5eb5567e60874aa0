/** A revision's standing in review follows from its own record alone. */
import { ProblemError } from '#contract/errors.js';
import { describeFinding } from '#core/findings.js';
import {
  DRY_RUN_CHECK,
  ruleBlockers,
  type Blocker,
  type Proposal,
} from '#core/lifecycle/approval.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import { SERVER_ACTOR } from '#kernel/rights/author.js';
import { sha256 } from '#platform/contents/manifest.js';
import type { RevisionRecord } from '../storage/records.js';
import type { Approval, PostedCheck, ReviewSubject, ReviewTarget } from '../storage/values.js';
import { isAdmitted, whyNotAdmitted } from './admission.js';
import { isStale, openConflicts } from './checks.js';
import { waiverBlockers } from './waivers.js';
import { retirementBlockers } from './retirement.js';

export function subjectOf({ lifecycle }: Pick<RevisionRecord, 'lifecycle'>): ReviewSubject {
  return lifecycle === 'DeletionProposed' ? 'deletion' : 'publication';
}

/** The deletion of the latest revision also decides what takes its place, and under which policy. */
function deletionOf(revision: RevisionRecord): unknown[] {
  const { id, latestId, predecessor, admissionStamp, retirement } = revision;
  if (retirement) return [id, latestId, retirement.plan];
  if (id !== latestId) return [id];
  return [id, predecessor && [predecessor.id, admissionStamp]];
}

/** It covers all that would be published. A deletion has another, so neither passes for the other. */
export function reviewDigestOf(revision: RevisionRecord, of = subjectOf(revision)): string {
  const { id, digest, upstreamId, parentId, labels } = revision;
  const covered =
    of === 'deletion' ? deletionOf(revision) : [id, digest, upstreamId, parentId, labels];
  return `${of}:${sha256(JSON.stringify(covered))}`;
}

export function reviewTargetOf(revision: RevisionRecord): ReviewTarget {
  const { digest } = revision;
  return { of: subjectOf(revision), digest, reviewDigest: reviewDigestOf(revision) };
}

/** Either of a revision's digests will do. */
export function checkDigest(revision: RevisionRecord, digest: string | undefined): void {
  if (digest === undefined || digest === revision.digest) return;
  if (digest === reviewDigestOf(revision)) return;
  throw new ProblemError(
    'STALE_DIGEST',
    `${revisionRef(revision)} is no longer what that digest stands for. Review it again.`,
  );
}

/** The authors are whoever wrote to the draft, or asked for the deletion. */
export function authorsOf(
  revision: Pick<RevisionRecord, 'lifecycle' | 'authors' | 'proposedBy'>,
): readonly string[] {
  if (subjectOf(revision) === 'publication') return revision.authors;
  return revision.proposedBy === null ? [] : [revision.proposedBy];
}

export interface ReviewedProposal extends Proposal {
  readonly reviewDigest: string;
  readonly approvals: readonly Approval[];
  readonly checks: readonly PostedCheck[];
}

export function proposalOf(revision: RevisionRecord): ReviewedProposal {
  const { of, reviewDigest } = reviewTargetOf(revision);
  // A published revision keeps its record, even if it gets another parent through a deletion.
  const isDecided = revision.lifecycle === 'Published';
  const isForIt = (each: ReviewTarget): boolean =>
    isDecided ? each.of === of : each.reviewDigest === reviewDigest;
  return {
    reviewDigest,
    authors: authorsOf(revision),
    approvals: revision.approvals.filter(isForIt),
    checks: revision.checks.filter(isForIt),
    autoApproval: of === 'publication' ? revision.autoApproval : null,
  };
}

/** Each of these makes `propose` refuse it. */
export function draftBlockers(revision: RevisionRecord): Blocker[] {
  const { render } = revision;
  const blockers = render.blockers.map((finding): Blocker => {
    return { code: 'NOT_PROPOSABLE', message: describeFinding(finding) };
  });
  if (render.status === 'Failed') {
    blockers.push({ code: 'RENDER_FAILED', message: 'Its pipeline failed.' });
  }
  if (!isAdmitted(revision))
    blockers.push({ code: 'STALE_RENDER', message: whyNotAdmitted(revision) });
  blockers.push(...waiverBlockers(revision));
  const open = openConflicts(revision).length;
  if (open > 0) {
    const message = `It has ${open} open ${open === 1 ? 'conflict' : 'conflicts'}.`;
    blockers.push({ code: 'UNRESOLVED_CONFLICTS', message });
  }
  return blockers;
}

function publicationBlockers(revision: RevisionRecord): Blocker[] {
  const gates = revision.render.openGates.map((name): Blocker => {
    const message = `The Kptfile's readiness gate ${name} has no condition that is "True".`;
    return { code: 'GATE_OPEN', name, message };
  });
  const message = 'Another revision was published since it started. Refresh it.';
  return isStale(revision) ? [{ code: 'STALE_PARENT', message }, ...gates] : gates;
}

/** An outside system posts the check of that name. The server's own concerns no deletion. */
function hasOutsideDryRun({ checks }: RevisionRecord): boolean {
  return checks.some(({ name, by }) => name === DRY_RUN_CHECK && by !== SERVER_ACTOR);
}

/** What may delete data in a cluster waits for its dry run, whatever the rule requires. */
function deletionBlockers(revision: RevisionRecord): Blocker[] {
  const { approvalRule, checks } = revision;
  const check = checks.find(
    (each) => each.deletes && each.reviewDigest === reviewDigestOf(revision),
  );
  if (!check) return [];
  const { name, status } = check;
  if (check.deletes === 'unconfirmed') {
    const message = `It deletes data in its cluster, or all of its objects. An approver must confirm the deletions that the check ${name} lists.`;
    return [{ code: 'DELETION_NOT_CONFIRMED', name, message }];
  }
  if (approvalRule.requiredChecks.includes(name)) return [];
  const message = `It may delete data in its cluster, so the check ${name} must pass.`;
  return [{ code: status === 'Failed' ? 'CHECK_FAILED' : 'CHECK_PENDING', name, message }];
}

/** An open proposal with none is carried out, once its repository is not frozen. */
export function blockersOf(revision: RevisionRecord, proposal: Proposal): Blocker[] {
  const { lifecycle, approvalRule } = revision;
  if (lifecycle === 'Published' || lifecycle === 'Deleted') return [];
  const ofRule = ruleBlockers(approvalRule, proposal);
  if (lifecycle === 'DeletionProposed')
    return [
      ...(revision.retirement ? retirementBlockers(revision) : waiverBlockers(revision)),
      ...ofRule.filter((it) => it.name !== DRY_RUN_CHECK || hasOutsideDryRun(revision)),
    ];
  return [
    ...draftBlockers(revision),
    ...publicationBlockers(revision),
    ...deletionBlockers(revision),
    ...ofRule,
  ];
}
