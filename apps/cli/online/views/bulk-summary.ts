/** A whole update's differences, each once, and how a group departs from the largest. */
import { ownLocal, type BulkSummaryLine } from '#contract/bulk-groups.js';
import { departure } from '#contract/phrases.js';
import { indent } from '../../output.js';
import { conflictLines } from './bulk.js';
import { briefSummary, wholeSummary } from './summary.js';
import { brief, section } from './values.js';

function noteOf(line: BulkSummaryLine, total: number): string {
  const { packages, lacking, varies, examples } = line;
  if (lacking !== undefined) return departure(line);
  if (varies) return `${packages} packages, whose secret values differ`;
  if (packages === total) return '';
  return packages === 1 && examples[0] ? examples[0].package : `${packages} packages`;
}

function contestedLines(line: BulkSummaryLine, total: number): string[] {
  const { conflict, examples, lacking } = line;
  if (!conflict) return [];
  const note = noteOf(line, total) || `${total} of ${total}`;
  const [place = '', ...sides] = conflictLines(conflict);
  // Two groups may differ only in how they settled it.
  const settled = conflict.resolution ? `; settled (${conflict.resolution})` : '';
  if (lacking !== undefined) return [`${place}${settled} [${note}]`];
  const own = examples.map(
    ({ package: ref, local = '' }) => `${ref} has ${local.length > 80 ? brief(local) : local}`,
  );
  return [`${place} [${note}]`, ...sides, ...(ownLocal(conflict) ? indent(own) : [])];
}

/** A line says which packages have it, unless all `total` do. */
export function overviewLines(
  lines: readonly BulkSummaryLine[],
  total: number,
  isWhole = false,
): string[] {
  const changes = lines.flatMap((it) => (it.conflict ? [] : { ...it, note: noteOf(it, total) }));
  return [
    ...section(
      'Conflicts',
      lines.flatMap((line) => contestedLines(line, total)),
    ),
    ...(isWhole && changes.length > 0 ? ['', ...wholeSummary(changes)] : briefSummary(changes)),
  ];
}
