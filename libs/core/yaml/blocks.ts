/**
 * A block is a map that is read from a text of its own: a document, a List's item, or a large value
 * of either. Wherever that text stands again, in any file, it is the same nodes. So a resource that
 * many packages hold is parsed once, and `===` tells every later pass that it has seen it.
 */
import type { WrittenValue } from './layout.js';
import type { MapNode, Node, PlacedBlock, SourceText } from './node.js';
import type { Tally } from './tally.js';

export interface Block extends SourceText {
  readonly blocks: PlacedBlock[];
  /** Its nodes lead here, so a block lives exactly as long as any of them. */
  read?: { readonly value: WrittenValue; readonly values: number };
}

/** A smaller file is parsed whole: its blocks would cost more to look up than to read. */
export const SMALLEST_SPLIT_FILE = 4096;
export const SMALLEST_SHARED_VALUE = 1024;

/** Holds blocks by their text, and keeps none alive. */
export class BlockTable {
  private readonly blocks = new Map<string, WeakRef<Block>>();
  private readonly collected = new FinalizationRegistry<string>((text) => {
    if (!this.blocks.get(text)?.deref()) this.blocks.delete(text);
  });

  /** Gives the block's value with its offsets in `outer`, which is told that it holds the block. */
  place(
    outer: Pick<Block, 'text' | 'blocks'>,
    [start, end]: readonly [start: number, end: number],
    tally: Tally,
    parse: (block: Block) => WrittenValue,
  ): WrittenValue {
    const text = outer.text.slice(start, end);
    let block = this.blocks.get(text)?.deref();
    if (block?.read) tally.add(block.read.values);
    // A slice keeps the whole of the outer text alive, so a small one is copied.
    const isSmall = text.length * 2 < outer.text.length;
    block ??= { text: isSmall ? structuredClone(text) : text, blocks: [], read: undefined };
    if (!block.read) {
      const counted = tally.values;
      block.read = { value: parse(block), values: tally.values - counted };
      this.blocks.set(block.text, new WeakRef(block));
      this.collected.register(block, block.text);
    }
    outer.blocks.push({ source: block, start });
    const { value } = block.read;
    return { ...value, start: start + value.start, end: start + value.end };
  }
}

const outdents: RegExp[] = [];

/** Where the first line after `from` starts that has content before `column`. */
export function endOfBlock(text: string, from: number, column: number): number {
  const outdent = (outdents[column] ??= new RegExp(`\\n {0,${column - 1}}[^ #\\r\\n]`, 'g'));
  outdent.lastIndex = from;
  return (outdent.exec(text)?.index ?? text.length - 1) + 1;
}

export function isBlock(source: SourceText): boolean {
  return 'read' in source;
}

/** Tells whether a node is all of a block, as it was read. What is worked out about it is worth keeping. */
export function isWholeBlock(node: Node | undefined): node is MapNode {
  return (
    node?.kind === 'map' && (node.origin?.source as Block | undefined)?.read?.value.node === node
  );
}
