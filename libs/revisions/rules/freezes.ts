/** A repository's freezes are read with its revisions, so asking about them costs no statement. */
import { ProblemError } from '#contract/errors.js';
import type { Blocker } from '#core/lifecycle/approval.js';
import { frozenAt, type Frozen } from '#core/lifecycle/freezes.js';
import type { RevisionRecord } from '../storage/records.js';

type InRepository = Pick<RevisionRecord, 'repository' | 'freezes'>;

/** It asks the clock itself, since a transaction may have waited for its locks until a window began. */
export function freezeOver({ repository, freezes }: InRepository): Frozen | null {
  return frozenAt(repository, freezes, new Date());
}

export function freezeBlockers(revision: RevisionRecord): Blocker[] {
  const isProposal = ['Proposed', 'DeletionProposed'].includes(revision.lifecycle);
  const frozen = isProposal && freezeOver(revision);
  return frozen ? [{ code: 'FROZEN', name: frozen.window ?? 'stop', message: frozen.message }] : [];
}

/**
 * What changes `main` with no proposal has nothing that could wait, so it is refused. The record
 * must have been read under a lock on its repository.
 */
export function checkNotFrozen(subject: InRepository): void {
  const frozen = freezeOver(subject);
  if (frozen) throw new ProblemError('FROZEN', frozen.message);
}
