/** Proposals are carried out only here, whatever it is that completes the rule. */
import { ProblemError } from '#contract/errors.js';
import {
  countedApprovers,
  missingApprovals,
  type AutoApproval,
  type Blocker,
} from '#core/lifecycle/approval.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { defineHook } from '#kernel/hooks.js';
import type { Transaction } from '#kernel/transaction.js';
import { byId, known } from '#platform/attempts.js';
import { commitOf } from '#platform/contents/git-objects.js';
import { mention } from '../lookups/lookup.js';
import { freezeBlockers } from '../rules/freezes.js';
import { blockersOf, proposalOf, type ReviewedProposal } from '../rules/proposal.js';
import { awaitsRemoval } from '../rules/retirement.js';
import type { RevisionRecord } from '../storage/records.js';
import { revisionStore } from '../storage/revisions.js';
import { judgeAutomatically } from './auto-approvals.js';
import type { StateChange, UnsavedDrafts } from './change.js';
import { obstacleToRetiring } from './retirement.js';
import { Reviewers } from './reviewers.js';

/** A subscriber gives, by revision, why it needs some of these, which are locked and up for deletion. */
export const deleting = defineHook<[Db, readonly RevisionRecord[]], Map<string, ProblemError>>();

function inUse(db: Db, revision: RevisionRecord, dependant: RevisionRecord): ProblemError {
  const role = dependant.upstreamId === revision.id ? 'upstream' : 'starting point';
  const message = `${revisionRef(revision)} is the ${role} of ${mention(db, dependant)}, so it can't be deleted.`;
  return new ProblemError('REVISION_IN_USE', message);
}

export function checkUnused(
  db: Db,
  revision: RevisionRecord,
  dependant: RevisionRecord | undefined,
): void {
  if (dependant) throw inUse(db, revision, dependant);
}

export interface Settled {
  /** This is the change that was given, with what the rule makes of it. */
  readonly change: StateChange;
  /** This is the publication or deletion, if nothing blocks it any more. */
  readonly outcome?: StateChange;
  /** These block it, besides a freeze. */
  readonly blockers: readonly Blocker[];
}

function deletionOf({ retirement, approvalRule }: RevisionRecord): StateChange {
  if (!retirement || !awaitsRemoval(retirement))
    return { event: 'deleted', state: { lifecycle: 'Deleted' } };
  const removing = { ...retirement, stage: 'removing' } as const;
  return { event: 'removal-started', state: { retirement: removing, approvedUnder: approvalRule } };
}

/** A settlement decides which of a batch of locked proposals are published or deleted now. */
export class Settlement {
  /** It holds, by package, what this batch has published. */
  private readonly latestIds = new Map<string, string>();

  private constructor(
    private readonly transaction: Transaction,
    private readonly autoApprovals: ReadonlyMap<string, AutoApproval>,
    private readonly files: UnsavedDrafts['files'],
    private readonly reviewers: Reviewers,
    /** It holds, by revision, the use that keeps it from being deleted. */
    private readonly uses: ReadonlyMap<string, ProblemError>,
  ) {}

  static async load(
    transaction: Transaction,
    revisions: readonly RevisionRecord[],
    unsaved?: UnsavedDrafts,
  ): Promise<Settlement> {
    const { db } = transaction;
    const autoApprovals = await judgeAutomatically(db, revisions);
    const publishable = revisions.filter(
      ({ id, lifecycle }) => lifecycle === 'Proposed' || autoApprovals.get(id)?.approved,
    );
    const deletable = revisions.filter(({ lifecycle }) => lifecycle === 'DeletionProposed');
    const files =
      unsaved?.files ?? byId(await revisionStore(db).files(publishable.map(({ id }) => id)));
    const dependants = await revisionStore(db).dependants(deletable.map(({ id }) => id));
    const uses = new Map<string, ProblemError>();
    for (const revision of deletable) {
      const dependant = dependants.get(revision.id);
      const use = revision.retirement
        ? await obstacleToRetiring(db, revision, revision.retirement)
        : dependant && inUse(db, revision, dependant);
      if (use) uses.set(revision.id, use);
    }
    for (const needed of await db.hooks.call(deleting, db, deletable))
      for (const [id, use] of needed) if (!uses.has(id)) uses.set(id, use);
    const reviewers = await Reviewers.load(db, revisions);
    return new Settlement(transaction, autoApprovals, files, reviewers, uses);
  }

  checkUnused({ id }: RevisionRecord): void {
    const use = this.uses.get(id);
    if (use) throw use;
  }

  /** It gives the revision as it stands after the batch's earlier publications. */
  current(revision: RevisionRecord): RevisionRecord {
    const latestId = this.latestIds.get(revision.packageId);
    return latestId ? { ...revision, latestId } : revision;
  }

  /** `given` must leave the revision Proposed or DeletionProposed. */
  settle(before: RevisionRecord, given: StateChange, { passesFreeze = false } = {}): Settled {
    const change = this.withoutLapsed(before, given);
    const isDeletion = before.lifecycle === 'DeletionProposed';
    const autoApproval = isDeletion ? before.autoApproval : this.autoApprovals.get(before.id);
    const state = { ...change.state, autoApproval: autoApproval ?? null, heldAt: null };
    const revision = { ...this.current(before), ...state };
    const proposal = proposalOf(revision);
    const blockers = blockersOf(revision, proposal);
    const isBlocked = blockers.length > 0;
    if (!isBlocked && this.uses.has(revision.id)) {
      // No blocker shows a use, so it goes back to its approvers, whose next approval names that.
      const approvals = revision.approvals.filter(({ of }) => of !== 'deletion');
      const reopened = { ...state, approvals, approvedUnder: null };
      const detail = { ...change.detail, inUse: true };
      return { change: { ...change, state: reopened, detail }, blockers };
    }
    if (isBlocked || (!passesFreeze && freezeBlockers(revision).length > 0)) {
      const rule = revision.approvalRule;
      const approvedUnder = missingApprovals(rule, proposal) === 0 ? rule : null;
      const heldAt = isBlocked ? null : (before.heldAt ?? this.transaction.now);
      return { change: { ...change, state: { ...state, approvedUnder, heldAt } }, blockers };
    }
    const { count, allowSelf } = revision.approvalRule;
    const detail = {
      required: { count, allowSelf },
      approvedBy: countedApprovers(revision.approvalRule, proposal),
      autoApprove: proposal.autoApproval?.approved ? proposal.autoApproval.expression : undefined,
    };
    const outcome: StateChange = isDeletion
      ? { ...deletionOf(revision), detail }
      : { event: 'published', state: this.publish(revision, proposal), detail };
    return { change: { ...change, state }, outcome, blockers };
  }

  /** Access may have been lost in a way that no sweep saw, such as at the OIDC provider. */
  private withoutLapsed(before: RevisionRecord, change: StateChange): StateChange {
    const lapse = this.reviewers.lapse(before, { ...before, ...change.state });
    if (!lapse) return change;
    const detail = { ...change.detail, ...lapse.detail };
    return { ...change, state: { ...change.state, ...lapse.state }, detail };
  }

  private publish(revision: RevisionRecord, proposal: ReviewedProposal): StateChange['state'] {
    const { checks } = proposal;
    const approver = countedApprovers(revision.approvalRule, proposal).at(-1);
    this.latestIds.set(revision.packageId, revision.id);
    // An outside change that was edited here is no longer what lies on its remote.
    const source = revision.edited ? null : revision.source;
    const stamp = {
      number: source?.number ?? revision.lastNumber + 1,
      publishedAt: this.transaction.now,
      // A person answers for it, even where a check came last.
      publishedBy:
        approver ??
        (source && revision.authors[0]) ??
        revision.proposedBy ??
        this.transaction.actor,
    };
    const commit = commitOf({ ...revision, ...stamp }, known(this.files, revision.id).manifest).id;
    return { lifecycle: 'Published', ...stamp, commit, source, checks, approvedUnder: null };
  }
}
