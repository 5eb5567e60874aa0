import type { Binding } from '#contract/bindings.js';
import { listLines, recordLines, section } from './values.js';

export function bindingLines({ sources, ...binding }: Binding): string[] {
  return [
    ...recordLines(binding),
    ...section('Sources', sources.length > 0 ? listLines(sources) : []),
  ];
}

export function bindingTable(bindings: readonly Binding[]): string[] {
  return listLines(bindings, ['package', 'name', 'ready', 'reason', 'message']);
}
