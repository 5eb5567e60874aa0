/**
 * Cuts three texts into segments that correspond. Segment `2n + 1` is what became of base's line
 * `n`, and segment `2n` is what was inserted before it.
 */
import { pairChanged, pairEqual, type Pairing } from '../fields/align.js';
import { areMostlyAlike, textLikeness } from '../fields/likeness.js';
import { OTHER_SIDE, type Side } from './outcome.js';
import type { Three } from './sides.js';

/** An `edited` line is plainly the same line. A `rewritten` one only stands in its place. */
export type LineState = 'none' | 'inserted' | 'kept' | 'edited' | 'rewritten' | 'removed';

type Lines = Three<readonly string[]>;

const SETTING = /^\s*([\w"'./-]*[A-Za-z][\w"'./-]*)\s*[=:]/;
const FIRST_WORD = /^\s*([A-Za-z][\w.-]*)\s/;

/** Gives nothing for lines that neither start alike nor set different keys. */
function shareSubject(a: string, b: string): boolean | undefined {
  const [first, second] = [SETTING.exec(a)?.[1], SETTING.exec(b)?.[1]];
  if (first !== undefined && second !== undefined) return first === second;
  const word = FIRST_WORD.exec(a)?.[1];
  return word !== undefined && word === FIRST_WORD.exec(b)?.[1] ? true : undefined;
}

/** Scores from 0 to 1. Lines that set one key are alike whatever their values, and other keys never are. */
function lineLikeness(a: string, b: string): number {
  const [share, isOneSubject] = [textLikeness(a.trim(), b.trim()), shareSubject(a, b)];
  return isOneSubject === undefined ? share : (Number(isOneSubject) + share) / 2;
}

function isSameLine(a: string, b: string): boolean {
  return shareSubject(a, b) ?? areMostlyAlike(a.trim(), b.trim());
}

function pairSides(lines: Lines): Record<Side, Pairing> {
  const equal = {
    local: pairEqual(lines.base, lines.local),
    upstream: pairEqual(lines.base, lines.upstream),
  };
  const pairSide = (side: Side): Pairing => {
    const other = OTHER_SIDE[side];
    const paired = new Set(equal[other]);
    const newInOther = new Set(lines[other].filter((_, index) => !paired.has(index)));
    // A line that both sides brought in is read the same way on both, or it would be doubled.
    const isNewOnBoth = (index: number): boolean => newInOther.has(lines[side][index] ?? '');
    return pairChanged(
      equal[side],
      lines[side].length,
      (old, index) =>
        isNewOnBoth(index) ? 1 : lineLikeness(lines.base[old] ?? '', lines[side][index] ?? ''),
      (old, index) => !isNewOnBoth(index) || equal[other][old] === -1,
    );
  };
  return { local: pairSide('local'), upstream: pairSide('upstream') };
}

/** Where each segment starts in a side's lines, and then where the last one ends. */
function cutsOf(pairing: Pairing, length: number): Int32Array {
  const cuts = new Int32Array(pairing.length * 2 + 2);
  let next = 0;
  pairing.forEach((partner, index) => {
    cuts[index * 2] = next;
    cuts[index * 2 + 1] = partner < 0 ? next : partner;
    if (partner >= 0) next = partner + 1;
  });
  cuts[pairing.length * 2] = next;
  cuts[pairing.length * 2 + 1] = length;
  return cuts;
}

export class LineAlignment {
  readonly size: number;
  private readonly cuts: Three<Int32Array>;

  constructor(readonly lines: Lines) {
    const { local, upstream } = pairSides(lines);
    this.size = lines.base.length * 2 + 1;
    this.cuts = {
      base: cutsOf(Int32Array.from(lines.base.keys()), lines.base.length),
      upstream: cutsOf(upstream, lines.upstream.length),
      local: cutsOf(local, lines.local.length),
    };
  }

  range(side: keyof Lines, segment: number): [start: number, end: number] {
    return [this.cuts[side][segment] ?? 0, this.cuts[side][segment + 1] ?? 0];
  }

  linesAt(side: keyof Lines, segment: number): string[] {
    return this.lines[side].slice(...this.range(side, segment));
  }

  fate(side: Side, segment: number): LineState {
    if (segment < 0 || segment >= this.size) return 'none';
    const [start, end] = this.range(side, segment);
    if (segment % 2 === 0) return start < end ? 'inserted' : 'none';
    if (start === end) return 'removed';
    const [before = '', after = ''] = [this.lines.base[segment >> 1], this.lines[side][start]];
    if (before === after) return 'kept';
    return isSameLine(before, after) ? 'edited' : 'rewritten';
  }

  /** The segment of each line that a side holds just once. A repeated line has `undefined`. */
  segmentsByLine(side: keyof Lines): Map<string, number | undefined> {
    const segments = new Map<string, number | undefined>();
    for (let segment = 0; segment < this.size; segment++) {
      for (const line of this.linesAt(side, segment))
        segments.set(line, segments.has(line) ? undefined : segment);
    }
    return segments;
  }
}
