/** A write that needs the engine, worked out as far as it can be without it. Plain JSON. */
import type { UpstreamPointer } from '#core/revision/tasks.js';
import { gitTag } from '../contents/git-objects.js';
import type { Contents, Manifest } from '../contents/manifest.js';
import type { Task } from '../ports/engine.js';
import type { RevisionRecord } from '../ports/records.js';
import type { DraftUpdate } from '../revisions/drafts.js';
import type { Placement } from '../revisions/placement.js';

export type WriteTaskName = 'write' | 'eval' | 'edit' | 'clone' | 'merge' | 'resolve';

export interface Plan<Target extends Placement | DraftUpdate = Placement | DraftUpdate> {
  readonly task: Task<WriteTaskName>;
  /** The draft to make, or the one to change. */
  readonly target: Target;
  /** In a preview, the upstreams that lie between it and the target's, and are no revisions yet. */
  readonly unstored?: readonly Manifest[];
}

/** What a handler returns in place of a revision, to leave the rest to a worker. */
export class DeferredWrite {
  constructor(
    readonly plan: Plan,
    readonly uploads?: Contents,
  ) {}
}

/** How a Kptfile names a published revision. */
export function pointerTo(publicUrl: string, revision: RevisionRecord): UpstreamPointer {
  const { id, repository, package: directory, number, commit } = revision;
  if (number === null || commit === null) throw new Error(`revision ${id} is not published`);
  const repo = `${publicUrl}/git/${repository}.git`;
  return { repo, directory, ref: gitTag(directory, number), commit };
}

/** The update of a draft that leaves its lineage as it is. */
export function updateOf(draft: RevisionRecord, event: DraftUpdate['event']): DraftUpdate {
  const { id, version, parentId, upstreamId } = draft;
  return { id, version, event, parentId, upstreamId };
}
