/** A merge's report. What needs a decision comes first, and a long one is a summary. */
import type { MergeReport } from '#contract/merges.js';
import type { SummaryLine } from '#contract/summaries.js';
import type { Change, Place } from '#core/merge/outcome.js';
import { summaryLines } from '#core/summary/lines.js';
import { resourceOf, summarize } from '#core/summary/summary.js';
import { indent } from '../../output.js';
import { at, capped, changeLines, conflictLines, describeChange, grouped } from './changes.js';
import { briefSummary, flatSummary, SCREEN_LINES } from './summary.js';
import { section } from './values.js';

const KEPT = 'Kept (upstream -> here)';
const UPSTREAM = 'upstream';
const MOST_REMARK_LINES = 20;

/** A change that many resources share, such as a namespace, is told once. */
function foldedChangeLines(changes: readonly Change[]): string[] {
  const given = new Set(changes);
  const shared = summarize(changes).filter(
    (fold) => fold.isAlike && fold.changes.length > 2 && fold.changes.every((it) => given.has(it)),
  );
  const folded = new Set(shared.flatMap((fold) => fold.changes));
  return [
    ...changeLines(changes.filter((change) => !folded.has(change))),
    ...shared.flatMap(({ path, changes }) => {
      const resources = new Set(changes.map(resourceOf)).size;
      return [
        resources === changes.length ? `${resources} resources` : `${changes.length} places`,
        ...indent([describeChange({ ...changes[0], path })]),
      ];
    }),
  ];
}

const remarkLines = (remarks: readonly (Place & { message: string })[]): string[] =>
  grouped(remarks, (remark) => [at(remark, remark.message)]);

function decisionLines(report: MergeReport, most: number, giver: string): string[] {
  const { conflicts, fromUpstream, masked } = report;
  const leaving = fromUpstream.filter(({ undoesEdit }) => undoesEdit);
  return [
    ...section('In conflict', conflictLines(conflicts)),
    ...section("Undid the former upstream's own edits", changeLines(leaving)),
    ...(conflicts.length + leaving.length === 0 ? ['', 'No conflicts.'] : []),
    ...section(
      giver === UPSTREAM ? 'Upstream changes that did not last' : 'Changes that did not last',
      capped(remarkLines(masked), most),
    ),
  ];
}

export function wholeReport(
  report: MergeReport,
  kept: readonly Change[] = [],
  giver = UPSTREAM,
): string[] {
  const taken = report.fromUpstream.filter(({ undoesEdit }) => !undoesEdit) as Change[];
  const byFunctions = grouped(report.fromFunctions, (item) => [
    `${describeChange(item)} (${item.function})`,
  ]);
  return [
    ...decisionLines(report, Infinity, giver),
    ...section(KEPT, foldedChangeLines(kept)),
    ...section(`Took from ${giver}`, foldedChangeLines(taken)),
    ...section('Changed by functions', byFunctions),
    ...section('Notes', remarkLines(report.notes)),
  ];
}

/** Conflicts are told whole in either form, so their lines don't count. */
export function isShort(report: MergeReport, kept?: readonly Change[]): boolean {
  return wholeReport({ ...report, conflicts: [] }, kept).length <= SCREEN_LINES;
}

interface Extras {
  readonly kept?: readonly Change[];
  /** Without one, the summary is made from the report. */
  readonly summary?: readonly SummaryLine[];
  /** This sentence says how to see what a summary leaves out. */
  readonly rest: string;
  /** The changes came from there, if not from upstream. */
  readonly giver?: string;
}

export function reportLines(
  report: MergeReport,
  { kept = [], summary, rest, giver = UPSTREAM }: Extras,
): string[] {
  if (isShort(report, kept)) return wholeReport(report, kept, giver);
  const changes = [...report.fromUpstream, ...report.fromFunctions] as Change[];
  return [
    ...decisionLines(report, MOST_REMARK_LINES, giver),
    ...briefSummary((summary ?? summaryLines(changes)).filter(({ conflict }) => !conflict)),
    ...section(KEPT, flatSummary(summaryLines(kept))),
    ...section('Notes', capped(remarkLines(report.notes), MOST_REMARK_LINES)),
    '',
    `This is a summary of ${changes.length} changes. ${rest}`,
  ];
}
