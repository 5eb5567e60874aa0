import { celList, celMap, type CelValue } from '@bufbuild/cel';
import { memoise } from '../memoise.js';
import { fromJson } from '../yaml/json.js';
import type { Node, Scalar } from '../yaml/node.js';

/** A node as the value of a variable. Each is converted once, however many expressions read it. */
export const nodeValue: (node: Node) => CelValue = memoise(convert);

/** Plain data as the value of a variable. */
export function jsonValue(data: unknown): CelValue {
  return convert(fromJson(data));
}

export function listValue(nodes: readonly Node[]): CelValue {
  return celList(nodes.map(nodeValue));
}

function convert(node: Node): CelValue {
  switch (node.kind) {
    case 'map':
      return celMap(new Map(node.entries.map(({ key, value }) => [key, convert(value)])));
    case 'list':
      return celList(node.items.map((slot) => convert(slot.value)));
    case 'scalar':
      return scalarValue(node);
  }
}

/** CEL's `int` is a bigint, and doesn't add to a `double`. */
function scalarValue({ value, text }: Scalar): CelValue {
  const isInteger = typeof value === 'number' && Number.isSafeInteger(value) && !text.includes('.');
  return isInteger ? BigInt(value) : value;
}
