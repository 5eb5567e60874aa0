/** The three-way merge of one resource's fields. The result is local's nodes wherever they stand. */
import type { BoundItems } from '../bindings/bound-items.js';
import type { FieldPath, Step } from '../fields/path.js';
import { fieldSchema, type Schema } from '../schema/schema.js';
import { withEntries, withItems, withValue } from '../yaml/edit.js';
import { sameContent, sameSlotContent, sameValue } from '../yaml/equality.js';
import {
  entryAt,
  listOf,
  slotsOf,
  type Entry,
  type ListNode,
  type MapNode,
  type Node,
  type Slot,
} from '../yaml/node.js';
import { addsComments, withMergedComments } from './comments.js';
import { keyedIds, mayBeRekeyed, pipelineIds, setIds, type ItemIds } from './item-ids.js';
import { reasonFor } from './ledger.js';
import { oneOfClash } from './one-of.js';
import { mergeOrder } from './order.js';
import { mergeSequenceList } from './sequence-list.js';
import { eachSide, type Three } from './sides.js';
import { mergeStrings } from './strings.js';

export type Values = Three<Node | undefined>;

export interface Field {
  readonly path: FieldPath;
  readonly schema: Schema | undefined;
}

/** What the merge of fields asks of the resource that holds them. */
export interface FieldHost {
  readonly boundItems: BoundItems | undefined;
  /** Whether a value that both sides changed is one conflict, however far apart the changes are. */
  isAtomic(path: FieldPath): boolean;
  isPipeline(path: FieldPath): boolean;
  /** Whether base lacks not only this field, but the resource or list item that holds it. */
  isNew(path: FieldPath): boolean;
  /** Records a conflict, and gives the value that stands. */
  clash(path: FieldPath, reason: string, values: Values): Node | undefined;
  /** Base's value as local's pipeline leaves it, where that is known. */
  renderedAt(path: FieldPath): Node | undefined;
  /** Knowing it could change the result, though nothing is in conflict. */
  wantRendering(): void;
  note(path: FieldPath, message: string): void;
  keyChanged(from: FieldPath, to: FieldPath): void;
}

const NO_ITEMS = listOf([]);

export class FieldMerge {
  constructor(readonly host: FieldHost) {}

  slot<S extends Slot>(
    base: S | undefined,
    upstream: S | undefined,
    local: S | undefined,
    field: Field,
  ): S | undefined {
    if (sameSlotContent(base, upstream)) return local;
    if (upstream && local) {
      const value = this.value(base?.value, upstream.value, local.value, field);
      const onLost = (message: string): void => this.host.note(field.path, message);
      return value && withValue(withMergedComments(base, upstream, local, onLost), value);
    }
    const remaining = upstream ?? local;
    if (!base || !remaining) return remaining;
    if (sameValue(base.value, remaining.value)) {
      if (!addsComments(base, remaining)) return undefined;
      if (upstream)
        this.host.note(
          field.path,
          'removed locally, so the comment that upstream wrote on it is left out',
        );
      if (upstream) return undefined;
    }
    const values = { base: base.value, upstream: upstream?.value, local: local?.value };
    const value = this.host.clash(field.path, reasonFor(values), values);
    return value && withValue(remaining, value);
  }

  value(base: Node | undefined, upstream: Node, local: Node, field: Field): Node | undefined {
    if (sameContent(base, upstream)) return local;
    const values = { base, upstream, local };
    const isEdited = !sameValue(base, local);
    // `[]` and `{}` have no layout to keep.
    if (!isEdited && slotsOf(local).length === 0) return upstream;
    const differ = isEdited && !sameValue(upstream, local) && !sameValue(base, upstream);
    if (differ && this.host.isAtomic(field.path))
      return this.host.clash(field.path, reasonFor(values), values);
    if (upstream.kind === 'map' && local.kind === 'map') {
      const known = base?.kind === 'map' ? base : undefined;
      const reason = differ ? oneOfClash(known, upstream, local, field.path) : undefined;
      return reason
        ? this.host.clash(field.path, reason, values)
        : this.map(known, upstream, local, field);
    }
    if (upstream.kind === 'list' && local.kind === 'list')
      return this.list(base, upstream, local, field);
    if (!differ) return isEdited || sameValue(base, upstream) ? local : upstream;
    return mergeStrings(values) ?? this.host.clash(field.path, reasonFor(values), values);
  }

  map(
    base: MapNode | undefined,
    upstream: MapNode,
    local: MapNode,
    { path, schema }: Field,
  ): MapNode {
    const merged = new Map<string, Entry>();
    const mergeKey = (key: string): void => {
      const before = entryAt(base, key);
      const theirs = entryAt(upstream, key);
      const ours = entryAt(local, key);
      const result = sameSlotContent(before, theirs)
        ? ours
        : this.slot(before, theirs, ours, {
            path: [...path, key],
            schema: fieldSchema(schema, key),
          });
      if (result) merged.set(key, result);
    };
    for (const { key } of local.entries) mergeKey(key);
    const keptOfLocal = merged.size;
    for (const { key } of upstream.entries) if (!entryAt(local, key)) mergeKey(key);
    if (merged.size === keptOfLocal) return withEntries(local, [...merged.values()]);

    const keys = eachSide(
      { base, upstream, local },
      (map) => map?.entries.map(({ key }) => key) ?? [],
    );
    const { ids } = mergeOrder(keys, (key) => merged.has(key), 'never');
    return withEntries(
      local,
      ids.flatMap((key) => merged.get(key) ?? []),
    );
  }

  private list(
    base: Node | undefined,
    upstream: ListNode,
    local: ListNode,
    field: Field,
  ): Node | undefined {
    const lists = { base: base?.kind === 'list' ? base : NO_ITEMS, upstream, local };
    const isPipeline = this.host.isPipeline(field.path);
    const items = isPipeline
      ? pipelineIds(lists)
      : field.schema?.isSet
        ? setIds(lists)
        : keyedIds(lists, field.schema, this.host.boundItems, this.host.renderedAt(field.path));
    return items
      ? this.keyedList(lists, items, field, isPipeline)
      : mergeSequenceList(this, base, lists, field);
  }

  private keyedList(
    lists: Three<ListNode>,
    { ids, step }: ItemIds,
    field: Field,
    isPipeline: boolean,
  ): ListNode {
    const indexes = eachSide(ids, (all) => new Map(all.map((id, index) => [id, index])));
    if (!isPipeline && mayBeRekeyed(indexes)) this.host.wantRendering();
    const merged = new Map<string, Slot>();
    for (const id of new Set([...ids.local, ...ids.upstream])) {
      const at = eachSide(indexes, (index) => index.get(id) ?? -1);
      const { base, upstream, local } = eachSide(lists, ({ items }, side) => items[at[side]]);
      const isOurs = sameSlotContent(base, upstream);
      if (isOurs && (!base || !local || sameValue(base.value, local.value))) {
        if (local) merged.set(id, local);
        continue;
      }
      const steps = eachSide(
        { base, upstream, local },
        (slot, side) => slot && step(slot.value, at[side]),
      );
      const path = [...field.path, this.resultStep(steps, field.path)];
      const result = this.slot(base, upstream, local, { path, schema: field.schema?.items });
      if (result) merged.set(id, result);
    }
    const order = mergeOrder(ids, (id) => merged.has(id), isPipeline ? 'upstream' : 'local');
    if (order.isClash) {
      const winner = isPipeline ? 'upstream' : 'local';
      this.host.note(field.path, `both sides reordered the list, and ${winner}'s order stands`);
    }
    return withItems(
      lists.local,
      order.ids.flatMap((id) => merged.get(id) ?? []),
    );
  }

  /** How the result names an item, whose key one side may have changed. */
  private resultStep({ base, upstream, local }: Three<Step | undefined>, list: FieldPath): Step {
    const same = (a: Step | undefined, b: Step | undefined): boolean =>
      JSON.stringify(a) === JSON.stringify(b);
    const isKeyed = typeof local === 'object' && 'keys' in local;
    const step = (isKeyed && same(local, base) ? upstream : undefined) ??
      local ??
      upstream ?? { index: 0 };
    if (isKeyed && base && !same(base, step))
      this.host.keyChanged([...list, base], [...list, step]);
    return step;
  }
}
