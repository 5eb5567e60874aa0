import { ownLocal, type BulkGroup, type GroupResult } from '#contract/bulk-groups.js';
import type { BulkTarget, BulkUpdate } from '#contract/bulk-updates.js';
import { OWN_VALUE } from '#contract/phrases.js';
import { describeFinding } from '#core/findings.js';
import { isExactNumber, printJson } from '#json/numbers.js';
import { indent, table } from '../../output.js';
import { sideLegend, signed } from './changes.js';
import { cell, listLines, section } from './values.js';

type Difference = BulkGroup['differences'][number];

/** Their values are a text, or its lines. */
const TEXT_KINDS: readonly Difference['kind'][] = ['file', 'lines', 'comments', 'order'];

export function shortKey(key: string): string {
  return key.slice(0, 8);
}

export function tally(counts: Readonly<Record<string, number>>): string {
  const present = Object.entries(counts).filter(([, count]) => count > 0);
  return present.map(([name, count]) => `${count} ${name}`).join(', ');
}

function outcomeTally({ counts: { total, ...counts } }: BulkUpdate): string {
  return tally(counts);
}

/** The outcomes already count the packages that got no revision. */
function revisionTally({ revisions }: BulkUpdate): string {
  return tally({ ...revisions, unchanged: 0, failed: 0 });
}

/** The tally leaves out what is pending, since the bar beside it shows that. */
export function finishedTally({ counts: { total, pending, ...counts } }: BulkUpdate): string {
  return tally(counts);
}

function waveRow({
  number,
  name,
  size,
  started,
  revisions,
  manual,
  openedBy,
  checks,
  soak,
}: BulkUpdate['waves'][number]): string[] {
  const byHand = manual ? [openedBy ? `opened by ${openedBy}` : 'by hand'] : [];
  const health = soak ? [`healthy for ${soak.seconds}s ${soak.passed ? 'Passed' : 'Pending'}`] : [];
  const gate = [...byHand, ...health, ...checks.map((check) => `${check.name} ${check.status}`)];
  const standing = tally(revisions ?? {}) || (started ? 'started' : 'not started');
  return [`${number}`, name ?? '', `${size}`, standing, gate.join(', ')];
}

export function updateLines(update: BulkUpdate): string[] {
  const { id, title, state, until, counts, message } = update;
  const [leftOut, revisions] = [tally(update.leftOut), revisionTally(update)];
  return [
    `${title} (until ${until})`,
    `${id} is ${state}.${counts.total > 0 ? ` Of ${counts.total}: ${outcomeTally(update)}.` : ''}`,
    ...(leftOut ? [`Left out: ${leftOut}.`] : []),
    ...(message ? [message] : []),
    ...(revisions ? [`Its revisions: ${revisions}.`] : []),
    ...section('Waves', table(update.waves.map(waveRow))),
  ];
}

export function updateTable(updates: readonly BulkUpdate[]): string[] {
  const rows = updates.map((update) => ({
    ...update,
    packages: outcomeTally(update),
    revisions: revisionTally(update),
  }));
  return listLines(rows, ['id', 'state', 'until', 'packages', 'revisions', 'createdBy', 'title']);
}

export function targetTable(targets: readonly BulkTarget[]): string[] {
  const rows = targets.map(({ group, reason, ...target }) => {
    return { ...target, group: group && shortKey(group), reason: reason?.message };
  });
  return listLines(rows, ['package', 'wave', 'outcome', 'lifecycle', 'group', 'values', 'reason']);
}

/** These lines are no table, which would cut the reasons short at a terminal. */
export function reasonLines(targets: readonly Pick<BulkTarget, 'package' | 'reason'>[]): string[] {
  return targets.flatMap(({ package: ref, reason }) => [
    ref,
    ...indent(reason?.message.split('\n') ?? []),
  ]);
}

/** A value is shown in full, since a reviewer reads nothing else before approving many packages. */
function valueLines(value: unknown): string[] {
  if (typeof value !== 'object' || value === null || isExactNumber(value))
    return [printJson(value)];
  const members: [string, unknown][] = Object.entries(value);
  if (members.length === 0) return [JSON.stringify(value)];
  return members.flatMap(([key, member]) => {
    const [first = '', ...rest] = valueLines(member);
    if (Array.isArray(value)) return [`- ${first}`, ...indent(rest)];
    const name = /^[\w./-]+$/.test(key) ? key : JSON.stringify(key);
    const isNested =
      typeof member === 'object' &&
      member &&
      !isExactNumber(member) &&
      Object.keys(member).length > 0;
    return isNested ? [`${name}:`, ...indent([first, ...rest])] : [`${name}: ${first}`];
  });
}

function linesOf({ kind }: Difference, value: unknown): string[] {
  if (value === undefined) return [];
  if (!TEXT_KINDS.includes(kind)) return valueLines(value);
  return ([value].flat() as string[]).flatMap((text) => text.split('\n'));
}

export function differenceLines(differences: readonly Difference[]): string[] {
  return differences.flatMap((difference, index) => {
    const { kind, file, resource = file ?? '', path, removed, added } = difference;
    const earlier = differences[index - 1];
    const heading = (earlier?.resource ?? earlier?.file) === resource ? [] : [resource];
    const place = kind === 'field' ? path : [path, `(${kind})`].filter(Boolean).join(' ');
    const lines = [
      ...linesOf(difference, removed).map((line) => signed(`- ${line}`)),
      ...linesOf(difference, added).map((line) => signed(`+ ${line}`)),
    ];
    return [...heading, ...indent([place ?? '', ...indent(lines)])];
  });
}

export function conflictLines(conflict: BulkGroup['conflicts'][number]): string[] {
  const { id, file, resource = file, path, reason, took, resolution } = conflict;
  const state = resolution ? `settled (${resolution})` : `open, the drafts hold ${took}`;
  const sides = (['base', 'upstream', 'local'] as const).map((side) => {
    if (side === 'local' && ownLocal(conflict)) return `local: ${OWN_VALUE}`;
    return `${side}: ${conflict[side] === undefined ? '(absent)' : printJson(conflict[side])}`;
  });
  return [
    [resource, path, reason].filter(Boolean).join(': '),
    ...indent([...sides, ...sideLegend(conflict), `${state}; id ${id}`]),
  ];
}

/** `change` stands in place of the group's own differences and conflicts. */
export function groupLines(group: BulkGroup, change?: readonly string[]): string[] {
  const { key, version, size, counts, examples } = group;
  const more = size > examples.length ? [`and ${size - examples.length} more`] : [];
  // A table would cut the values short at a terminal.
  const members = examples.some(({ values }) => Object.keys(values).length > 2)
    ? examples.flatMap(({ package: ref, values }) => [
        ref,
        ...indent(Object.entries(values).map(([name, value]) => `${name}=${value}`)),
      ])
    : table(examples.map((member) => [member.package, cell(member.values)]));
  return [
    `Group ${key}, version ${version}: ${size} (${tally(counts) || 'no revisions'})`,
    ...(change ?? [
      ...section('Change', differenceLines(group.differences)),
      ...section('Conflicts', group.conflicts.flatMap(conflictLines)),
    ]),
    ...section('Findings', group.findings.map(describeFinding)),
    ...section('Members, and what their placeholders stand for', [...members, ...more]),
  ];
}

export function groupTable(groups: readonly BulkGroup[]): string[] {
  return listLines(
    groups.map(({ key, version, size, counts, edits, conflicts }) => ({
      key,
      version,
      size,
      members: tally(counts),
      changes: edits,
      openConflicts: conflicts.filter(({ resolution }) => !resolution).length,
    })),
  );
}

export function groupResultLines(result: GroupResult): string[] {
  const { accepted, published, held, refused, refusals } = result;
  return [
    `${tally({ accepted, published, 'held by a freeze': held, refused })}.`,
    ...section('Refused', reasonLines(refusals)),
  ];
}
