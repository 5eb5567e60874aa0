/** Block maps and lists: a slot that is as it was parsed is copied, and any other is rebuilt. */
import { isBlockStyle } from './layout.js';
import { commentsIn } from './lines.js';
import {
  slotsOf,
  type Entry,
  type ListNode,
  type MapNode,
  type Node,
  type Slot,
  type SlotOrigin,
} from './node.js';
import type { Output } from './output.js';
import { printInline, writtenKey } from './print-flow.js';
import { blockScalar, keyText, type BlockScalar } from './print-scalar.js';

export function isBlockCollection(node: Node | undefined): node is MapNode | ListNode {
  return node !== undefined && node.kind !== 'scalar' && !node.flow && slotsOf(node).length > 0;
}

/** Returns the value that a slot was written with, or nothing for an alias. */
function writtenValue(origin: SlotOrigin | undefined): Node | undefined {
  return origin?.properties?.alias === undefined ? origin?.parsed?.value : undefined;
}

function isWrittenInline(origin: SlotOrigin): boolean {
  const value = writtenValue(origin);
  return !isBlockCollection(value) && !(value?.kind === 'scalar' && isBlockStyle(value.style));
}

/** With `isCompact`, the first slot continues the line of a list's dash. */
export function printBlock(
  out: Output,
  node: MapNode | ListNode,
  column: number,
  isCompact = false,
): void {
  const isMap = node.kind === 'map';
  const slots = isMap ? out.entriesOf(node) : node.items;
  slots.forEach((slot, index) => {
    const inPlace = originAt(out, slot, column);
    if (index > 0 || !isCompact) {
      printLead(out, slot, inPlace, column);
      out.write(' '.repeat(column));
    }
    if (inPlace && isCopied(slot, inPlace)) {
      out.copy(inPlace, inPlace.keyStart, inPlace.end);
      noteOpenScalar(out, slot);
      return;
    }
    const key = isMap ? writtenKey(slot as Entry, slot.origin) : '-';
    out.write(key ?? `${keyText((slot as Entry).key, 'block')}:`);
    printValue(out, slot, column, isMap);
    printBelow(out, slot, inPlace, column);
  });
}

function noteOpenScalar(out: Output, slot: Slot): void {
  let last = slot;
  while (last.below === '' && isBlockCollection(last.value))
    last = slotsOf(last.value).at(-1) ?? last;
  const { value, origin } = last;
  if (last.below !== '' || value.kind !== 'scalar' || !isBlockStyle(value.style) || !origin) return;
  const keepsBlanks = origin.source.text.slice(origin.valueStart, origin.tailStart).includes('+');
  out.openScalar = { column: value.origin?.column ?? origin.column + 1, keepsBlanks };
}

/** Tells whether the value starts on the line of its dash. */
function startsCompact(
  out: Output,
  slot: Slot,
  value: MapNode | ListNode,
  column: number,
): boolean {
  const first = value.kind === 'map' ? out.entriesOf(value)[0] : value.items[0];
  const inPlace = first && originAt(out, first, column);
  const isInGap =
    first && !inPlace?.ownLine && (isCopied(first, inPlace) || keepsGap(first, inPlace));
  if (slot.inline !== '' || (first?.above && !isInGap)) return false;
  const { anchor, tag } = slot.origin?.properties ?? {};
  if (anchor !== undefined || tag !== undefined) return false;
  const home = out.homeOrigin(slot, false);
  return !home || !isBlockCollection(writtenValue(home)) || home.tailStart === home.valueStart;
}

function holdsComments(out: Output, node: Node): boolean {
  return slotsOf(node).some(
    (slot) =>
      slot.above + slot.inline + slot.below !== '' ||
      (!out.aliasFor(slot) && holdsComments(out, slot.value)),
  );
}

/** A one-line flow collection has no room for a comment, so it becomes a block when it gets one. */
function blockFormOf(out: Output, node: Node): MapNode | ListNode | undefined {
  if (node.kind === 'scalar' || slotsOf(node).length === 0) return undefined;
  if (!node.flow) return node;
  const { origin } = node;
  if (origin?.parsed === node || !holdsComments(out, node)) return undefined;
  return origin?.source.text.slice(origin.start, origin.end).includes('\n') ? undefined : node;
}

/** A comment between a key and its value counts as `above`, and stays there while that is unchanged. */
function gapComments(origin: SlotOrigin | undefined): string {
  if (!origin || origin.parsed?.above === '' || isBlockCollection(writtenValue(origin))) return '';
  return commentsIn(origin.source.text.slice(origin.markEnd, origin.valueStart));
}

function keepsGap(slot: Slot, inPlace: SlotOrigin | undefined): boolean {
  const isSame = slot.value === inPlace?.parsed?.value && slot.above === inPlace.parsed.above;
  return isSame && !inPlace.linked && isWrittenInline(inPlace) && gapComments(inPlace) !== '';
}

function isCopied(slot: Slot, inPlace: SlotOrigin | undefined): boolean {
  return inPlace?.parsed === slot && !inPlace.linked;
}

function originAt(out: Output, slot: Slot, column: number): SlotOrigin | undefined {
  const home = out.homeOrigin(slot, false);
  return home?.column === column ? home : undefined;
}

function printLead(out: Output, slot: Slot, inPlace: SlotOrigin | undefined, column: number): void {
  const { origin } = slot;
  const hasLead = origin !== undefined && origin.ownLine && !origin.inFlow;
  const written = hasLead
    ? origin.source.text.slice(origin.start, origin.keyStart - origin.column)
    : '';
  const { above } = slot;
  const isLeadWhole = !gapComments(inPlace) || keepsGap(slot, inPlace) || isCopied(slot, inPlace);
  if (inPlace && above === inPlace.parsed?.above && isLeadWhole) {
    out.writeTrivia(written, column);
  } else if (above !== '' || written !== '') {
    const indent = ' '.repeat(column);
    out.writeTrivia(out.commentLines(above, written, indent, inPlace !== undefined), column);
  }
}

function printBelow(
  out: Output,
  slot: Slot,
  inPlace: SlotOrigin | undefined,
  column: number,
): void {
  if (slot.below === '') return;
  const written = inPlace?.source.text.slice(inPlace.lineEnd, inPlace.end) ?? '';
  const indent = ' '.repeat(column + out.fileStyle.mapStep);
  const isSame = slot.below === inPlace?.parsed?.below;
  out.writeTrivia(
    isSame ? written : out.commentLines(slot.below, written, indent, true),
    column + 1,
  );
}

function printValue(out: Output, slot: Slot, column: number, isEntry: boolean): void {
  const { value } = slot;
  const [home, inPlace] = [out.homeOrigin(slot, false), originAt(out, slot, column)];
  const written = home?.source.text.slice(home.markEnd, home.valueStart) ?? '';
  const isPlainGap =
    written !== '' && !written.includes('#') && (inPlace || !written.includes('\n'));
  const gap =
    home && isWrittenInline(home) && (isPlainGap || keepsGap(slot, inPlace)) ? written : undefined;
  const endLine = (): void => {
    out.write(out.tail(slot, home));
    const ownBreak = home && home.source.text[home.tailEnd] === '\r' ? '\r\n' : '\n';
    out.write(home && home.tailStart !== home.valueStart ? ownBreak : out.fileStyle.lineBreak);
  };

  const alias = out.aliasFor(slot);
  if (alias) {
    out.write((gap ?? ' ') + alias);
    return endLine();
  }
  out.withProperties(slot, (properties, areUnchanged) => {
    const block = blockFormOf(out, value);
    if (block) {
      const nested = column + nestedStep(out, slot, block, isEntry);
      const isCompact = !isEntry && startsCompact(out, slot, block, nested);
      const wasNested = home && areUnchanged && isBlockCollection(writtenValue(home));
      if (isCompact) out.write(' '.repeat(nested - column - 1));
      else {
        out.write(
          wasNested && properties
            ? home.source.text.slice(home.markEnd, home.tailStart)
            : properties,
        );
        endLine();
      }
      return printBlock(out, block, nested, isCompact);
    }
    const step = scalarStep(out, home);
    const lines = value.kind === 'scalar' ? blockScalar(value, column + step, step) : undefined;
    if (lines) {
      out.write(`${properties} ${lines.header}`);
      endLine();
      const isCopy = inPlace !== undefined && value === writtenValue(inPlace);
      return printLines(out, lines, column + step, isCopy ? inPlace : undefined);
    }
    const isEmpty = value.kind === 'scalar' && value.value === null && value.text === '';
    if (isEmpty) out.write(properties);
    else out.write(areUnchanged && gap !== undefined && /\s$/.test(gap) ? gap : `${properties} `);
    const previous = inPlace && isWrittenInline(inPlace) ? writtenValue(inPlace) : undefined;
    if (inPlace && value === previous && value.kind === 'scalar')
      out.copy(inPlace, inPlace.valueStart, inPlace.valueEnd);
    else
      printInline(out, value, {
        indent: ' '.repeat(column),
        previous,
        inFlow: false,
        isTall: false,
      });
    endLine();
  });
}

function printLines(
  out: Output,
  { header, lines }: BlockScalar,
  column: number,
  unchanged: SlotOrigin | undefined,
): void {
  if (unchanged?.source.text.slice(unchanged.valueStart, unchanged.tailStart) === header) {
    out.copy(
      unchanged,
      unchanged.source.text.indexOf('\n', unchanged.tailEnd) + 1,
      unchanged.valueEnd,
    );
  } else {
    out.write(lines.map((line) => line + out.fileStyle.lineBreak).join(''));
  }
  out.openScalar = { column, keepsBlanks: header.includes('+') };
}

function scalarStep(out: Output, home: SlotOrigin | undefined): number {
  const previous = writtenValue(home);
  const wasBlock = previous?.kind === 'scalar' && isBlockStyle(previous.style);
  return wasBlock && home && previous.origin
    ? previous.origin.column - home.column
    : out.fileStyle.mapStep;
}

/** How far a nested collection stands from its key or dash: as it did, else by the file's style. */
function nestedStep(out: Output, slot: Slot, value: MapNode | ListNode, isEntry: boolean): number {
  const { origin } = slot;
  const previous = origin?.inFlow ? undefined : writtenValue(origin);
  const wasAlike = isBlockCollection(previous) && previous.kind === value.kind;
  const own =
    wasAlike && origin && previous.origin ? previous.origin.column - origin.column : undefined;
  if (!isEntry) return out.isHome(origin) && own !== undefined && own >= 2 ? own : 2;
  if (out.isHome(origin) && own !== undefined) return own;
  return value.kind === 'map' ? out.fileStyle.mapStep : (out.fileStyle.listStep ?? own ?? 0);
}
