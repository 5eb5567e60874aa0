import type { Client } from '#client/client.js';
import type { MergeReport } from '#contract/merges.js';
import type { Revision } from '#contract/revisions.js';
import type { Place } from '#core/merge/outcome.js';
import { KPTFILE } from '#core/package/files.js';
import { foldedChangeLines, changesOf, reportLines, type PlacedChange } from './views/changes.js';
import { isRecord, section } from './views/values.js';

export interface RebaseSummary {
  readonly revision: Revision;
  /** Where the draft still differs from its new upstream, apart from conflicts. */
  readonly kept: readonly PlacedChange[];
  readonly report: MergeReport;
}

const keyOf = ({ file, resource, path }: Place): string => JSON.stringify([file, resource, path]);

/** What every clone has: its own name, the pointer to its upstream, and the identity marks. */
function isBookkeeping({ file, path = '', before, after }: PlacedChange): boolean {
  if (file === KPTFILE && /^(upstream|metadata\.name$)/.test(path)) return true;
  const addedKeys = before === undefined && isRecord(after) ? Object.keys(after) : [];
  const names = addedKeys.length > 0 ? addedKeys : [path];
  return names.every((name) => name.includes('internal.kpt.dev/'));
}

export async function summarizeRebase(client: Client, revision: Revision): Promise<RebaseSummary> {
  const { id, upstream } = revision;
  const [report, diff] = await Promise.all([
    client.call('getMergeReport', { id }),
    client.call('diffRevision', { id, against: upstream?.id }),
  ]);
  const toldElsewhere = new Set([...report.conflicts, ...report.fromFunctions].map(keyOf));
  const kept = changesOf(diff).filter(
    (change) => !isBookkeeping(change) && !toldElsewhere.has(keyOf(change)),
  );
  return { revision, kept, report };
}

export function rebaseLines({ revision, kept, report }: RebaseSummary): string[] {
  return [
    `Rebased onto ${revision.upstream?.ref}, as ${revision.ref}.`,
    ...section('Kept (upstream -> here)', foldedChangeLines(kept)),
    ...reportLines(report),
    '',
  ];
}
