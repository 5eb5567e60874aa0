import { entryAt, type Comments, type Node, type Slot } from './node.js';

function equal(
  a: Node | undefined,
  b: Node | undefined,
  sameSlot: (a: Slot, b: Slot | undefined) => boolean,
): boolean {
  if (a === b) return true;
  if (!a || !b) return false;
  switch (a.kind) {
    case 'scalar':
      return b.kind === 'scalar' && (a.value === b.value || Object.is(a.value, b.value));
    case 'list':
      return (
        b.kind === 'list' &&
        a.items.length === b.items.length &&
        a.items.every((slot, index) => sameSlot(slot, b.items[index]))
      );
    case 'map':
      return (
        b.kind === 'map' &&
        a.entries.length === b.entries.length &&
        a.entries.every((slot, index) => {
          const opposite = b.entries[index];
          return sameSlot(slot, opposite?.key === slot.key ? opposite : entryAt(b, slot.key));
        })
      );
  }
}

const sameSlotValue = (a: Slot, b: Slot | undefined): boolean => sameValue(a.value, b?.value);

/** Equal as Kubernetes reads them: style, key order and comments don't count. */
export function sameValue(a: Node | undefined, b: Node | undefined): boolean {
  return equal(a, b, sameSlotValue);
}

export function sameComments(a: Comments, b: Comments): boolean {
  return a.inline === b.inline && a.above === b.above && a.below === b.below;
}

/** Equal in values and in comments. */
export function sameContent(a: Node | undefined, b: Node | undefined): boolean {
  return equal(a, b, sameSlotContent);
}

export function sameSlotContent(a: Slot | undefined, b: Slot | undefined): boolean {
  if (a === b) return true;
  return a !== undefined && b !== undefined && sameComments(a, b) && sameContent(a.value, b.value);
}

/** A string that two nodes share exactly when they have the same value. */
export function valueKey(node: Node): string {
  switch (node.kind) {
    case 'scalar':
      return typeof node.value === 'string' ? JSON.stringify(node.value) : String(node.value);
    case 'list':
      return `[${node.items.map((slot) => valueKey(slot.value)).join()}]`;
    case 'map': {
      const pairs = node.entries.map(
        ({ key, value }) => `${JSON.stringify(key)}:${valueKey(value)}`,
      );
      return `{${pairs.sort().join()}}`;
    }
  }
}
