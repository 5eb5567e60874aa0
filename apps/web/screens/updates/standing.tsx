/** Where an update stands, at a glance. */
import { Eye } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { revisionAddress } from '#contract/web.js';
import { None, sentence } from '../../ui/text.js';
import type { BulkTarget, BulkUpdate, Outcome, RevisionCounts } from '#contract/bulk-updates.js';
import { Badge, Status, toneOf, type Tone } from '../../ui/badge.js';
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

export function revisionParts(revisions: RevisionCounts | null): Part[] {
  if (!revisions) return [];
  return [
    { name: 'published', size: revisions.published, tone: toneOf('Published') },
    { name: 'proposed', size: revisions.proposed, tone: toneOf('Proposed') },
    { name: 'in draft', size: revisions.draft },
    { name: 'rejected', size: revisions.rejected, tone: 'danger' },
    { name: 'discarded', size: revisions.discarded },
  ];
}

/** The API's `Done` only says that workers have nothing left to do. */
function doneAs({ counts, revisions, until }: BulkUpdate): [Tone, string] | undefined {
  const { proposed = 0, draft = 0, rejected = 0, discarded = 0, published = 0 } = revisions ?? {};
  if (counts.failed > 0) return ['danger', 'Done, with failures'];
  if (rejected > 0) return ['warning', 'Has rejections'];
  if (counts.conflicted > 0 && (draft > 0 || until === 'Preview'))
    return ['warning', 'Has conflicts'];
  if (proposed > 0) return ['info', 'In review'];
  if (draft > 0) return ['neutral', 'Has drafts'];
  if (discarded > 0) return ['neutral', published > 0 ? 'Partly published' : 'Discarded'];
  return undefined;
}

export function UpdateStatus({ update }: { update: BulkUpdate }): ReactNode {
  const { state, waiting, until, undoneBy } = update;
  const [tone, text] = (state === 'Done' && !undoneBy && doneAs(update)) || [];
  return (
    <>
      {text ? (
        <Badge tone={tone}>{text}</Badge>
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

export function TargetRevision({ revision, lifecycle }: BulkTarget): ReactNode {
  if (revision && lifecycle)
    return <Link to={revisionAddress(revision.id)}>{sentence(lifecycle)}</Link>;
  return lifecycle ? <span className="muted">Discarded</span> : <None />;
}
