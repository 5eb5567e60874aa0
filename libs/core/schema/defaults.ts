import { fromJson } from '../yaml/json.js';
import { entry, isNull, type Node } from '../yaml/node.js';
import { fieldSchema, type Schema } from './schema.js';

/** A value as the API server validates it: with nulls dropped, and then defaults filled in. */
export function withDefaults(node: Node, schema: Schema | undefined): Node {
  if (!schema || node.kind === 'scalar') return node;
  if (node.kind === 'list') {
    const items = node.items.map((slot) => ({
      ...slot,
      value: withDefaults(slot.value, schema.items),
    }));
    return { ...node, items };
  }
  const entries = node.entries.flatMap((each) => {
    const field = fieldSchema(schema, each.key);
    if (isNull(each.value) && !field?.nullable) return [];
    return { ...each, value: withDefaults(each.value, field) };
  });
  const given = new Set(entries.map(({ key }) => key));
  for (const [key, field] of schema.properties ?? []) {
    if (field.default === undefined || given.has(key)) continue;
    entries.push(entry(key, withDefaults(fromJson(field.default), field)));
  }
  return { ...node, entries };
}
