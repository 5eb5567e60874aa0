/** An override's value never leaves its package. */
import { locate, putAt, valueAt } from '../fields/access.js';
import { isIndex, type FieldPath } from '../fields/path.js';
import { overridesOf } from '../package/overrides.js';
import type { Schema } from '../schema/schema.js';
import { slotsOf, type MapNode, type Node } from '../yaml/node.js';

interface Blueprint {
  readonly original: Node | undefined;
  readonly schema: Schema | undefined;
}

/** A position names the same item in two forms of a list only while they are equally long. */
export function sharedPath(
  path: FieldPath,
  forms: readonly [Node, Node | undefined],
  schema: Schema | undefined,
): FieldPath {
  const end = path.findIndex((step, at) => {
    if (!isIndex(step)) return false;
    const [ours, theirs] = forms.map((root) => valueAt(root, path.slice(0, at), schema));
    return theirs !== undefined && slotsOf(ours).length !== slotsOf(theirs).length;
  });
  return end < 0 ? path : path.slice(0, end);
}

/** Takes in the maps and items that were made only to hold the value. */
function withHolders(path: FieldPath, root: MapNode, blueprint: Blueprint): FieldPath {
  const { original, schema } = blueprint;
  const above = path.slice(0, -1);
  const step = above.at(-1);
  const keys = typeof step === 'object' && step.kind === 'keys' ? step.keys.length : 0;
  const isSole = slotsOf(valueAt(root, above, schema)).length <= keys + 1;
  const isMadeForIt =
    step && isSole && valueAt(root, path, schema) && !valueAt(original, above, schema);
  return isMadeForIt ? withHolders(above, root, blueprint) : path;
}

/** An item that the override keeps out has no place of its own, so its list stands for it. */
function overriddenPaths(stored: MapNode, { original, schema }: Blueprint): FieldPath[] {
  return overridesOf(stored).flatMap(({ path, fault }) => {
    if (fault) return [];
    const present = locate(stored, path, schema).map((each) => each.path);
    if (present.length > 0) return present;
    return locate(original, path, schema).map((each) =>
      each.path.slice(
        0,
        each.path.findLastIndex((step) => typeof step !== 'string'),
      ),
    );
  });
}

/** Gives `root` with the blueprint's values where `stored` has overrides, and those places. */
export function withoutOverridden(
  root: MapNode,
  stored: MapNode,
  blueprint: Blueprint,
): { root: MapNode; paths: FieldPath[] } {
  const { original, schema } = blueprint;
  let plain = root;
  // The last goes first, so that removing an item moves none that is still to come.
  const paths = overriddenPaths(stored, blueprint)
    .reverse()
    .map((written) => {
      const path = withHolders(sharedPath(written, [plain, original], schema), plain, blueprint);
      plain = putAt(plain, path, valueAt(original, path, schema), schema);
      return path;
    });
  return { root: plain, paths };
}
