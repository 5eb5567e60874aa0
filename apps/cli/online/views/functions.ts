import type { AvailableFunction } from '#contract/functions.js';
import { describeFinding, type Finding } from '#core/findings.js';
import type { FileDiff } from '#core/revision/tasks.js';
import { table } from '../../output.js';
import { patchLines } from './changes.js';

export function functionTable(functions: readonly AvailableFunction[]): string[] {
  return table([
    ['NAME', 'RUNTIME', 'SUMMARY'],
    ...functions.map(({ name, field, runtime, summary }) => [
      name,
      field === 'exec' ? `${runtime} (exec)` : runtime,
      summary ?? '',
    ]),
  ]);
}

export function resultLines(results: readonly Finding[]): string[] {
  return results.flatMap((result) => `${result.severity}: ${describeFinding(result)}`.split('\n'));
}

export function previewLines(
  files: readonly Omit<FileDiff, 'resources'>[],
  results: readonly Finding[],
): string[] {
  return [
    ...files.flatMap(patchLines),
    ...resultLines(results),
    files.length > 0 ? 'This is a preview: nothing was written.' : 'Nothing would change.',
  ];
}
