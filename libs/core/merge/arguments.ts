/** In `args` and `command`, a flag and the value after it are one item. */
import { valueKey } from '../yaml/equality.js';
import type { Slot } from '../yaml/node.js';
import type { Piece } from './sequence.js';
import type { Side } from './outcome.js';
import type { Three } from './sides.js';

/** One or two slots that stand or fall together. */
export type Unit = readonly Slot[];

const FLAG = /^--?[A-Za-z][^=\s]*/;

function textOf(slot: Slot | undefined): string | undefined {
  return slot?.value.kind === 'scalar' ? slot.value.text : undefined;
}

export function unitKey(unit: Unit): string {
  return unit.map(({ value }) => valueKey(value)).join();
}

export function flagOf(unit: Unit | undefined): string | undefined {
  return FLAG.exec(textOf(unit?.[0]) ?? '')?.[0];
}

export function argumentUnits(items: readonly Slot[]): Unit[] {
  const units: Slot[][] = [];
  for (const slot of items) {
    const last = units.at(-1);
    const awaitsValue =
      last?.length === 1 && flagOf(last) !== undefined && flagOf(last) === textOf(last[0]);
    const text = textOf(slot);
    if (awaitsValue && text !== undefined && text !== '--' && !FLAG.test(text)) last.push(slot);
    else units.push([slot]);
  }
  return units;
}

/** The flag that both sides inserted with different values, if there is one. */
export function flagInsertedTwice(
  units: Three<readonly Unit[]>,
  pieces: readonly Piece[],
): string | undefined {
  const inserted = (side: Side): Map<string, Set<string>> => {
    const values = new Map<string, Set<string>>();
    for (const piece of pieces) {
      const unit = units[side][piece[side] ?? -1];
      const flag = flagOf(unit);
      if (!unit || flag === undefined || flag === flagOf(units.base[piece.base ?? -1])) continue;
      values.set(flag, (values.get(flag) ?? new Set<string>()).add(unitKey(unit)));
    }
    return values;
  };
  const theirs = inserted('upstream');
  for (const [flag, ours] of inserted('local')) {
    const other = theirs.get(flag);
    if (
      other &&
      [...other].some((key) => !ours.has(key)) &&
      [...ours].some((key) => !other.has(key))
    )
      return flag;
  }
  return undefined;
}
