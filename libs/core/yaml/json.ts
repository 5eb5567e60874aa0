/** Nodes to and from plain data. */
import { entry, item, listOf, mapOf, scalar, type Node } from './node.js';
import { narrowInteger } from './scalar-types.js';

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** What JSON can't hold (an integer past 2^53, `.inf`) comes out as its text. */
export function toJson(node: Node): Json {
  switch (node.kind) {
    case 'list':
      return node.items.map((slot) => toJson(slot.value));
    case 'map':
      // fromEntries makes `__proto__` a key like any other.
      return Object.fromEntries(node.entries.map(({ key, value }) => [key, toJson(value)]));
    case 'scalar': {
      const { value } = node;
      if (typeof value === 'bigint') return String(value);
      return typeof value === 'number' && !Number.isFinite(value) ? node.text : value;
    }
  }
}

/** Takes JSON data and bigints. A property that is `undefined` is left out. */
export function fromJson(data: unknown): Node {
  if (data === null || data === undefined) return scalar(null);
  if (Array.isArray(data)) return listOf(data.map((each) => item(fromJson(each))));
  switch (typeof data) {
    case 'bigint':
      return scalar(narrowInteger(data));
    case 'string':
    case 'number':
    case 'boolean':
      return scalar(data);
    case 'object': {
      const pairs = Object.entries(data).filter(([, value]) => value !== undefined);
      return mapOf(pairs.map(([key, value]) => entry(key, fromJson(value))));
    }
    default:
      throw new TypeError(`a ${typeof data} is not data`);
  }
}
