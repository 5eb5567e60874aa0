import { createRequire } from 'node:module';
import type * as Levenshtein from 'fastest-levenshtein';

let library: typeof Levenshtein | undefined;

/** What to add to "unknown field". A sound package never needs it, so the library loads late. */
export function suggestion(key: string, known: readonly string[]): string {
  if (known.length === 0) return '';
  library ??= createRequire(import.meta.url)('fastest-levenshtein') as typeof Levenshtein;
  const written = key.slice(0, 100).toLowerCase();
  const folded = known.map((name) => name.toLowerCase());
  const nearest = library.closest(written, folded);
  const name = known[folded.indexOf(nearest)];
  const isTypo = library.distance(written, nearest) <= Math.max(2, written.length / 3);
  return isTypo ? `: did you mean "${name}"?` : ` (the nearest known one is "${name}")`;
}
