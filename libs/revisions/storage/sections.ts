/**
 * A fleet's merge reports and review groups say nearly the same. So what one says at length about a
 * resource is a section: it is stored like a file's content, once, and without the resource's name.
 */
import type { Place } from '#core/merge/outcome.js';
import type { Db } from '#kernel/db.js';
import { blobStore } from '#kernel/storage/blobs.js';
import { known } from '#platform/attempts.js';
import { sha256, type Contents } from '#platform/contents/manifest.js';

/** Shorter entries take less room in their own row, where they are compressed, than a section's name. */
const SHORTEST_SECTION = 1024;

type Entry = Partial<Pick<Place, 'file' | 'resource'>>;

/** Each member of such a value is a list of entries. */
type Lists<Value> = Readonly<Record<keyof Value, readonly Entry[]>>;

export interface Section extends Entry {
  readonly list: string;
  /** Its entries go before this index of the entries that stayed in the row. */
  readonly at: number;
  readonly hash: string;
}

export interface Split<Value> {
  /** It holds the entries that are in no section. */
  readonly rest: Value;
  /** They are in the order of their entries. */
  readonly sections: readonly Section[];
}

type Run = [Entry, ...Entry[]];

/** Each run holds the neighbouring entries of one resource, or of a file that has none. */
function runsOf(entries: readonly Entry[]): Run[] {
  const runs: Run[] = [];
  for (const entry of entries) {
    const run = runs.at(-1);
    if (run && run[0].file === entry.file && run[0].resource === entry.resource) run.push(entry);
    else runs.push([entry]);
  }
  return runs;
}

/** The names are blanked and not removed, so that the members keep their order. */
function unnamed(entry: Entry): Entry {
  return { ...entry, file: entry.file && '', resource: entry.resource && '' };
}

/** It splits one batch's values. Entries that they share as objects are serialised once. */
export class SectionSplitter {
  /** The caller stores these. */
  readonly contents = new Map<string, Uint8Array>();
  private readonly seen = new Map<Entry, { run: Run; hash: string | undefined }>();

  split<Value extends Lists<Value>>(whole: Value): Split<Value> {
    const sections: Section[] = [];
    const lists = Object.entries<readonly Entry[]>(whole).map(([list, entries]) => {
      const kept: Entry[] = [];
      for (const run of runsOf(entries)) {
        const [{ file, resource }, hash] = [run[0], this.hashOf(run)];
        if (hash) sections.push({ list, at: kept.length, file, resource, hash });
        else kept.push(...run);
      }
      return [list, kept];
    });
    return { rest: Object.fromEntries(lists) as Value, sections };
  }

  /** It gives nothing for a run that stays in its row. */
  private hashOf(run: Run): string | undefined {
    const seen = this.seen.get(run[0]);
    if (seen?.run.length === run.length && seen.run.every((entry, at) => entry === run[at]))
      return seen.hash;
    const text = JSON.stringify(run.map(unnamed));
    const hash = text.length < SHORTEST_SECTION ? undefined : sha256(text);
    if (hash && !this.contents.has(hash)) this.contents.set(hash, new TextEncoder().encode(text));
    this.seen.set(run[0], { run, hash });
    return hash;
  }
}

/** It parses each section once, however many values have it. */
export class SectionJoiner {
  private readonly parsed = new Map<string, readonly Entry[]>();

  constructor(private readonly contents: Contents) {}

  static async load(
    db: Db,
    splits: readonly Pick<Split<unknown>, 'sections'>[],
  ): Promise<SectionJoiner> {
    const hashes = splits.flatMap(({ sections }) => sections.map(({ hash }) => hash));
    return new SectionJoiner(await blobStore(db).read(new Set(hashes)));
  }

  join<Value extends Lists<Value>>({ rest, sections }: Split<Value>): Value {
    const lists = Object.entries<readonly Entry[]>(rest).map(([list, kept]) => {
      const pieces: (readonly Entry[])[] = [];
      let from = 0;
      for (const section of sections.filter((each) => each.list === list)) {
        pieces.push(kept.slice(from, section.at), this.entriesOf(section));
        from = section.at;
      }
      return [list, [...pieces, kept.slice(from)].flat()];
    });
    return Object.fromEntries(lists) as Value;
  }

  private entriesOf({ list, at, hash, ...names }: Section): Entry[] {
    const entries =
      this.parsed.get(hash) ??
      (JSON.parse(new TextDecoder().decode(known(this.contents, hash))) as Entry[]);
    this.parsed.set(hash, entries);
    return entries.map((entry) => ({ ...entry, ...names }));
  }
}
