/** Takes out of one resource what functions and bindings wrote, by its blame. */
import { originsAt, type Origin, type Origins } from '../blame/origins.js';
import { earlierPositions } from '../blame/follow.js';
import { keyedItems } from '../fields/lists.js';
import type { FieldPath, PathStep } from '../fields/path.js';
import { patternOf } from '../functions/setters/pattern.js';
import { fieldSchema, type Schema } from '../schema/schema.js';
import { withEntries, withItems, withValue } from '../yaml/edit.js';
import { nodeAt, textAt, type ListNode, type MapNode, type Node, type Slot } from '../yaml/node.js';

/** A resource is nothing without these, so a function's value stands in where the blueprint has none. */
const NEEDED_KEYS: readonly unknown[] = ['name', 'namespace', 'image'];

export interface FieldForms {
  /** The value as the site holds it. */
  readonly rendered: Node | undefined;
  readonly original: Node | undefined;
  readonly origins: Origins;
  readonly schema: Schema | undefined;
  readonly path: FieldPath;
}

export function isRendered({ kind }: Origin): boolean {
  return kind === 'function' || kind === 'binding';
}

function innerOrigins({ below = new Map() }: Origins): Origins[] {
  // A negative address names who rearranged the value, and is no part of it.
  return [...below].flatMap(([at, inner]) => (typeof at === 'number' && at < 0 ? [] : inner));
}

const isAllRendered = (origins: Origins): boolean =>
  isRendered(origins.origin) && innerOrigins(origins).every(isAllRendered);

function scalarPaths(node: Node, path: FieldPath): FieldPath[] {
  if (node.kind !== 'map') return node.kind === 'scalar' ? [path] : [];
  return node.entries.flatMap(({ key, value }) => scalarPaths(value, [...path, key]));
}

export class Unrendering {
  readonly written: { readonly path: FieldPath; readonly origin: Origin }[] = [];
  /** These scalars have given way to the blueprint's, or to nothing. */
  readonly replaced: FieldPath[] = [];

  /** A function sets the whole of each of `pinnedImages`, its tag included. */
  constructor(private readonly pinnedImages: ReadonlySet<string | undefined>) {}

  map(node: MapNode, { rendered, original, origins, schema, path }: FieldForms): MapNode {
    const entries = node.entries.flatMap((entry) =>
      this.slot(entry, {
        rendered: nodeAt(rendered, entry.key),
        original: nodeAt(original, entry.key),
        origins: originsAt(origins, entry.key),
        schema: fieldSchema(schema, entry.key),
        path: [...path, entry.key],
      }),
    );
    return withEntries(node, entries);
  }

  private list(node: ListNode, { rendered, original, origins, schema, path }: FieldForms): Node {
    const positions = original?.kind === 'list' ? earlierPositions(original, node, schema) : [];
    const keyed = keyedItems(node, schema);
    const itemOf = (list: Node | undefined, at = -1): Node | undefined =>
      list?.kind === 'list' ? list.items[at]?.value : undefined;
    const items = node.items.flatMap((slot, index) => {
      const keys = keyed?.[index]?.keys;
      const step: PathStep = keys ? { kind: 'keys', keys } : { kind: 'index', index };
      return this.slot(slot, {
        rendered: itemOf(rendered, index),
        original: itemOf(original, positions[index]),
        origins: originsAt(origins, index),
        schema: schema?.items,
        path: [...path, step],
      });
    });
    return withItems(node, items);
  }

  private slot<S extends Slot>(slot: S, forms: FieldForms): S[] {
    const { value: node } = slot;
    const { rendered, original, origins, path } = forms;
    const isPinned = path.at(-1) === 'image' && this.pinnedImages.has(textAt(rendered));
    if (!isPinned && !isAllRendered(origins)) {
      if (node.kind === 'scalar' || (!origins.below && this.pinnedImages.size === 0)) return [slot];
      return [
        withValue(slot, node.kind === 'map' ? this.map(node, forms) : this.list(node, forms)),
      ];
    }
    // The function only put the site's terms on a value, and those are off again.
    const isTranslated = node !== rendered && innerOrigins(origins).length === 0;
    const isWhollyWritten = isPinned || origins.origin.kind === 'binding' || patternOf(slot);
    if (isTranslated && !isWhollyWritten) return [slot];
    this.written.push({ path, origin: origins.origin });
    if (!original && (NEEDED_KEYS.includes(path.at(-1)) || patternOf(slot))) return [slot];
    this.replaced.push(...scalarPaths(node, path));
    return original ? [withValue(slot, original)] : [];
  }
}
