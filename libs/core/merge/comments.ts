import type { Frame } from '../yaml/document.js';
import { withComments, withEntries, withItems, withValue } from '../yaml/edit.js';
import { sameComments } from '../yaml/equality.js';
import { commentsIn, withLineBreak } from '../yaml/lines.js';
import { slotsOf, type Comments, type Node, type Slot } from '../yaml/node.js';
import { lineBreakOf } from '../yaml/text.js';
import { mergeText } from './lines.js';
import { eachSide, type Three } from './sides.js';

/** The caller is told of each comment of upstream's that gave way to local's. */
export type OnLostComment = (message: string) => void;

function lostComment(upstream: string): string {
  const theirs =
    upstream === '' ? 'upstream removed it' : `upstream's is ${JSON.stringify(upstream)}`;
  return `both sides changed a comment, and local's stays; ${theirs}`;
}

function mergeComment(texts: Three<string>, onLost: OnLostComment): string {
  const { base, upstream, local } = texts;
  if (upstream === base || upstream === local) return local;
  if (local === base) return upstream;
  const merged = mergeText(eachSide(texts, (text) => text && `${text}\n`));
  if (merged === undefined) onLost(lostComment(upstream));
  return merged?.trimEnd() ?? local;
}

const NONE: Comments = { above: '', inline: '', below: '' };

export function withMergedComments<S extends Slot>(
  base: Comments | undefined,
  upstream: Comments,
  local: S,
  onLost: OnLostComment,
): S {
  const before = base ?? NONE;
  if (sameComments(upstream, before) || sameComments(upstream, local)) return local;
  const merge = (part: keyof Comments): string =>
    mergeComment({ base: before[part], upstream: upstream[part], local: local[part] }, onLost);
  return withComments(local, {
    above: merge('above'),
    inline: merge('inline'),
    below: merge('below'),
  });
}

/** Merges text that holds only comments, blank lines and document markers, by its comments. */
export function mergeTrivia(
  texts: Three<string>,
  lineBreak: string,
  onLost: OnLostComment,
): string {
  const { base, upstream, local } = eachSide(texts, commentsIn);
  if (upstream === base || upstream === local) return texts.local;
  const merged = mergeText(texts);
  const expected = mergeComment({ base, upstream, local }, onLost);
  if (merged !== undefined && commentsIn(merged) === expected)
    return withLineBreak(merged, lineBreak);
  if (expected === local) return texts.local;
  if (expected !== upstream) onLost(lostComment(upstream));
  return expected === upstream ? withLineBreak(texts.upstream, lineBreak) : texts.local;
}

export function mergeFrame(
  base: Frame | undefined,
  upstream: Frame,
  local: Frame,
  onLost: OnLostComment,
): Frame {
  const lineBreak = lineBreakOf(local.source?.text ?? '');
  const merge = (part: 'separator' | 'above' | 'below'): string =>
    mergeTrivia(
      { base: base?.[part] ?? '', upstream: upstream[part], local: local[part] },
      lineBreak,
      onLost,
    );
  const [separator, above, below] = [merge('separator'), merge('above'), merge('below')];
  const isSame = separator === local.separator && above === local.above && below === local.below;
  return isSame ? local : { source: local.source, block: local.block, separator, above, below };
}

export function frameComments({ separator, above, below }: Frame): string {
  return commentsIn(`${separator}\n${above}\n${below}`);
}

/** Every comment line at or below a slot. */
function commentLines(slot: Slot | undefined, lines = new Set<string>()): Set<string> {
  if (!slot) return lines;
  for (const text of [slot.above, slot.inline, slot.below]) {
    if (text !== '') for (const line of text.split('\n')) lines.add(line);
  }
  for (const inner of slotsOf(slot.value)) commentLines(inner, lines);
  return lines;
}

/** Tells whether removing `edited` would lose a comment that `base` doesn't have. */
export function addsComments(base: Slot | undefined, edited: Slot | undefined): boolean {
  const known = commentLines(base);
  return [...commentLines(edited)].some((line) => !known.has(line));
}

/** Gives local's value less the comments that came from base, and that upstream has since removed. */
export function withoutRemovedComments(base: Node | undefined, upstream: Node, local: Node): Node {
  const linesIn = (value: Node | undefined): Set<string> =>
    commentLines(value && { ...NONE, value, origin: undefined });
  const [before, theirs] = [linesIn(base), linesIn(upstream)];
  const staying = (text: string): string =>
    text
      .split('\n')
      .filter((line) => !before.has(line) || theirs.has(line))
      .join('\n');
  const inSlot = <S extends Slot>(slot: S): S => {
    const comments = {
      above: staying(slot.above),
      inline: staying(slot.inline),
      below: staying(slot.below),
    };
    const inner = withValue(slot, inNode(slot.value));
    return sameComments(slot, comments) ? inner : withComments(inner, comments);
  };
  const inNode = (node: Node): Node => {
    if (node.kind === 'map') return withEntries(node, node.entries.map(inSlot));
    return node.kind === 'list' ? withItems(node, node.items.map(inSlot)) : node;
  };
  return before.size > 0 ? inNode(local) : local;
}
