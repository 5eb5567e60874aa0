/** Walks a resource's scalars, with what decides whether one may hold a blank. */
import { keyedItems } from '../fields/lists.js';
import type { Resource } from '../package/resource.js';
import { schemaOf } from '../package/schemas.js';
import type { SchemaRegistry } from '../schema/registry.js';
import { fieldSchema, type Schema } from '../schema/schema.js';
import { sameValue } from '../yaml/equality.js';
import { nodeAt, type ListNode, type Node, type Scalar } from '../yaml/node.js';

export interface ScalarPlace {
  readonly node: Scalar;
  /** The keys of the maps above it. */
  readonly keys: readonly string[];
  readonly schema: Schema | undefined;
  /** A schema above it has rules that look at the values below, so it can't be checked alone. */
  readonly isEntangled: boolean;
  /** It is an item of a list, or the key of one, and so lines up the list's items in a merge. */
  readonly identifies: boolean;
  /** Upstream changed neither it, nor a list around it whose items have no keys. */
  readonly isLeftAlone: boolean;
  /** This is base's value, where keys lead to it. Within other lists, there is none to name. */
  readonly base: Node | undefined | 'unknown';
}

/** What base and upstream hold at a place, or whether they agreed on the list around it. */
type Counterparts = readonly [base: Node | undefined, upstream: Node | undefined] | boolean;

/** An item or a resource that a side lacks may be matched by how many of its values agree. */
function both(base: Node | undefined, upstream: Node | undefined): Counterparts {
  return base && upstream ? [base, upstream] : false;
}

function itemsOf(list: ListNode, schema: Schema | undefined, sides: Counterparts): Counterparts[] {
  const own = schema?.listKeys && keyedItems(list, schema);
  const keyed = (side: Node | undefined): Map<string, Node | undefined> | undefined => {
    const ids = side?.kind === 'list' ? keyedItems(side, schema) : undefined;
    return ids && new Map(ids.map(({ id }, at) => [id, (side as ListNode).items[at]?.value]));
  };
  const [base, upstream] = typeof sides === 'boolean' || !own ? [] : sides.map(keyed);
  if (own && base && upstream) return own.map(({ id }) => both(base.get(id), upstream.get(id)));
  const agree = typeof sides === 'boolean' ? sides : sameValue(...sides);
  return list.items.map(() => agree);
}

function looksBelow({ constraints: limits }: Schema = {}): boolean {
  return Boolean(limits?.allOf ?? limits?.anyOf ?? limits?.oneOf ?? limits?.not ?? limits?.enum);
}

/** `enters` may pass over a part of the resource that holds nothing of interest. */
export function scalarPlaces(
  { root }: Resource,
  schemas: SchemaRegistry,
  [base, upstream]: readonly (Resource | undefined)[],
  enters: (node: Node) => boolean,
): ScalarPlace[] {
  const places: ScalarPlace[] = [];
  type Above = Pick<ScalarPlace, 'keys' | 'schema' | 'isEntangled' | 'identifies'>;
  const visit = (
    node: Node,
    above: Above,
    sides: Counterparts,
    listKeys?: readonly string[],
  ): void => {
    if (!enters(node)) return;
    const { keys, schema } = above;
    const isEntangled = above.isEntangled || looksBelow(schema);
    if (node.kind === 'scalar') {
      const isLeftAlone = typeof sides === 'boolean' ? sides : sameValue(...sides);
      places.push({
        node,
        ...above,
        isLeftAlone,
        base: typeof sides === 'boolean' ? 'unknown' : sides[0],
      });
    } else if (node.kind === 'list') {
      const inner = { keys, schema: schema?.items, isEntangled, identifies: true };
      const counterparts = itemsOf(node, schema, sides);
      node.items.forEach(({ value }, at) =>
        visit(value, inner, counterparts[at] ?? false, schema?.listKeys),
      );
    } else {
      for (const { key, value } of node.entries) {
        const identifies = listKeys?.includes(key) ?? false;
        const inner = {
          keys: [...keys, key],
          schema: fieldSchema(schema, key),
          isEntangled,
          identifies,
        };
        visit(
          value,
          inner,
          typeof sides === 'boolean' ? sides : [nodeAt(sides[0], key), nodeAt(sides[1], key)],
        );
      }
    }
  };
  const top = { keys: [], schema: schemaOf(root, schemas), isEntangled: false, identifies: false };
  visit(root, top, both(base?.root, upstream?.root));
  return places;
}
