/** Which item of one sequence became which item of another. */

/** Holds, for each old item, the index of its new form, or -1. Paired items keep their order. */
export type Pairing = Int32Array;

export interface Gap {
  readonly oldStart: number;
  readonly oldEnd: number;
  readonly newStart: number;
  readonly newEnd: number;
}

/** Past this many pairs of items, trying each against each would be too slow. */
const TABLE_CELLS = 250_000;

/** The runs of items that a pairing leaves unpaired on both sides. */
function gapsOf(pairing: Pairing, within: Gap): Gap[] {
  const gaps: Gap[] = [];
  let [oldStart, newStart] = [within.oldStart, within.newStart];
  for (let index = oldStart; index <= within.oldEnd; index++) {
    const partner = index < within.oldEnd ? (pairing[index] ?? -1) : within.newEnd;
    if (partner < 0) continue;
    if (index > oldStart && partner > newStart)
      gaps.push({ oldStart, oldEnd: index, newStart, newEnd: partner });
    [oldStart, newStart] = [index + 1, partner + 1];
  }
  return gaps;
}

/** Pairs a gap's items so that their scores add up to the most. A score of 0 never pairs. */
function pairByScore(
  pairing: Pairing,
  gap: Gap,
  score: (oldIndex: number, newIndex: number) => number,
): void {
  const [rows, columns] = [gap.oldEnd - gap.oldStart, gap.newEnd - gap.newStart];
  const best = new Float64Array((rows + 1) * (columns + 1));
  const at = (row: number, column: number): number => best[row * (columns + 1) + column] ?? 0;
  const paired = (row: number, column: number): number => {
    const points = score(gap.oldStart + row, gap.newStart + column);
    return points > 0 ? points + at(row + 1, column + 1) : -1;
  };
  for (let row = rows - 1; row >= 0; row--) {
    for (let column = columns - 1; column >= 0; column--) {
      best[row * (columns + 1) + column] = Math.max(
        paired(row, column),
        at(row + 1, column),
        at(row, column + 1),
      );
    }
  }
  for (let row = 0, column = 0; row < rows && column < columns;) {
    if (paired(row, column) === at(row, column))
      pairing[gap.oldStart + row++] = gap.newStart + column++;
    else if (at(row + 1, column) === at(row, column)) row++;
    else column++;
  }
}

/** The longest run of pairs whose new indexes rise. */
function longestRising(
  pairs: readonly (readonly [number, number])[],
): (readonly [number, number])[] {
  const ends: number[] = [];
  const previous = pairs.map(([, target], index) => {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((pairs[ends[middle] ?? 0]?.[1] ?? 0) < target) low = middle + 1;
      else high = middle;
    }
    ends[low] = index;
    return ends[low - 1] ?? -1;
  });
  const run: (readonly [number, number])[] = [];
  for (let index = ends.at(-1) ?? -1, pair; (pair = pairs[index]); index = previous[index] ?? -1)
    run.push(pair);
  return run;
}

type ItemKeys = readonly (string | undefined)[];

function positions(keys: ItemKeys, start: number, end: number): Map<string | undefined, number[]> {
  const found = new Map<string | undefined, number[]>();
  for (let index = start; index < end; index++) {
    if (keys[index] !== undefined && !found.get(keys[index])?.push(index))
      found.set(keys[index], [index]);
  }
  return found;
}

/** Patience diff: keys that stand once on each side anchor the rest. */
function pairByKey(pairing: Pairing, whole: Gap, olds: ItemKeys, news: ItemKeys): void {
  const same = (a: number, b: number): boolean => olds[a] !== undefined && olds[a] === news[b];
  for (let gaps = [whole], gap; (gap = gaps.pop());) {
    let { oldStart, oldEnd, newStart, newEnd } = gap;
    while (oldStart < oldEnd && newStart < newEnd && same(oldStart, newStart))
      pairing[oldStart++] = newStart++;
    while (oldStart < oldEnd && newStart < newEnd && same(oldEnd - 1, newEnd - 1))
      pairing[--oldEnd] = --newEnd;
    if (oldStart === oldEnd || newStart === newEnd) continue;

    const rest = { oldStart, oldEnd, newStart, newEnd };
    const [inOld, inNew] = [positions(olds, oldStart, oldEnd), positions(news, newStart, newEnd)];
    const shared = [...inOld].filter(([key]) => inNew.has(key));
    if (shared.length === 0) continue;
    const unique = shared.filter(([key, at]) => at.length === 1 && inNew.get(key)?.length === 1);
    if (unique.length === 0 && (oldEnd - oldStart) * (newEnd - newStart) <= TABLE_CELLS) {
      pairByScore(pairing, rest, (a, b) => Number(same(a, b)));
      continue;
    }
    const candidates = (unique.length > 0 ? unique : shared).flatMap(([key, at]) =>
      at.flatMap((index, nth) => {
        const partner = inNew.get(key)?.[nth];
        return partner === undefined ? [] : [[index, partner] as const];
      }),
    );
    for (const [index, partner] of longestRising(candidates.sort(([a], [b]) => a - b)))
      pairing[index] = partner;
    for (const inner of gapsOf(pairing, rest)) gaps.push(inner);
  }
}

/** Pairs the items with equal keys. */
export function pairEqual(olds: readonly string[], news: readonly string[]): Pairing {
  const pairing = new Int32Array(olds.length).fill(-1);
  pairByKey(
    pairing,
    { oldStart: 0, oldEnd: olds.length, newStart: 0, newEnd: news.length },
    olds,
    news,
  );
  return pairing;
}

/** Judging likeness costs far more than comparing keys. */
const LIKENESS_CELLS = 2_500;

/**
 * Adds the items that changed to a pairing of equal ones. `likeness` is from 0 to 1. In a long
 * changed run, and where there is no choice, items pair by position.
 */
export function pairChanged(
  equal: Pairing,
  newLength: number,
  likeness: (oldIndex: number, newIndex: number) => number,
  mayPair: (oldIndex: number, newIndex: number) => boolean = () => true,
): Pairing {
  const pairing = equal.slice();
  const whole = { oldStart: 0, oldEnd: equal.length, newStart: 0, newEnd: newLength };
  for (const gap of gapsOf(equal, whole)) {
    const [rows, columns] = [gap.oldEnd - gap.oldStart, gap.newEnd - gap.newStart];
    if (rows * columns > 1 && rows * columns <= LIKENESS_CELLS) {
      pairByScore(pairing, gap, (a, b) => {
        const alike = mayPair(a, b) ? likeness(a, b) : undefined;
        return alike === undefined ? 0 : 1 + 10 * alike * alike;
      });
      continue;
    }
    for (let offset = 0; offset < Math.min(rows, columns); offset++) {
      const [a, b] = [gap.oldStart + offset, gap.newStart + offset];
      if (mayPair(a, b)) pairing[a] = b;
    }
  }
  return pairing;
}

/** Returns, for each new item, the index of its old form, or -1. */
export function inverted(pairing: Pairing, newLength: number): number[] {
  const sources = new Array<number>(newLength).fill(-1);
  pairing.forEach((partner, index) => {
    if (partner >= 0) sources[partner] = index;
  });
  return sources;
}
