import { textLikeness } from '../fields/likeness.js';
import { splitLines } from '../yaml/lines.js';
import { lineBreakOf } from '../yaml/text.js';
import { isRemoved, mergeSequence } from './sequence.js';
import { eachSide, pick, type Three } from './sides.js';

/** Merges line by line, keeping local's line breaks. Nothing where the changes overlap. */
export function mergeText(texts: Three<string>): string | undefined {
  const lineBreak = lineBreakOf(texts.local.includes('\n') ? texts.local : texts.upstream);
  const isOpen = eachSide(texts, (text) => text !== '' && !text.endsWith('\n'));
  const lines = eachSide(texts, (text, side) => splitLines(isOpen[side] ? text + lineBreak : text));
  const keys = eachSide(lines, (all) => all.map((line) => line.replace(/\r?\n$/, '')));
  const pieces = mergeSequence(keys, {
    isText: true,
    likeness: (side, base, index) => textLikeness(keys.base[base] ?? '', keys[side][index] ?? ''),
  });
  if (!pieces) return undefined;

  let merged = '';
  for (const piece of pieces) {
    if (isRemoved(piece)) continue;
    const { base, upstream, local } = eachSide(piece, (index, side) => keys[side][index ?? -1]);
    const takesLocal = upstream === undefined || upstream === base || upstream === local;
    if (!takesLocal && local !== base) return undefined;
    merged += takesLocal ? (lines.local[piece.local ?? -1] ?? '') : upstream + lineBreak;
  }
  return pick(isOpen) ? merged.replace(/\r?\n$/, '') : merged;
}
