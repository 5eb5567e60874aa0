/** Gives one resource what another has at one path. */
import type { Schema } from '../schema/schema.js';
import { withItems } from '../yaml/edit.js';
import { slotsOf, type MapNode } from '../yaml/node.js';
import { isBlocked, putAt, slotAt, valueAt } from './access.js';
import type { FieldPath } from './path.js';

/** Tells whether the path can be set without making half a list item, or overwriting a value. */
export function hasRoomFor(root: MapNode, path: FieldPath, schema: Schema | undefined): boolean {
  const item = path.slice(0, path.slice(0, -1).findLastIndex((it) => typeof it !== 'string') + 1);
  return valueAt(root, item, schema) !== undefined && !isBlocked(root, path, schema);
}

/** A list item keeps its position. A map or list that this empties goes, unless `source` has it. */
export function transplant(
  target: MapNode,
  source: MapNode,
  path: FieldPath,
  schema: Schema | undefined,
): MapNode {
  const slot = slotAt(source, path, schema);
  const above = path.slice(0, -1);
  const [own, theirs] = [target, source].map((root) => valueAt(root, above, schema));
  if (slot && own?.kind === 'list' && !slotAt(target, path, schema)) {
    const items = own.items.toSpliced(slotsOf(theirs).indexOf(slot), 0, slot);
    return putAt(target, above, withItems(own, items), schema);
  }
  const root = putAt(target, path, slot?.value, schema, slot);
  const isEmptied = own && !theirs && slotsOf(valueAt(root, above, schema)).length === 0;
  return isEmptied ? transplant(root, source, above, schema) : root;
}
