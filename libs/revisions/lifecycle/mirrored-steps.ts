import { isPublished } from '#core/lifecycle/steps.js';
import { authorize } from '#kernel/operations/scopes.js';
import type { ActingTransaction } from '#kernel/transaction.js';
import { checkNotFrozen } from '../rules/freezes.js';
import { changeRevisions, lockRevisions } from './change.js';

const MIRRORED_EVENTS = {
  Deleted: 'deleted',
  DeletionProposed: 'deletion-proposed',
  Published: 'withdrawn',
} as const;

export interface MirroredStep {
  readonly id: string;
  readonly lifecycle: keyof typeof MIRRORED_EVENTS;
  readonly by?: string;
}

/** Imported revisions take the steps that they have taken where they came from. */
export async function mirrorSteps(
  transaction: ActingTransaction,
  steps: readonly MirroredStep[],
): Promise<void> {
  if (steps.length === 0) return;
  const locked = await lockRevisions(transaction, steps);
  for (const { id, lifecycle } of steps) {
    const revision = locked.get(id);
    if (lifecycle === 'Deleted' && revision?.number) checkNotFrozen(revision);
  }
  await changeRevisions(transaction, locked, steps, (revision, { lifecycle, by }) => {
    authorize(transaction.caller, 'edit', revision);
    return {
      event: isPublished(revision.lifecycle) ? MIRRORED_EVENTS[lifecycle] : 'discarded',
      state: { lifecycle, proposedBy: by ?? revision.proposedBy, heldAt: null, retirement: null },
    };
  });
}
