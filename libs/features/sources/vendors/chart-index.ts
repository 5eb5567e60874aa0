/** A chart repository's `index.yaml` lists every version of every chart. */
import { parse } from 'yaml';
import { z } from 'zod';
import { SourceFault } from './vendor.js';

const Entry = z.object({
  version: z.string(),
  urls: z.array(z.string()).min(1),
  digest: z.string().optional(),
  created: z.string().optional(),
  removed: z.unknown().optional(),
});
export type IndexEntry = z.infer<typeof Entry>;

const Index = z.object({
  entries: z.record(z.string(), z.unknown()).catch({}),
  apiVersion: z.string(),
});

/** Parsing holds up the worker's event loop, at about 4 MB a second. */
const MOST_PARSED = 8 * 2 ** 20;
const NEEDED_KEY = /^ {2}[- ] (version|urls|digest|created|removed):/;

/** An index as Helm writes it can be cut down to one chart's few fields by its indents alone. */
function narrowed(text: string, chart: string): string {
  if (!/^entries:\r?\n {2}\S+:\r?\n {2}- /m.test(text)) return text;
  const kept = ['apiVersion: v1', 'entries:'];
  let [isChart, isNeeded] = [false, false];
  for (const line of text.split(/\r?\n/)) {
    if (/^( {2})?[^ #-]/.test(line)) {
      isChart = line.replace(/["']/g, '') === `  ${chart}:`;
      if (isChart) kept.push(line);
    } else if (isChart) {
      if (/^ {2}[- ] [^ -]/.test(line)) isNeeded = NEEDED_KEY.test(line);
      if (isNeeded) kept.push(line);
      else if (line.startsWith('  - ')) kept.push('  -');
    }
  }
  return kept.join('\n');
}

function parsed(text: string): unknown {
  try {
    // With this schema, the version 1.10 stays as it is spelt.
    return text.startsWith('{')
      ? JSON.parse(text)
      : parse(text, { schema: 'failsafe', uniqueKeys: false, logLevel: 'error' });
  } catch {
    return undefined;
  }
}

/** Like Helm, it passes over an entry that it can't read. */
export function entriesIn(index: string, chart: string, host: string): IndexEntry[] {
  const text = narrowed(index.trimStart(), chart);
  if (!text.startsWith('{') && text.length > MOST_PARSED)
    throw new SourceFault(
      'TOO_LARGE',
      `The index of ${host} has more than 8 MiB to read for ${chart}.`,
    );
  const { data } = Index.safeParse(parsed(text));
  if (!data)
    throw new SourceFault(
      'BAD_ANSWER',
      `${host} gave something else than a chart repository's index.`,
    );
  const listed = data.entries[chart];
  if (!Array.isArray(listed))
    throw new SourceFault('NOT_FOUND', `The index of ${host} has no chart ${chart}.`);
  return listed
    .flatMap((each) => Entry.safeParse(each).data ?? [])
    .filter(({ removed }) => removed !== true && removed !== 'true');
}
