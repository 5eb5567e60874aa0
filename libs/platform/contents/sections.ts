/**
 * A fleet's merge reports and review groups say nearly the same. So what one says at length about a
 * resource is a section: it is compressed and stored like a file's content, once, and without the resource's name.
 */
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import type { Place } from '#core/merge/outcome.js';
import { known } from '../attempts.js';
import { sha256, type Contents } from './manifest.js';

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

/** It is quick, since the engine gives the same objects as values wherever a fleet's entries agree. */
function saySame(a: Entry, b: Entry | undefined): boolean {
  if (a === b || !b) return a === b;
  const ours: Record<string, unknown> = a;
  const theirs: Record<string, unknown> = b;
  const keys = Object.keys(ours);
  return (
    keys.length === Object.keys(theirs).length &&
    keys.every((key) => (key === 'resource' ? key in theirs : ours[key] === theirs[key]))
  );
}

interface Packed {
  readonly hash: string;
  readonly bytes: Uint8Array;
}

/** The default quality is far too slow for a report of megabytes. */
const COMPRESSION = { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } };

/** The sites of a fleet have the same runs under their own names, so each is serialised once. */
const packedRuns = new LRUCache<string, { run: Run; size: number; packed: Packed | undefined }>({
  maxSize: 16 * 2 ** 20,
  sizeCalculation: ({ size }) => size,
});

/** It gives nothing for a run that stays in its row. */
function packed(list: string, run: Run): Packed | undefined {
  const { file, resource } = run[0];
  const key = `${list}\0${file}\0${resource?.replace(/\/.*\//, '/')}`;
  const seen = packedRuns.get(key);
  if (seen?.run.length === run.length && seen.run.every((entry, at) => saySame(entry, run[at])))
    return seen.packed;
  const text = JSON.stringify(run.map(unnamed));
  // The bytes are copied out of any larger buffer, all of which would travel with them.
  const bytes =
    text.length < SHORTEST_SECTION
      ? undefined
      : new Uint8Array(brotliCompressSync(text, COMPRESSION));
  const section = bytes && { hash: sha256(bytes), bytes };
  packedRuns.set(key, { run, size: text.length, packed: section });
  return section;
}

export class SectionSplitter {
  /** The caller stores these. */
  constructor(readonly contents = new Map<string, Uint8Array>()) {}

  split<Value extends Lists<Value>>(whole: Value): Split<Value> {
    const sections: Section[] = [];
    const lists = Object.entries<readonly Entry[]>(whole).map(([list, entries]) => {
      const kept: Entry[] = [];
      for (const run of runsOf(entries)) {
        const [{ file, resource }, section] = [run[0], packed(list, run)];
        if (!section) kept.push(...run);
        else {
          sections.push({ list, at: kept.length, file, resource, hash: section.hash });
          this.contents.set(section.hash, section.bytes);
        }
      }
      return [list, kept];
    });
    return { rest: Object.fromEntries(lists) as Value, sections };
  }
}

/** It parses each section once, however many values have it. */
export class SectionJoiner {
  private readonly parsed = new Map<string, readonly Entry[]>();

  constructor(private readonly contents: Contents) {}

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
      (JSON.parse(brotliDecompressSync(known(this.contents, hash)).toString()) as Entry[]);
    this.parsed.set(hash, entries);
    return entries.map((entry) => ({ ...entry, ...names }));
  }
}

export function sectionHashes(splits: readonly Pick<Split<unknown>, 'sections'>[]): Set<string> {
  return new Set(splits.flatMap(({ sections }) => sections.map(({ hash }) => hash)));
}

export function sectionsIn(
  splits: readonly Pick<Split<unknown>, 'sections'>[],
  contents: Contents,
): Contents {
  return new Map([...sectionHashes(splits)].map((hash) => [hash, known(contents, hash)]));
}
