import { memoise, memoiseAll } from '../memoise.js';
import { fieldSchema, type Schema } from '../schema/schema.js';
import { isWholeBlock } from '../yaml/blocks.js';
import { sameValue } from '../yaml/equality.js';
import { toJson, type Json } from '../yaml/json.js';
import { entryAt, type ListNode, type MapNode, type Node } from '../yaml/node.js';
import { inverted } from './align.js';
import { pairValues } from './likeness.js';
import { keyedItems } from './lists.js';
import { formatPath, type FieldPath } from './path.js';

/** An added or removed map or list is one change. A sequence's removed item goes by its old index. */
export interface FieldChange {
  readonly path: FieldPath;
  readonly before: Node | undefined;
  readonly after: Node | undefined;
  /** A keyed list's items changed places. Changes to the items are listed besides. */
  readonly isReorder?: true;
}

/**
 * The values that differ. Shared nodes are skipped, so an edit costs only its own size. Two maps are
 * compared once: the report, the changed paths and the review key of every site get the same changes.
 */
export function diffFields(
  before: Node | undefined,
  after: Node | undefined,
  schema: Schema | undefined,
  path: FieldPath = [],
): readonly FieldChange[] {
  if (before === after) return [];
  return before?.kind === 'map' && after?.kind === 'map' && path.length === 0
    ? mapChanges(before, after, schema)
    : addChanges(before, after, schema, path, []);
}

const mapChanges = memoiseAll(
  (before: MapNode, after: MapNode, schema: Schema | undefined, ...path: string[]) =>
    addChanges(before, after, schema, path, []),
);

function addChanges(
  before: Node | undefined,
  after: Node | undefined,
  schema: Schema | undefined,
  path: FieldPath,
  changes: FieldChange[],
): FieldChange[] {
  if (before?.kind === 'map' && after?.kind === 'map') {
    for (const { key, value } of after.entries) {
      const old = entryAt(before, key)?.value;
      if (path.length === 0 && old !== value && isWholeBlock(old) && value.kind === 'map') {
        for (const change of mapChanges(old, value, fieldSchema(schema, key), key))
          changes.push(change);
      } else if (!sameValue(old, value))
        addChanges(old, value, fieldSchema(schema, key), [...path, key], changes);
    }
    for (const { key, value } of before.entries) {
      if (!entryAt(after, key))
        changes.push({ path: [...path, key], before: value, after: undefined });
    }
  } else if (before?.kind === 'list' && after?.kind === 'list') {
    if (!diffKeyed(before, after, schema, path, changes))
      diffSequence(before, after, schema, path, changes);
  } else if (!sameValue(before, after)) changes.push({ path, before, after });
  return changes;
}

function diffKeyed(
  before: ListNode,
  after: ListNode,
  schema: Schema | undefined,
  path: FieldPath,
  changes: FieldChange[],
): boolean {
  const [olds, news] = [keyedItems(before, schema), keyedItems(after, schema)];
  if (!olds || !news) return false;
  const left = new Map(olds.map(({ id }, index) => [id, index]));
  let [latest, isReorder] = [-1, false];
  news.forEach(({ id, keys }, index) => {
    const old = left.get(id) ?? -1;
    left.delete(id);
    isReorder ||= old >= 0 && old < latest;
    latest = Math.max(latest, old);
    const was = before.items[old]?.value;
    const is = after.items[index]?.value;
    if (!sameValue(was, is))
      addChanges(was, is, schema?.items, [...path, { kind: 'keys', keys }], changes);
  });
  for (const index of left.values()) {
    const keys = olds[index]?.keys ?? [];
    changes.push({
      path: [...path, { kind: 'keys', keys }],
      before: before.items[index]?.value,
      after: undefined,
    });
  }
  if (isReorder) changes.push({ path, before, after, isReorder });
  return true;
}

function diffSequence(
  before: ListNode,
  after: ListNode,
  schema: Schema | undefined,
  path: FieldPath,
  changes: FieldChange[],
): void {
  const olds = before.items.map(({ value }) => value);
  const news = after.items.map(({ value }) => value);
  const pairing = pairValues(olds, news);
  const sources = inverted(pairing, news.length);
  news.forEach((value, index) => {
    const old = olds[sources[index] ?? -1];
    if (!sameValue(old, value))
      addChanges(old, value, schema?.items, [...path, { kind: 'index', index }], changes);
  });
  olds.forEach((value, index) => {
    if (pairing[index] === -1)
      changes.push({ path: [...path, { kind: 'index', index }], before: value, after: undefined });
  });
}

export interface PlainChange {
  readonly path: string;
  readonly change: 'added' | 'changed' | 'removed';
  readonly before?: Json;
  readonly after?: Json;
}

export function changeKind(before: unknown, after: unknown): PlainChange['change'] {
  return before === undefined ? 'added' : after === undefined ? 'removed' : 'changed';
}

/** A change as reports hold it. */
export const plainChange = memoise(({ path, before, after }: FieldChange): PlainChange => ({
  path: formatPath(path),
  change: changeKind(before, after),
  ...(before && { before: toJson(before) }),
  ...(after && { after: toJson(after) }),
}));
