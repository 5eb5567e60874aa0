import type { Output } from '#client/client.js';
import type { Conflict } from '#contract/conflicts.js';
import type { MergeReport } from '#contract/merges.js';
import type { Change, Place } from '#core/merge/outcome.js';
import { coloured, type Colour } from '../../colour.js';
import { indent } from '../../output.js';
import { brief, section } from './values.js';

export type Diff = Output<'diffRevision'>;

export interface PlacedChange extends Place, Pick<Change, 'change'> {
  readonly before?: unknown;
  readonly after?: unknown;
}

const SIGN_COLOURS: Partial<Record<string, Colour>> = {
  '+': 'green',
  '-': 'red',
  '~': 'yellow',
  '!': 'red',
  '@': 'cyan',
};

/** A line of a diff, in the colour of the sign that it starts with. */
export function signed(line: string): string {
  return coloured(SIGN_COLOURS[line.charAt(0)], line);
}

function headingOf({ file, resource }: Place): string {
  return resource === undefined ? file : `${resource} (${file})`;
}

/** Each item's lines, under its resource or file. */
function grouped<Item extends Place>(
  items: readonly Item[],
  describe: (item: Item) => string[],
): string[] {
  const groups = new Map<string, string[]>();
  for (const item of items) {
    const lines = groups.get(headingOf(item)) ?? [];
    lines.push(...describe(item));
    groups.set(headingOf(item), lines);
  }
  return [...groups].flatMap(([heading, lines]) => [heading, ...indent(lines)]);
}

function at({ path }: Place, text: string): string {
  return path === undefined ? text : `${path}: ${text}`;
}

/** Of two texts of several lines, shows what follows the lines that both begin with. */
function transition(before: unknown, after: unknown): string {
  if (typeof before !== 'string' || typeof after !== 'string')
    return `${brief(before)} -> ${brief(after)}`;
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  const start = before.slice(0, same).lastIndexOf('\n') + 1;
  return [before, after]
    .map((text) => (start > 0 ? '…' : '') + brief(text.slice(start)))
    .join(' -> ');
}

export function describeChange(item: PlacedChange): string {
  const { change, path, before, after } = item;
  const sign = { added: '+', changed: '~', removed: '-' }[change];
  if (path === undefined) return signed(`${sign} ${change}`);
  const value =
    change === 'changed' ? transition(before, after) : brief(change === 'added' ? after : before);
  return signed(`${sign} ${at(item, value)}`);
}

export function changeLines(changes: readonly PlacedChange[]): string[] {
  return grouped(changes, (change) => [describeChange(change)]);
}

/** As `changeLines`, but a change that many resources share, such as a namespace, is told once. */
export function foldedChangeLines(changes: readonly PlacedChange[]): string[] {
  const keyOf = ({ path, before, after }: PlacedChange): string =>
    JSON.stringify({ path, before, after });
  const alike = new Map<string, { change: PlacedChange; count: number }>();
  for (const change of changes.filter(({ path }) => path !== undefined)) {
    alike.set(keyOf(change), { change, count: (alike.get(keyOf(change))?.count ?? 0) + 1 });
  }
  const shared = new Map([...alike].filter(([, { count }]) => count > 2));
  return [
    ...changeLines(changes.filter((change) => !shared.has(keyOf(change)))),
    ...[...shared.values()].flatMap(({ change, count }) => [
      `${count} resources`,
      ...indent([describeChange(change)]),
    ]),
  ];
}

/** A diff as one list, of the finest changes that it knows. */
export function changesOf({ files }: Pick<Diff, 'files'>): PlacedChange[] {
  return files.flatMap(({ file, change, resources }): PlacedChange[] => {
    if (resources.length === 0) return [{ file, change }];
    return resources.flatMap(({ resource, change, fields }): PlacedChange[] =>
      change === 'changed' && fields.length > 0
        ? fields.map((field) => ({ file, resource, ...field }))
        : [{ file, resource, change }],
    );
  });
}

export function conflictLines(conflicts: readonly Conflict[]): string[] {
  return grouped(conflicts, (conflict) => {
    const { id, reason, base, upstream, local, took, resolution } = conflict;
    return [
      signed(`! ${at(conflict, reason)}`),
      `    base ${brief(base)}, upstream ${brief(upstream)}, local ${brief(local)}`,
      `    ${resolution ? `settled (${resolution})` : `open, the draft holds ${took}`}; id ${id}`,
    ];
  });
}

export function reportLines(report: MergeReport): string[] {
  const said = (item: Place & { message: string }): string[] => [at(item, item.message)];
  const byFunctions = grouped(report.fromFunctions, (item) => [
    `${describeChange(item)} (${item.function})`,
  ]);
  return [
    ...section('Took from upstream', changeLines(report.fromUpstream)),
    ...section('Changed by functions', byFunctions),
    ...section('Upstream changes that did not last', grouped(report.masked, said)),
    ...section('Notes', grouped(report.notes, said)),
    ...(report.conflicts.length > 0
      ? section('In conflict', conflictLines(report.conflicts))
      : ['', 'No conflicts.']),
  ];
}

export function patchLines({
  file,
  change,
  patch,
  executable,
}: Omit<Diff['files'][number], 'resources'>): string[] {
  const mode =
    executable === undefined ? [] : [`${file} is ${executable ? 'now' : 'no longer'} executable`];
  if (patch === undefined) return [...mode, `Binary file ${file} ${change}`];
  const lines = patch.replace(/\r?\n$/, '').split(/\r?\n/);
  return [
    ...mode,
    ...lines.map((line, index) => (index < 2 ? coloured('bold', line) : signed(line))),
  ];
}

/** As text unless asked otherwise: a reviewer must see comments, scripts and long values too. */
export function fileLines(files: Diff['files'], byField = false): string[] {
  return byField ? changeLines(changesOf({ files })) : files.flatMap(patchLines);
}

export function diffLines(diff: Diff, byField = false): string[] {
  const lines = fileLines(diff.files, byField);
  return [
    `${diff.from?.ref ?? '(nothing)'} -> ${diff.to.ref}`,
    `Digest ${diff.digest}`,
    '',
    ...(lines.length > 0 ? lines : ['No changes.']),
  ];
}
