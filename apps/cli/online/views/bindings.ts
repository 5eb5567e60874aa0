import type { Binding } from '#contract/bindings.js';
import { brief, listLines, recordLines, section } from './values.js';

function valuesOf({ sources }: Binding): string[] {
  return sources.flatMap(({ name, values = [] }) =>
    values.map(({ path, value }) => `${name} ${path}: ${brief(value)}`),
  );
}

export function bindingLines(binding: Binding): string[] {
  const { sources, ...own } = binding;
  const columns = ['name', 'from', 'version', 'publishedVersion'];
  return [
    ...recordLines(own),
    ...section('Sources', sources.length > 0 ? listLines(sources, columns) : []),
    ...section('Values', valuesOf(binding)),
  ];
}

export function bindingTable(bindings: readonly Binding[]): string[] {
  const rows = bindings.map((binding) => ({ ...binding, values: valuesOf(binding) }));
  const more = rows.some(({ values }) => values.length > 0) ? ['values'] : [];
  return listLines(rows, ['package', 'name', 'ready', 'reason', 'message', ...more]);
}
