/** A plan is a write as far as it can be worked out without the engine. It is stored as JSON. */
import { ProblemError } from '#contract/errors.js';
import type { Caller } from '#kernel/rights/caller.js';
import type { Contents, Manifest } from '#platform/contents/manifest.js';
import type { Task } from '#platform/engine/tasks.js';
import { defineJob } from '#platform/queue/job.js';
import type { ProposalNote } from '../lifecycle/step.js';
import { UNRENDERED } from '../rules/admission.js';
import type { RevisionFiles, RevisionRecord, SideIds } from '../storage/records.js';
import type { DraftContent, DraftUpdate } from './drafts.js';
import type { Placement } from './placement.js';
import type { Snapshot, SnapshotNeeds } from './snapshot.js';

export type WriteTaskName =
  'write' | 'eval' | 'edit' | 'clone' | 'merge' | 'carry' | 'import' | 'resolve';

interface Unchecked {
  /** The draft was imported, and nothing has checked its change of upstream yet. */
  readonly isUnchecked?: boolean;
}

export interface Plan<Target extends Placement | DraftUpdate = Placement | DraftUpdate> {
  readonly task: Task<WriteTaskName>;
  readonly target: Target & Unchecked;
  /** In a preview, these upstreams lie between it and the target's, and are no revisions yet. */
  readonly unstored?: readonly Manifest[];
  /** A new draft's values come from this revision, where that is not only its parent. */
  readonly sourceId?: string;
  readonly sideIds?: SideIds;
  /** Files that name no base may come from these older revisions. */
  readonly possibleBaseIds?: readonly string[];
  /** No draft is made of a result that is the same as its parent. */
  readonly skipUnchanged?: boolean;
  /** The package is held to this upstream so far, where that is not its parent's. */
  readonly formerUpstreamId?: string | null;
  /** Whoever asks is an admin of the package, so a change of upstream may lift inherited rules. */
  readonly mayLift?: boolean;
  /** The new draft is then proposed and approved, on behalf of this caller. */
  readonly rollback?: ProposalNote & { readonly caller: Omit<Caller, 'credential'> };
}

/** Plans are stored while they wait, so their shape alone tells the two kinds of target apart. */
export function isDraftUpdate<Target extends Placement | DraftUpdate>(
  target: Target,
): target is Extract<Target, DraftUpdate> {
  return 'version' in target;
}

export function isPlacement<Target extends Placement | DraftUpdate>(
  target: Target,
): target is Extract<Target, Placement> {
  return !isDraftUpdate(target);
}

export const writeJob = defineJob<{ readonly operationId: string }>('write');

/** The task writes a revision's files anew, as they are. */
export function editOf(
  draft: RevisionRecord,
  stored: RevisionFiles,
  values: Task<'write'>['values'] = {},
): Task<'write'> {
  return {
    name: 'write',
    trees: { files: stored.manifest, previous: stored.lastRendered ?? stored.manifest },
    values: { followsFailure: draft.render.status === 'Failed', ...values },
  };
}

/** The update leaves the draft's lineage as it is. */
export function updateOf(
  draft: RevisionRecord,
  event: DraftUpdate['event'],
): DraftUpdate & Unchecked {
  const { id, version, parentId, upstreamId, publishedAt, render } = draft;
  const isUnchecked = publishedAt === null && render.admissionStamp === UNRENDERED;
  const plannedIn = { repository: draft.repository, package: draft.package };
  return { id, version, plannedIn, event, parentId, upstreamId, isUnchecked };
}

export interface PlanningContext {
  readonly snapshot: Snapshot;
  readonly caller: Caller;
  readonly publicUrl: string;
  /** Nothing will be committed, so the caller need not be an editor, nor the revision a draft. */
  readonly isPreview?: boolean;
}

export interface Planned extends Plan {
  readonly uploads?: Contents;
  /** It is there if the draft needs no engine. */
  readonly content?: DraftContent;
}

/** It checks one kind of intent against the lineage, and says what the engine is to do. */
export interface Planner<Of> {
  needs?(intent: Of): SnapshotNeeds;
  /** It throws a refusal. For a kind that comes in batches, it reads only the snapshot. */
  plan(intent: Of, context: PlanningContext): Planned | Promise<Planned>;
}

export function badLineage(message: string): ProblemError {
  return new ProblemError('INVALID_LINEAGE', message);
}
