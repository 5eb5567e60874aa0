import type { Client } from '#client/client.js';
import type { MergeReport } from '#contract/merges.js';
import type { Revision } from '#contract/revisions.js';
import type { Change, Place } from '#core/merge/outcome.js';
import { KPTFILE } from '#core/package/files.js';
import { servedChanges } from './views/changes.js';
import { isShort, reportLines } from './views/report.js';

interface RebaseSummary {
  readonly revision: Revision;
  /** Where the draft still differs from its new upstream, apart from conflicts. */
  readonly kept: readonly Change[];
  readonly report: MergeReport;
}

const keyOf = ({ file, resource, path }: Place): string => JSON.stringify([file, resource, path]);

/** Every clone has its own name, and a pointer to its upstream. */
function isBookkeeping({ file, path = '' }: Change): boolean {
  return file === KPTFILE && /^(upstream|metadata\.name$)/.test(path);
}

export async function summarizeRebase(client: Client, revision: Revision): Promise<RebaseSummary> {
  const { id, upstream } = revision;
  const [report, diff] = await Promise.all([
    client.call('getMergeReport', { id }),
    client.call('diffRevision', { id, against: upstream?.id }),
  ]);
  const toldElsewhere = new Set([...report.conflicts, ...report.fromFunctions].map(keyOf));
  const files = diff.files.filter(({ marksOnly }) => !marksOnly);
  const kept = servedChanges(files).filter(
    (change) => !isBookkeeping(change) && !toldElsewhere.has(keyOf(change)),
  );
  return { revision, kept, report };
}

export async function reportedLines(
  client: Client,
  { revision: { id, ref }, kept, report }: RebaseSummary,
  giver?: string,
): Promise<string[]> {
  // The server's summary also looks into the new resources, which a report only names.
  const summary = isShort(report, kept)
    ? undefined
    : await client.all('summarizeChanges', { id, merge: true, limit: 1000 });
  const rest = `\`stemma revision summary ${ref} --merge --all\` has every line, and \`stemma diff ${ref} --full\` every change.`;
  return [...reportLines(report, { kept, summary, rest, giver }), ''];
}

export async function rebaseLines(client: Client, summary: RebaseSummary): Promise<string[]> {
  const { ref, upstream } = summary.revision;
  return [`Rebased onto ${upstream?.ref}, as ${ref}.`, ...(await reportedLines(client, summary))];
}
