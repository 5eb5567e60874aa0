/** A render names the waivers that it needs, and is published only while each of them is live. */
import { ProblemError } from '#contract/errors.js';
import type { WaivedField } from '#core/control/waivers.js';
import type { Blocker } from '#core/lifecycle/approval.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import type { RevisionRecord } from '../storage/records.js';

export function endedWaivers(
  { render, liveWaiverIds }: RevisionRecord,
  waived = render.waived ?? [],
): WaivedField[] {
  return waived.filter(({ id }) => !liveWaiverIds.includes(id));
}

/** A deletion is judged by the revision that it would make the latest. */
export function waiverBlockers(revision: RevisionRecord): Blocker[] {
  const isDeletion = revision.lifecycle === 'DeletionProposed';
  const ended = endedWaivers(revision, isDeletion ? (revision.restoresWaived ?? []) : undefined);
  return ended.map(({ id, resource, path }) => {
    const held = `${path} of ${resource} by a waiver that has ended`;
    const message = isDeletion
      ? `The revision before it holds ${held}. Roll back to that one instead.`
      : `It holds ${held}. Render it again, which puts the locked value back unless there is a new waiver.`;
    return { code: 'WAIVER_ENDED', name: id, message };
  });
}

export function checkWaiversLive(revision: RevisionRecord): void {
  const [first] = waiverBlockers(revision);
  if (first)
    throw new ProblemError(
      'WAIVER_ENDED',
      `${revisionRef(revision)} can't go on. ${first.message}`,
    );
}
