import { diffArrays, parsePatch } from 'diff';
import { diff3Merge } from 'node-diff3';

const linesOf = (text: string): string[] => text.split('\n');

export interface Followed {
  readonly line: number;
  readonly isChanged: boolean;
}

/** Where each line of `before` is in `after`, from 1. A line that was rewritten in place is followed. */
export function followLines(before: string, after: string): (line: number) => Followed | undefined {
  if (before === after) return (line) => ({ line, isChanged: false });
  const followed = new Map<number, Followed>();
  const parts = diffArrays(linesOf(before), linesOf(after), { maxEditLength: 1000 }) ?? [];
  let [from, to] = [1, 1];
  parts.forEach(({ added, removed, count }, index) => {
    const next = parts[index + 1];
    const kept = added ? 0 : !removed ? count : next?.added ? Math.min(count, next.count) : 0;
    for (let step = 0; step < kept; step++)
      followed.set(from + step, { line: to + step, isChanged: removed });
    if (!added) from += count;
    if (!removed) to += count;
  });
  return (line) => followed.get(line);
}

/** The line that a line of the patched text came from, or the nearest. */
export function lineBeforePatch(patch: string, line: number): number {
  let shift = 0;
  for (const { newStart, lines } of parsePatch(patch).flatMap(({ hunks }) => hunks)) {
    let at = newStart;
    for (const [sign] of lines) {
      if (at > line || (at === line && sign !== '-')) {
        // Removed lines just above one that is added are the ones that it replaces.
        return Math.max(1, line + shift - (at === line && sign === '+' ? 1 : 0));
      }
      if (sign === '-') shift++;
      else if (sign === '+') shift--;
      if (sign === ' ' || sign === '+') at++;
    }
  }
  return line + shift;
}

/** Where both changed the same lines, both are kept, between markers. */
export function mergeTexts(yours: string, base: string, theirs: string): string {
  const end = yours.includes('\r\n') ? '\r' : '';
  return diff3Merge(linesOf(yours), linesOf(base), linesOf(theirs))
    .flatMap(({ ok = [], conflict }) =>
      conflict
        ? [
            `<<<<<<< yours${end}`,
            ...conflict.a,
            `=======${end}`,
            ...conflict.b,
            `>>>>>>> theirs${end}`,
          ]
        : ok,
    )
    .join('\n');
}

/** The first marker that `mergeTexts` left, from 1. */
export function markerLine(text: string): number | undefined {
  return (
    linesOf(text).findIndex((line) => /^(<{7} yours|>{7} theirs)\r?$/.test(line)) + 1 || undefined
  );
}
