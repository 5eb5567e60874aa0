/**
 * A fleet's merges report nearly the same. So what a report says at length about one resource is
 * stored like a file's content, once for all of them, and without the resource's name.
 */
import type { MergeReport, Place } from '#core/merge/outcome.js';
import { known } from '#platform/attempts.js';
import { sha256, type Contents } from '#platform/contents/manifest.js';

/** Shorter entries take less room in their own row, where they are compressed, than a section's name. */
const SHORTEST_SECTION = 1024;

const LISTS = ['fromUpstream', 'fromFunctions', 'masked', 'notes'] as const;

export interface ReportSection extends Omit<Place, 'path'> {
  readonly list: keyof MergeReport;
  /** Its entries go before this index of the entries that stayed in the row. */
  readonly at: number;
  readonly hash: string;
}

export interface SplitReport {
  readonly report: MergeReport;
  /** They are in the order of their entries. */
  readonly sections: readonly ReportSection[];
}

/** Each run holds the neighbouring entries of one resource, or of a file that has none. */
function runsOf(entries: readonly Place[]): [Place, ...Place[]][] {
  const runs: [Place, ...Place[]][] = [];
  for (const entry of entries) {
    const run = runs.at(-1);
    if (run?.[0].file === entry.file && run[0].resource === entry.resource) run.push(entry);
    else runs.push([entry]);
  }
  return runs;
}

/** It splits one batch's reports. Entries that they share as objects are serialised once. */
export class ReportSplitter {
  readonly contents = new Map<string, Uint8Array>();
  private readonly seen = new Map<Place, { run: readonly Place[]; hash: string | undefined }>();

  split(whole: MergeReport): SplitReport {
    const sections: ReportSection[] = [];
    const lists = LISTS.map((list) => {
      const kept: Place[] = [];
      for (const run of runsOf(whole[list])) {
        const [{ file, resource }, hash] = [run[0], this.hashOf(run)];
        if (hash) sections.push({ list, at: kept.length, file, resource, hash });
        else kept.push(...run);
      }
      return [list, kept];
    });
    return { report: Object.fromEntries(lists) as MergeReport, sections };
  }

  /** It gives nothing for a run that stays in its row. */
  private hashOf(run: readonly [Place, ...Place[]]): string | undefined {
    const seen = this.seen.get(run[0]);
    if (seen?.run.length === run.length && seen.run.every((entry, at) => entry === run[at]))
      return seen.hash;
    const text = JSON.stringify(run.map(({ file, resource, ...rest }) => rest));
    const hash = text.length < SHORTEST_SECTION ? undefined : sha256(text);
    if (hash && !this.contents.has(hash)) this.contents.set(hash, new TextEncoder().encode(text));
    this.seen.set(run[0], { run, hash });
    return hash;
  }
}

export function joinReport({ report, sections }: SplitReport, contents: Contents): MergeReport {
  const lists = LISTS.map((list) => {
    const pieces: (readonly Place[])[] = [];
    let from = 0;
    for (const { at, file, resource, hash } of sections.filter(
      (section) => section.list === list,
    )) {
      const entries = JSON.parse(new TextDecoder().decode(known(contents, hash))) as object[];
      const place = resource === undefined ? { file } : { file, resource };
      pieces.push(
        report[list].slice(from, at),
        entries.map((entry) => ({ ...place, ...entry })),
      );
      from = at;
    }
    return [list, [...pieces, report[list].slice(from)].flat()];
  });
  return Object.fromEntries(lists) as MergeReport;
}
