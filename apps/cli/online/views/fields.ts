import type { Blame, FieldControls, FieldOrigin } from '#contract/blame.js';
import { indent, table } from '../../output.js';
import { brief } from './values.js';

interface Field {
  readonly path: string;
  readonly line?: number;
  readonly value?: unknown;
}

function resourceLines<F extends Field>(
  items: readonly { file: string; resource: string; fields: readonly F[] }[],
  cells: (field: F) => string[],
): string[] {
  if (items.length === 0) return ['Nothing found.'];
  return items.flatMap(({ file, resource, fields }, index) => [
    ...(index > 0 ? [''] : []),
    `${file}  ${resource}`,
    ...indent(
      table(fields.map((it) => [String(it.line ?? ''), it.path, brief(it.value), ...cells(it)])),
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
  return `${by ?? 'an edit'}${where}${at ? ` on ${at.slice(0, 10)}` : ''}`;
}

export function blameLines({ items }: Pick<Blame, 'items'>): string[] {
  return resourceLines(items, ({ origin, source }) => [
    describeOrigin(origin) + (source ? `, from ${describeOrigin(source)}` : ''),
  ]);
}

export function controlLines({ items }: Pick<FieldControls, 'items'>): string[] {
  return resourceLines(items, (field) => [
    [field.control, field.function, field.overridden && 'overridden'].filter(Boolean).join(', '),
    [field.change && `change ${field.change}`, field.reason && `(${field.reason})`]
      .filter(Boolean)
      .join(' '),
  ]);
}
