import type { Output } from '#contract/operations.js';
import type { Hotfix, StageDifference, Track, TrackStage } from '#contract/tracks.js';
import { printJson } from '#json/numbers.js';
import { indent } from '../../output.js';
import { tally } from './bulk.js';
import { listLines, section } from './values.js';

type Progress = Pick<Output<'listTrackHotfixes'>, 'pending' | 'faults'>;

const shown = (value: unknown): string => (value === undefined ? '(absent)' : printJson(value));

function named({ count, packages }: Pick<Hotfix, 'count' | 'packages'>): string {
  const more = count > packages.length ? ` and ${count - packages.length} more` : '';
  return packages.join(', ') + more;
}

function nextSteps(track: string, { name, actions, gate, automatic, hold }: TrackStage): string[] {
  const at = `${track} ${name}`;
  const checks = gate?.checks.filter(({ status }) => status !== 'Passed') ?? [];
  const commands = {
    promote: automatic && !hold ? [] : [`promote ${at}`],
    openGate: [`open ${at} ${gate?.revision}`],
    postCheck: checks.map((it) => `check ${at} ${gate?.revision} ${it.name} --status Passed`),
    release: [`release ${at}`],
  };
  return actions.flatMap((action) => commands[action].map((words) => `stemma track ${words}`));
}

export function trackLines({ name, source, stages }: Track): string[] {
  const rows = stages.map(({ name: stage, holds, passed, packages, counts, automatic, hold }) => {
    const notes = [...(automatic ? ['automatic'] : []), ...(hold ? ['held'] : [])].join(', ');
    return { stage, holds, passed, packages: tally(counts) || packages, notes };
  });
  return [
    `The track ${name} promotes ${source}.`,
    '',
    ...listLines(rows, ['stage', 'holds', 'passed', 'packages', 'notes']),
    ...section(
      'What waits',
      stages.flatMap((stage) => stage.waits.map((wait) => `${stage.name}: ${wait}`)),
    ),
    ...section(
      'Next',
      stages.flatMap((stage) => nextSteps(name, stage)),
    ),
  ];
}

function progressLines({ pending, faults }: Progress): string[] {
  return [
    ...(pending > 0 ? [`${pending} are not compared yet. Ask again.`] : []),
    ...faults.map((fault) => `Not compared: ${fault}`),
  ];
}

function stageValueLines({ stage, distinct, values }: StageDifference['stages'][number]): string[] {
  return [
    ...values.map((each) => `${stage}: ${shown(each.value)} in ${named(each)}`),
    ...(distinct > values.length ? [`${stage}: ${distinct - values.length} other values`] : []),
  ];
}

export function stageDifferenceLines(page: Progress & { items: StageDifference[] }): string[] {
  const lines = page.items.flatMap(({ kind, place, path, source, stages }) => [
    [place, path, kind !== 'field' && `(${kind})`].filter(Boolean).join(' '),
    ...indent([`source: ${shown(source)}`, ...stages.flatMap(stageValueLines)]),
  ]);
  return [...lines, ...progressLines(page)];
}

export function hotfixLines(page: Progress & { items: Hotfix[]; source: string }): string[] {
  const lines = page.items.flatMap((hotfix) => {
    const { revision, title, count, edits, changes } = hotfix;
    return [
      [revision.ref, title].filter(Boolean).join(': '),
      ...indent([
        ...changes.map(({ place, path, before, after, conflict }) => {
          const clash = conflict ? ' (conflicts with the source)' : '';
          return `${[place, path].filter(Boolean).join(' ')}: ${shown(before)} → ${shown(after)}${clash}`;
        }),
        ...(edits > changes.length ? [`and ${edits - changes.length} more changes`] : []),
        ...(count > 1 ? [`The same in ${named(hotfix)}.`] : []),
        `Carry it back: stemma carry ${revision.ref} ${page.source}`,
      ]),
    ];
  });
  const advice = "An override marks a value as the site's own, which is then no hotfix.";
  return [...lines, ...(lines.length > 0 ? [advice] : []), ...progressLines(page)];
}
