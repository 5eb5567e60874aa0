/** Finds the lines on which parsed nodes stood. */
import { memoise } from '../memoise.js';
import { isBlock } from './blocks.js';
import type { Frame, YamlDocument } from './document.js';
import type { Node, Slot, SourceText } from './node.js';

const lineStarts = memoise(({ text }: SourceText): readonly number[] => {
  const starts = [0];
  for (let at = 0; (at = text.indexOf('\n', at) + 1) > 0;) starts.push(at);
  return starts;
});

/** The line, from 1, that holds an offset. */
export function lineAt(source: SourceText, offset: number): number {
  const starts = lineStarts(source);
  let [low, high] = [0, starts.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle;
  }
  return low + 1;
}

/** Where a text that some of a document's nodes were read from starts in the document's file. */
export function startIn({ source, block }: Frame, part: SourceText): number | undefined {
  if (part === source) return 0;
  if (!block) return undefined;
  if (part === block.source) return block.start;
  const inner = block.source.blocks?.find((each) => each.source === part);
  return inner && block.start + inner.start;
}

/** A block stands in many files, so only the frame of its document can tell its lines. */
function lineIn(frame: Frame | undefined, source: SourceText, offset: number): number | undefined {
  if (!isBlock(source)) return lineAt(source, offset);
  const start = frame && startIn(frame, source);
  return frame?.source && start !== undefined ? lineAt(frame.source, start + offset) : undefined;
}

/** Returns the line on which a slot was read, or nothing for one that was made since. */
export function lineOf(slot: Slot | undefined, frame: Frame | undefined): number | undefined {
  return slot?.origin && lineIn(frame, slot.origin.source, slot.origin.keyStart);
}

export function firstLineOf({ root: { origin }, frame }: YamlDocument): number | undefined {
  return origin && lineIn(frame, origin.source, origin.start);
}

const partsOf = memoise(({ blocks = [] }: SourceText): ReadonlySet<SourceText> => {
  const parts = new Set(blocks.map(({ source }) => source));
  for (const part of parts) for (const { source } of part.blocks ?? []) parts.add(source);
  return parts;
});

/** Tells whether a text is `whole`, or that of a block in it. */
export function isPartOf(part: SourceText, whole: SourceText | undefined): boolean {
  return part === whole || (whole?.blocks !== undefined && partsOf(whole).has(part));
}

/** Returns false where a node is as it was read, and its text holds no `#`. */
export function mayHoldComments(node: Node): boolean {
  if (node.kind === 'scalar') return false;
  const { origin } = node;
  if (origin?.parsed !== node || origin.linked) return true;
  return origin.source.text.slice(origin.start, origin.end).includes('#');
}
