import type { Blame, FieldControls, FieldOrigin } from '#contract/blame.js';
import { indent, table } from '../../output.js';
import { brief } from './values.js';

interface Field {
  readonly path: string;
  readonly line?: number;
  readonly value?: unknown;
}

function resourceLines<R extends { file: string; resource: string; fields: readonly Field[] }>(
  items: readonly R[],
  cells: (field: R['fields'][number]) => string[],
  moreRows: (item: R) => string[][] = () => [],
): string[] {
  if (items.length === 0) return ['Nothing found.'];
  return items.flatMap((item, index) => [
    ...(index > 0 ? [''] : []),
    `${item.file}  ${item.resource}`,
    ...indent(
      table([
        ...item.fields.map((it) => [String(it.line ?? ''), it.path, brief(it.value), ...cells(it)]),
        ...moreRows(item),
      ]),
    ),
  ]);
}

function describeOrigin({ kind, revision, control, by, at, ...origin }: FieldOrigin): string {
  const where = revision ? ` in ${revision.ref}` : '';
  if (kind === 'upstream') return revision ? `upstream ${revision.ref}` : 'upstream';
  if (kind === 'function') return `${origin.function}${control ? ` (${control})` : ''}${where}`;
  if (kind === 'binding') {
    const version = origin.version ? ` (${origin.version})` : '';
    return `binding ${origin.binding}${origin.from ? `: ${origin.from}${version}` : ''}`;
  }
  const { carriedFrom } = origin;
  const carried =
    carriedFrom === undefined ? '' : `, carried from ${carriedFrom?.ref ?? 'another package'}`;
  return `${by ?? 'an edit'}${where}${at ? ` on ${at.slice(0, 10)}` : ''}${carried}`;
}

export function blameLines({ items }: Pick<Blame, 'items'>): string[] {
  return resourceLines(
    items,
    ({ origin, source }) => [
      describeOrigin(origin) + (source ? `, from ${describeOrigin(source)}` : ''),
    ],
    ({ rearranged }) =>
      rearranged.map(({ path, origin }) => [
        '',
        path,
        '(removed or reordered in it)',
        describeOrigin(origin),
      ]),
  );
}

export function controlLines({ items }: Pick<FieldControls, 'items'>): string[] {
  return resourceLines(items, (field) => [
    [field.control, field.function, field.overridden && 'overridden'].filter(Boolean).join(', '),
    [field.change && `change ${field.change}`, field.reason && `(${field.reason})`]
      .filter(Boolean)
      .join(' '),
  ]);
}
