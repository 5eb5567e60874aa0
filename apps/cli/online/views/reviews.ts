import type { Comment } from '#contract/reviews.js';
import type { Revision } from '#contract/revisions.js';
import { indent, table } from '../../output.js';
import { proposedRetirementLines } from './moves.js';
import { cell, listLines, section } from './values.js';

function blockerLines({ blockers, held }: Revision): string[] {
  const outlook = held ? ['Nothing else blocks it, so it goes through when the freeze ends.'] : [];
  return section('Blocked', [...blockers.map(({ message }) => message), ...outlook]);
}

export function reviewLines(revision: Revision): string[] {
  const { approvals, autoApproval, checks, rejection, deletion, lifecycle } = revision;
  const automatic = autoApproval && [
    'autoApprove',
    cell(autoApproval.approved),
    autoApproval.reason,
  ];
  const given = approvals.map(({ by, at, comment }) => [by, at, comment ?? '']);
  const posted = checks.map((each) => [each.name, each.status, each.message ?? '', each.url ?? '']);
  const effect = deletion && lifecycle === 'DeletionProposed' ? [deletion.message] : [];
  return [
    ...(deletion?.retirement
      ? proposedRetirementLines(revision.ref, deletion.retirement)
      : section('Deletion', effect)),
    ...section(`Rejected by ${rejection?.by ?? ''}`, rejection?.comment?.split('\n') ?? []),
    ...section('Approvals', table(automatic ? [automatic, ...given] : given)),
    ...section('Checks', table(posted)),
    ...blockerLines(revision),
  ];
}

/** What a step led to. `done` is the step, in the past tense. */
export function outcomeLines(done: string, revision: Revision): string[] {
  const { lifecycle, ref } = revision;
  if (lifecycle === 'Published') return [`${done} and published as ${ref}.`];
  if (lifecycle === 'Deleted') return [`${done} and deleted ${ref}.`];
  // Waiting for an approval is the ordinary course of things.
  const [only, other] = revision.blockers;
  if (only && !only.name && !other) return [`${done} ${ref}. ${only.message}`];
  return [`${done} ${ref}.`, ...blockerLines(revision)];
}

export function labelLines({ labels }: Pick<Revision, 'labels'>): string[] {
  return section(
    'Labels that it sets',
    Object.entries(labels).map(([key, value]) => `${key}=${value}`),
  );
}

function deletionTitle(deletion: Revision['deletion']): string {
  if (deletion?.retirement) return '(retirement of the whole package)';
  return `(deletion${deletion?.effect === 'rollback' ? ', which rolls back' : ''})`;
}

export function inboxTable(revisions: readonly Revision[]): string[] {
  if (revisions.length === 0) return ['Nothing waits for you.'];
  return listLines(
    revisions.map(({ ref, lifecycle, title, proposedBy, blockers, deletion }) => ({
      revision: ref,
      title: lifecycle === 'DeletionProposed' ? deletionTitle(deletion) : title,
      proposedBy,
      waitsFor: blockers.map(({ code, name }) =>
        code === 'FROZEN' ? 'freeze' : (name ?? 'approval'),
      ),
    })),
  );
}

function commentLines({ by, at, step, file, line, outdated, text }: Comment): string[] {
  const place = file && `on ${file}${line === null ? '' : `:${line}`}`;
  const heading = [by, at, step && `(${step})`, place, outdated && '(outdated)'];
  return [heading.filter(Boolean).join(' '), ...indent(text.split('\n'))];
}

export function threadLines(comments: readonly Comment[]): string[] {
  return comments.length === 0 ? ['No comments.'] : comments.flatMap(commentLines);
}
