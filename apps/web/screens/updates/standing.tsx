/** Where an update stands, at a glance. */
import { Eye } from 'lucide-react';
import type { ReactNode } from 'react';
import type { BulkUpdate, Outcome } from '#contract/bulk-updates.js';
import { Badge, Status, toneOf } from '../../ui/badge.js';
import type { Part } from '../../ui/meter.js';

export const OUTCOMES: readonly Outcome[] = [
  'changed',
  'unchanged',
  'conflicted',
  'failed',
  'pending',
];

export function outcomeParts({ counts }: BulkUpdate): Part[] {
  return OUTCOMES.map((name) => ({
    name,
    size: counts[name],
    tone: name === 'pending' ? undefined : toneOf(name),
  }));
}

export function UpdateStatus({ update }: { update: BulkUpdate }): ReactNode {
  const { state, waiting, until, undoneBy, counts } = update;
  const isMarred = state === 'Done' && !undoneBy && counts.failed > 0;
  return (
    <>
      {isMarred ? (
        <Badge tone="danger">Done, with failures</Badge>
      ) : (
        <Status state={undoneBy ? 'Undone' : waiting ? 'Waiting' : state} />
      )}
      {until === 'Preview' && (
        <Badge tone="violet" icon={Eye}>
          Preview
        </Badge>
      )}
    </>
  );
}

/** Only its author and admins get an update's events, so the screens ask as well. */
export function pollMsFor({ state, waiting }: BulkUpdate): number {
  return state === 'Running' && !waiting ? 1000 : 5000;
}
