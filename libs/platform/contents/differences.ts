/** A long manifest is stored or sent as its difference from one that the reader has. */
import { comparePaths } from '#core/package/files.js';
import { itemAt } from '../attempts.js';
import { isLong, isSameEntry, type Manifest, type ManifestEntry } from './manifest.js';

const MOST_NEW_SHARE = 1 / 4;

/** It stands for a run of the base's entries. */
type Run = [from: number, to: number];

interface Difference {
  /** This is an index into the manifests that both sides have. */
  readonly base: number;
  readonly pieces: readonly (Run | ManifestEntry)[];
}

export type Packed = Manifest | Difference;

export function isDifference(value: unknown): value is Difference {
  return typeof value === 'object' && value !== null && 'base' in value && 'pieces' in value;
}

/** It gives nothing if the two have too little in common. */
function piecesOf(manifest: Manifest, base: Manifest): Difference['pieces'] | undefined {
  const pieces: (Run | ManifestEntry)[] = [];
  let [at, room] = [0, manifest.length * MOST_NEW_SHARE];
  for (const entry of manifest) {
    let old = base[at];
    while (old && old.path !== entry.path && comparePaths(old.path, entry.path) < 0)
      old = base[++at];
    const last = pieces.at(-1);
    if (!isSameEntry(entry, old)) {
      if (--room < 0) return undefined;
      pieces.push(entry);
    } else if (Array.isArray(last) && last[1] === at) last[1] = ++at;
    else pieces.push([at, ++at]);
  }
  return pieces;
}

export function pack(manifest: Manifest, bases: readonly Manifest[]): Packed {
  if (!isLong(manifest)) return manifest;
  if (bases.includes(manifest))
    return { base: bases.indexOf(manifest), pieces: [[0, manifest.length]] };
  for (const [base, each] of bases.entries()) {
    const pieces = piecesOf(manifest, each);
    if (pieces) return { base, pieces };
  }
  return manifest;
}

/** It gives the entries that come from no base. */
export function spelledOut(packed: Packed): Manifest {
  if (!isDifference(packed)) return packed;
  return packed.pieces.flatMap((piece) => (Array.isArray(piece) ? [] : piece));
}

/** It gives the index of the base that has just the same entries, if the difference names one. */
export function sameBase(packed: Packed, bases: readonly Manifest[]): number | undefined {
  if (!isDifference(packed) || packed.pieces.length !== 1) return undefined;
  const [run] = packed.pieces;
  const isWhole = Array.isArray(run) && run[1] - run[0] === bases[packed.base]?.length;
  return isWhole ? packed.base : undefined;
}

export function unpack(packed: Packed, bases: readonly Manifest[]): Manifest {
  if (!isDifference(packed)) return packed;
  const base = itemAt(bases, packed.base);
  if (sameBase(packed, bases) !== undefined) return base;
  const entries: ManifestEntry[] = [];
  for (const piece of packed.pieces)
    for (const entry of Array.isArray(piece) ? base.slice(...piece) : [piece]) entries.push(entry);
  return entries;
}
