import type { Finding } from '#contract/common.js';
import { ProblemError } from '#contract/errors.js';
import { describeFinding, isError } from '#core/findings.js';
import { packageRef, revisionRef, type PackageKey } from '#core/lifecycle/refs.js';
import { after, stepsFrom, type Lifecycle, type LifecycleStep } from '#core/lifecycle/steps.js';
import type { Conflict } from '#core/merge/outcome.js';
import { checkVersion } from '#kernel/storage/versions.js';
import type { RevisionRecord } from '../storage/records.js';

export function isStale({ lifecycle, parentId, latestId }: RevisionRecord): boolean {
  return (lifecycle === 'Draft' || lifecycle === 'Proposed') && parentId !== latestId;
}

export function readOnly(repository: string): ProblemError {
  const message = `${repository} mirrors a git remote, so its packages are read-only here. Change them there, or clone them into another repository.`;
  return new ProblemError('READ_ONLY', message);
}

export function vendorOnly(key: PackageKey): ProblemError {
  const message = `${packageRef(key)} holds a vendor's releases, and only its source writes there. Clone it, and edit the clone.`;
  return new ProblemError('READ_ONLY', message);
}

/** It gives the reason why no user may change the revision or its package, if there is one. */
export function whyReadOnly(revision: RevisionRecord): ProblemError | undefined {
  if (revision.remoteMode === 'mirror') return readOnly(revision.repository);
  return revision.isVendored ? vendorOnly(revision) : undefined;
}

/** It gives the lifecycle that the step leads to. */
export function checkStep(revision: RevisionRecord, step: LifecycleStep): Lifecycle {
  const { lifecycle } = revision;
  const refusal = whyReadOnly(revision);
  if (refusal) throw refusal;
  const next = after(step, lifecycle);
  if (next) return next;
  throw new ProblemError(
    'ILLEGAL_TRANSITION',
    `${revisionRef(revision)} is ${lifecycle}, which allows ${stepsFrom(lifecycle).join(', ')}, but not ${step}.`,
  );
}

export function checkNotStale(revision: RevisionRecord): void {
  if (!isStale(revision)) return;
  throw new ProblemError(
    'STALE_PARENT',
    `${revisionRef(revision)} did not start from the package's latest revision. Refresh it first.`,
  );
}

/** These findings keep a render from being proposed: its errors if it failed, or else its blockers. */
export function obstaclesIn({
  status,
  results,
  blockers,
}: RevisionRecord['render']): readonly Finding[] | undefined {
  if (status === 'Failed') return results.filter(isError);
  return blockers.length > 0 ? blockers : undefined;
}

export function checkRendered(revision: RevisionRecord): void {
  if (revision.render.status === 'Succeeded') return;
  const errors = obstaclesIn(revision.render) ?? [];
  const cause = errors[0] ? `: ${describeFinding(errors[0])}` : '.';
  const message = `The render of ${revisionRef(revision)} failed${cause}`;
  throw new ProblemError('RENDER_FAILED', message, errors);
}

export function checkProposable(revision: RevisionRecord): void {
  const { blockers } = revision.render;
  if (!blockers[0]) return;
  const message = `${revisionRef(revision)} can't be proposed yet: ${describeFinding(blockers[0])}`;
  throw new ProblemError('NOT_PROPOSABLE', message, blockers);
}

type Conflicted = { readonly conflicts?: readonly Conflict[] };

export function openConflicts({ conflicts = [] }: Conflicted): Conflict[] {
  return conflicts.filter(({ resolution }) => resolution === undefined);
}

export function hasOpenConflict(draft: Conflicted): boolean {
  return openConflicts(draft).length > 0;
}

export function checkNoOpenConflict(revision: RevisionRecord): void {
  const open = openConflicts(revision).map(({ file, resource, path, reason }): Finding => {
    return { severity: 'error', file, resource, path, message: reason };
  });
  if (open.length === 0) return;
  const count = open.length === 1 ? 'an open conflict' : `${open.length} open conflicts`;
  const message = `${revisionRef(revision)} has ${count} to accept or resolve first.`;
  throw new ProblemError('UNRESOLVED_CONFLICTS', message, open);
}

export function checkConflictsExist(revision: RevisionRecord, ids: readonly string[]): void {
  const held = new Set(revision.conflicts.map(({ id }) => id));
  const unknown = ids.find((id) => !held.has(id));
  if (unknown === undefined) return;
  const message = `${revisionRef(revision)} has no conflict ${JSON.stringify(unknown)}.`;
  throw new ProblemError('INVALID_RESOLUTION', message);
}

/** A write needs a revision that may take the step, and that the writer has read. */
export function checkDraft(draft: RevisionRecord, step: LifecycleStep, version?: number): void {
  checkStep(draft, step);
  checkVersion(revisionRef(draft), draft, version);
}
