/** The three-way merge of items that have no identity but their value: list items and lines. */
import { pairChanged, pairEqual, type Pairing } from '../fields/align.js';
import type { Side } from './outcome.js';
import { eachSide, type Three } from './sides.js';

/** One item of the result, by its index on each side that has it. */
export type Piece = Three<number | undefined>;

export interface SequenceRules {
  /** How alike a base item and a side's are, from 0 to 1. */
  readonly likeness: (side: Side, baseIndex: number, index: number) => number;
  /** Lines: insertions at one place don't both apply. */
  readonly isText: boolean;
}

type Keys = Three<readonly string[]>;
const OTHER = { local: 'upstream', upstream: 'local' } as const;

function unpairedKeys(keys: readonly string[], pairing: Pairing): Set<string> {
  const paired = new Set(pairing);
  return new Set(keys.filter((_, index) => !paired.has(index)));
}

function pairSides(keys: Keys, rules: SequenceRules): Record<Side, Pairing> {
  const equal = {
    local: pairEqual(keys.base, keys.local),
    upstream: pairEqual(keys.base, keys.upstream),
  };
  const pairSide = (side: Side): Pairing => {
    const other = OTHER[side];
    const newInOther = unpairedKeys(keys[other], equal[other]);
    const moved = new Set(
      rules.isText ? [] : keys.base.filter((_, index) => equal[side][index] === -1),
    );
    return pairChanged(equal[side], keys[side].length, (baseIndex, index) => {
      const key = keys[side][index] ?? '';
      if (moved.has(key)) return -1;
      // An item that both sides brought in is read the same way on both, or it would be doubled.
      if (newInOther.has(key)) return equal[other][baseIndex] === -1 ? 1 : -1;
      return rules.likeness(side, baseIndex, index);
    });
  };
  return { local: pairSide('local'), upstream: pairSide('upstream') };
}

class SequenceMerge {
  private readonly pairs: Record<Side, Pairing>;
  private readonly pieces: Piece[] = [];
  private readonly next = { local: 0, upstream: 0 };
  /** What each side inserted since the last item that both still have. */
  private inserted: Record<Side, number[]> = { local: [], upstream: [] };

  constructor(
    private readonly keys: Keys,
    private readonly rules: SequenceRules,
  ) {
    this.pairs = pairSides(keys, rules);
  }

  run(): Piece[] | undefined {
    const { keys } = this;
    let previous = -1;
    for (let base = 0; base < keys.base.length; base++) {
      const [local, upstream] = [this.advance('local', base), this.advance('upstream', base)];
      if (local === undefined || upstream === undefined) {
        if (this.changed('local', base) || this.changed('upstream', base)) return undefined;
        if (this.insertsIntoRemoval('local', base) || this.insertsIntoRemoval('upstream', base))
          return undefined;
        this.pieces.push({ base, local, upstream });
        continue;
      }
      if (!this.flush(previous, base)) return undefined;
      this.pieces.push({ base, local, upstream });
      previous = base;
    }
    this.takeInserted('local', keys.local.length);
    this.takeInserted('upstream', keys.upstream.length);
    return this.flush(previous, keys.base.length) ? this.pieces : undefined;
  }

  private takeInserted(side: Side, end: number): void {
    while (this.next[side] < end) this.inserted[side].push(this.next[side]++);
  }

  private advance(side: Side, base: number): number | undefined {
    const index = this.pairs[side][base] ?? -1;
    if (index < 0) return undefined;
    this.takeInserted(side, index);
    this.next[side]++;
    return index;
  }

  private changed(side: Side, base: number): boolean {
    const index = this.pairs[side][base] ?? -1;
    return index >= 0 && this.keys[side][index] !== this.keys.base[base];
  }

  /** A line added in the middle of a passage that the other side removed would be left stranded. */
  private insertsIntoRemoval(side: Side, base: number): boolean {
    const [own, other] = [this.pairs[side], this.pairs[OTHER[side]]];
    const [before, after] = [own[base - 1] ?? -1, own[base] ?? -1];
    return (
      this.rules.isText &&
      before >= 0 &&
      after > before + 1 &&
      other[base - 1] === -1 &&
      other[base] === -1
    );
  }

  private flush(previous: number, following: number): boolean {
    const { local, upstream } = this.inserted;
    if (local.length + upstream.length === 0) return true;
    this.inserted = { local: [], upstream: [] };
    const waiting = new Map<string | undefined, number[]>();
    for (const index of upstream.toReversed()) {
      const key = this.keys.upstream[index];
      if (!waiting.get(key)?.push(index)) waiting.set(key, [index]);
    }
    const areEqual =
      local.length === upstream.length &&
      local.every(
        (index, nth) => this.keys.local[index] === this.keys.upstream[upstream[nth] ?? -1],
      );
    const sharesItems = areEqual || !this.rules.isText;
    const ours = local.map((index) => {
      const twin = sharesItems ? waiting.get(this.keys.local[index])?.pop() : undefined;
      return { base: undefined, local: index, upstream: twin };
    });
    const shared = new Set(ours.map((piece) => piece.upstream));
    const theirs = upstream
      .filter((index) => !shared.has(index))
      .map((index) => ({ base: undefined, local: undefined, upstream: index }));

    let first: Side | undefined = 'local';
    if (this.rules.isText && ours.length > 0 && theirs.length > 0)
      first = this.continues(previous, following);
    if (!first) return false;
    for (const piece of first === 'local' ? [...ours, ...theirs] : [...theirs, ...ours])
      this.pieces.push(piece);
    return true;
  }

  /** Where one side rewrote the line above and the other the line below, the first of them. */
  private continues(previous: number, following: number): Side | undefined {
    const only = (side: Side, base: number): boolean =>
      this.changed(side, base) && !this.changed(OTHER[side], base);
    return (['local', 'upstream'] as const).find(
      (side) => only(side, previous) && only(OTHER[side], following),
    );
  }
}

export function isRemoved({ base, upstream, local }: Piece): boolean {
  return base !== undefined && (upstream === undefined || local === undefined);
}

function counts(keys: readonly (string | undefined)[]): Map<string | undefined, number> {
  const counted = new Map<string | undefined, number>();
  for (const key of keys) counted.set(key, (counted.get(key) ?? 0) + 1);
  return counted;
}

/** A move reads as a removal and an insertion, which would undo a removal or double another move. */
function undoesAChange(keys: Keys, pieces: readonly Piece[]): boolean {
  const count = eachSide(keys, counts);
  const inserted = pieces.filter(({ base }) => base === undefined);
  const results = counts(
    inserted.map(({ local, upstream }) =>
      local === undefined ? keys.upstream[upstream ?? -1] : keys.local[local],
    ),
  );
  return [...results].some(([key, times]) => {
    const [local, upstream] = [count.local.get(key) ?? 0, count.upstream.get(key) ?? 0];
    const isSingle = key?.trim() !== '' && count.base.get(key) === 1 && local <= 1 && upstream <= 1;
    return isSingle && times > Math.min(local, upstream);
  });
}

/**
 * Every base item and every inserted one, in order; nothing where the sides can't both apply. An
 * item that both sides changed is left to the caller.
 */
export function mergeSequence(keys: Keys, rules: SequenceRules): Piece[] | undefined {
  const pieces = new SequenceMerge(keys, rules).run();
  return pieces && !undoesAChange(keys, pieces) ? pieces : undefined;
}
