/** Undo takes back only what the user typed, and never a change that came from the server. */
import { history } from '@codemirror/commands';
import {
  Annotation,
  Compartment,
  StateField,
  Transaction,
  type ChangeSpec,
  type Extension,
  type Text,
} from '@codemirror/state';
import type { EditorView } from '@codemirror/view';
import { diffArrays } from 'diff';

/** Marks a change that the user didn't type. */
export const given = Annotation.define<boolean>();

const undoing = new Compartment();

/** Holds the stretches of the text that the history would change. */
const typed = StateField.define<readonly (readonly [from: number, to: number])[]>({
  create: () => [],
  update(stretches, transaction) {
    const { changes, docChanged } = transaction;
    if (!docChanged) return stretches;
    const isTyped = !transaction.annotation(given);
    const moved = stretches.map(
      ([from, to]) => [changes.mapPos(from, -1), changes.mapPos(to, 1)] as const,
    );
    if (isTyped)
      changes.iterChangedRanges((_from, _to, from, to) => {
        if (!moved.some(([start, end]) => start <= from && to <= end)) moved.push([from, to]);
      });
    return moved;
  },
});

export function ownHistory(): Extension {
  return undoing.of([history(), typed]);
}

/** Gives only the lines that differ, so that the cursor and the scroll position stay. */
function changedLines(old: Text, now: Text): ChangeSpec[] {
  const linesOf = (text: Text): string[] =>
    [...text.iterLines()].map((line, index) => (index + 1 < text.lines ? `${line}\n` : line));
  const parts = diffArrays(linesOf(old), linesOf(now), { maxEditLength: 1000 });
  if (!parts) return [{ from: 0, to: old.length, insert: now }];
  let [from, at] = [0, 0];
  return parts.flatMap(({ added, removed, value }): ChangeSpec[] => {
    const { length } = value.join('');
    const change = added
      ? { from, insert: now.slice(at, at + length) }
      : { from, to: from + length };
    if (!added) from += length;
    if (!removed) at += length;
    return added || removed ? [change] : [];
  });
}

export function showText(view: EditorView, text: string): void {
  const { state } = view;
  if (state.sliceDoc() === text) return;
  const changes = state.changes(changedLines(state.doc, state.toText(text)));
  const annotations = [given.of(true), Transaction.addToHistory.of(false)];
  // Undoing what has since been rewritten would put stray pieces into the new lines.
  const isOverwritten = state.field(typed).some(([from, to]) => changes.touchesRange(from, to));
  view.dispatch({ changes, annotations, effects: isOverwritten ? undoing.reconfigure([]) : [] });
  if (isOverwritten) view.dispatch({ effects: undoing.reconfigure([history(), typed]) });
}
