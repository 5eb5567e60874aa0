/** Lists whose items have no key: `args`, `tolerations`, RBAC `rules`. */
import { likeness } from '../fields/likeness.js';
import { withItems } from '../yaml/edit.js';
import { sameValue } from '../yaml/equality.js';
import { slotsOf, type ListNode, type Node, type Slot } from '../yaml/node.js';
import { argumentUnits, flagInsertedTwice, flagOf, unitKey, type Unit } from './arguments.js';
import { addsComments } from './comments.js';
import type { Field, FieldMerge } from './fields.js';
import type { Side } from './outcome.js';
import { isRemoved, mergeSequence, type Piece } from './sequence.js';
import { eachSide, type Three } from './sides.js';

type Units = Three<readonly Unit[]>;
type Triple = Three<Unit | undefined>;

const OVERLAP = "both sides changed the same items, and the changes can't both apply";

function unitLikeness(a: Unit | undefined, b: Unit | undefined, areArguments: boolean): number {
  if (!a?.[0] || !b?.[0]) return 0;
  if (areArguments && (flagOf(a) ?? flagOf(b)) !== undefined)
    return flagOf(a) === flagOf(b) ? 1 : 0;
  return likeness(a[0].value, b[0].value);
}

/** A map that kept none of its several fields is another item, which the other side's edit wasn't meant for. */
function isReplaced([before]: Unit, [after]: Unit): boolean {
  return (
    before !== undefined &&
    after !== undefined &&
    slotsOf(before.value).length > 1 &&
    likeness(before.value, after.value) === 0
  );
}

/** Why one item makes its whole list a conflict, if it does. */
function itemFault(piece: Piece, triple: Triple): string | undefined {
  const { base, upstream, local } = triple;
  if (isRemoved(piece)) {
    const losesComment = local?.some((slot, index) => addsComments(base?.[index], slot));
    return losesComment ? 'upstream removed an item that has a local comment' : undefined;
  }
  if (!base || !upstream || !local) return undefined;
  const keys = new Set([base, upstream, local].map(unitKey));
  const areMaps = [base, upstream, local].every((unit) => unit[0]?.value.kind === 'map');
  return keys.size === 3 && (!areMaps || isReplaced(base, upstream) || isReplaced(base, local))
    ? OVERLAP
    : undefined;
}

function isPermutation(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && a.toSorted().join('\0') === b.toSorted().join('\0');
}

function changesAnItem(before: readonly string[], after: readonly string[]): boolean {
  const [old, now] = [new Set(before), new Set(after)];
  return before.some((key) => !now.has(key)) && after.some((key) => !old.has(key));
}

function mergeUnit(merge: FieldMerge, triple: Triple, field: Field, index: number): Slot[] {
  const { base, upstream, local } = triple;
  if (!upstream || !local) return [...(upstream ?? local ?? [])];
  const length = (base && local.length === base.length ? upstream : local).length;
  return Array.from({ length }, (_, nth) => {
    const item = { path: [...field.path, { index: index + nth }], schema: field.schema?.items };
    return merge.slot(base?.[nth], upstream[nth], local[nth], item) ?? [];
  }).flat();
}

function mergeUnits(
  merge: FieldMerge,
  units: Units,
  pieces: readonly Piece[],
  field: Field,
): Slot[] {
  let position = 0;
  const starts = units.local.map(({ length }) => (position += length) - length);
  return pieces.flatMap((piece) => {
    const triple = eachSide(piece, (index, side) => units[side][index ?? -1]);
    if (!isRemoved(piece)) return mergeUnit(merge, triple, field, starts[piece.local ?? -1] ?? 0);
    if (triple.upstream?.some((slot, nth) => addsComments(triple.base?.[nth], slot))) {
      merge.host.note(
        field.path,
        'an item was removed locally, so the comment that upstream wrote on it is left out',
      );
    }
    return [];
  });
}

export function mergeSequenceList(
  merge: FieldMerge,
  base: Node | undefined,
  lists: Three<ListNode>,
  field: Field,
): Node | undefined {
  const name = field.path.at(-1);
  const clash = (reason: string): Node | undefined =>
    merge.host.clash(field.path, reason, { ...lists, base });
  const areArguments = name === 'args' || name === 'command';
  // Two whole lists written apart are rivals, not two sets of insertions into one list.
  const areRivals = base?.kind !== 'list' && (name === 'command' || merge.host.isNew(field.path));
  if (areRivals && !sameValue(lists.upstream, lists.local))
    return clash('added on both sides, differently');

  const units = eachSide(lists, ({ items }) =>
    areArguments ? argumentUnits(items) : items.map((slot) => [slot]),
  );
  const keys = eachSide(units, (all) => all.map(unitKey));
  const alike = (side: Side, from: number, to: number): number =>
    unitLikeness(units.base[from], units[side][to], areArguments);
  const pieces = mergeSequence(keys, { isText: false, likeness: alike });
  if (!pieces) {
    if (!isPermutation(keys.base, keys.upstream) || changesAnItem(keys.base, keys.local))
      return clash(OVERLAP);
    merge.host.note(field.path, "upstream reordered the list, and local's order stands");
    return lists.local;
  }
  const flag = areArguments ? flagInsertedTwice(units, pieces) : undefined;
  if (flag) return clash(`both sides added ${flag}, with different values`);
  for (const piece of pieces) {
    const fault = itemFault(
      piece,
      eachSide(piece, (index, side) => units[side][index ?? -1]),
    );
    if (fault) return clash(fault);
  }
  return withItems(lists.local, mergeUnits(merge, units, pieces, field));
}
