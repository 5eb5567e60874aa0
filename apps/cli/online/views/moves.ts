import type { PackageMove } from '#contract/moves.js';
import type { Output } from '#contract/operations.js';
import type { Retirement } from '#contract/revisions.js';
import { table } from '../../output.js';
import { section } from './values.js';

export function moveLines({ from, to, moved, obstacles, effects }: PackageMove): string[] {
  const told = obstacles.map(({ kind, message, acceptable }) =>
    acceptable && !moved ? `${message} To go on, add --accept ${kind}.` : message,
  );
  const outlook = told.length > 0 ? `can't move to ${to} yet` : `can move to ${to}`;
  return [
    moved ? `Moved ${from} to ${to}.` : `${from} ${outlook}.`,
    ...section(moved ? 'Still to do' : 'In the way', told),
    ...section('Effects', effects),
  ];
}

function fateOf(object: Retirement['running'][number], { removesObjects }: Retirement): string[] {
  const { resource, stays, holdsData, confirmed } = object;
  if (!removesObjects || stays !== null)
    return ['stays', resource, removesObjects ? (stays ?? '') : ''];
  const yes = confirmed ? 'it holds data, and has its yes' : 'it holds data, and needs a yes';
  return ['goes', resource, holdsData ? yes : ''];
}

function userLines({ count, revisions }: Retirement['copies']): string[] {
  const more = count - revisions.length;
  return [...revisions.map(({ ref }) => ref), ...(more > 0 ? [`${more} not named here`] : [])];
}

export function retirementLines(retirement: Retirement): string[] {
  const { message, cluster, unknown, running, revisions } = retirement;
  const objects = table(running.map((object) => fateOf(object, retirement)));
  const none = unknown === null ? 'Nothing.' : `Unknown. ${unknown}`;
  return [
    ...section('Retirement', [message]),
    ...section('Revisions that go', [
      revisions.map(({ ref }) => ref.replace(/^.*@/, '')).join(' '),
    ]),
    ...((cluster ?? unknown) === null
      ? []
      : section(
          cluster ? `Running in ${cluster}` : 'Running',
          objects.length > 0 ? objects : [none],
        )),
    ...section('Copies', userLines(retirement.copies)),
    ...section(
      'Packages that bind to it, and keep their last values',
      userLines(retirement.boundBy),
    ),
    ...section('Packages whose rollouts will wait for it', userLines(retirement.neededBy)),
  ];
}

/** It adds how to give the yes that a proposed retirement still lacks. */
export function proposedRetirementLines(ref: string, retirement: Retirement): string[] {
  const { removesObjects, running } = retirement;
  const lacksYes = removesObjects && running.some((it) => it.holdsData && !it.confirmed);
  const way = `To say yes, as an approver: stemma revision confirm-deletions ${ref}`;
  return [...retirementLines(retirement), ...(lacksYes ? ['', way] : [])];
}

export function retirementPreviewLines(preview: Output<'previewRetirement'>): string[] {
  return [
    ...retirementLines(preview.retirement).slice(1),
    ...section('In the way', preview.obstacles),
  ];
}
