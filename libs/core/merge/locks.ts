import { locate, putAt, slotAt, valueAt } from '../fields/access.js';
import { diffFields, type FieldChange } from '../fields/diff.js';
import type { FieldPath } from '../fields/path.js';
import type { Schema } from '../schema/schema.js';
import type { MapNode } from '../yaml/node.js';

export const LOCKED = "upstream's policy locks it";

/** The path down to the first list item that `root` lacks: half an item would be of no use. */
function reachablePart(root: MapNode, path: FieldPath, schema: Schema | undefined): FieldPath {
  const missing = path.findIndex(
    (step, index) => typeof step !== 'string' && !valueAt(root, path.slice(0, index + 1), schema),
  );
  return missing < 0 ? path : path.slice(0, missing + 1);
}

/** Gives locked fields upstream's values, and tells `onReplaced` of each value that gave way. */
export function withLockedValues(
  merged: MapNode,
  upstream: MapNode,
  locks: readonly FieldPath[],
  schema: Schema | undefined,
  onReplaced: (change: FieldChange) => void,
): MapNode {
  let root = merged;
  for (const place of locks.flatMap((lock) => locate(upstream, lock, schema))) {
    if (!place.slot && !valueAt(root, place.path, schema)) continue;
    const path = reachablePart(root, place.path, schema);
    const model = slotAt(upstream, path, schema);
    const wanted = putAt(root, path, model?.value, schema, model);
    const changes = diffFields(root, wanted, schema);
    changes.forEach(onReplaced);
    // Replacing values one by one keeps local's layout, but only keys say for sure where they go.
    const isKeyed = ({ path: at, isReorder }: FieldChange): boolean =>
      !isReorder && at.every((step) => typeof step === 'string');
    if (!changes.every(isKeyed)) root = wanted;
    else
      for (const change of changes)
        root = putAt(
          root,
          change.path,
          change.after,
          schema,
          slotAt(upstream, change.path, schema),
        );
  }
  return root;
}
