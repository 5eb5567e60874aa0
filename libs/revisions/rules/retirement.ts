/** A retirement is the proposed deletion of a package's latest revision, which takes all others along. */
import type { Blocker } from '#core/lifecycle/approval.js';
import type { RevisionRecord } from '../storage/records.js';
import type { RetirementPlan, RetirementState } from '../storage/values.js';

/** It gives the objects with data that the retirement would delete, and that lack their yes. */
export function unconfirmedIn({ plan, confirmations }: RetirementState): RetirementPlan['running'] {
  const confirmed = new Set<string | null>(confirmations.map(({ uid }) => uid));
  return plan.running.filter(
    ({ uid, holdsData }) => plan.removesObjects && holdsData && !confirmed.has(uid),
  );
}

/** Once it is approved, a rollout must take the objects out before the package can go. */
export function awaitsRemoval({ plan, stage }: RetirementState): boolean {
  return stage === 'review' && plan.removesObjects && plan.cluster !== null && !plan.isExternal;
}

export function isRemoving({ retirement }: RevisionRecord): boolean {
  return retirement?.stage === 'removing';
}

export function retirementBlockers(revision: RevisionRecord): Blocker[] {
  const { id, latestId, retirement } = revision;
  if (!retirement) return [];
  if (id !== latestId) {
    const message = 'Another revision was published since. Withdraw this, and retire it again.';
    return [{ code: 'STALE_PARENT', message }];
  }
  if (unconfirmedIn(retirement).length > 0) {
    const message = 'It deletes data in its cluster. An approver must confirm those deletions.';
    return [{ code: 'DELETION_NOT_CONFIRMED', message }];
  }
  if (!isRemoving(revision)) return [];
  const message = `It waits for its rollout to take the objects out of ${retirement.plan.cluster}.`;
  return [{ code: 'OBJECTS_REMAIN', message }];
}
