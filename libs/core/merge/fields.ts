/** The three-way merge of fields. The result is local's nodes wherever they stand. */
import { withEntries, withValue } from '../yaml/edit.js';
import { sameContent, sameSlotContent, sameValue } from '../yaml/equality.js';
import {
  entryAt,
  isNull,
  isString,
  listOf,
  mapOf,
  slotsOf,
  type Entry,
  type ListNode,
  type MapNode,
  type Node,
  type Slot,
} from '../yaml/node.js';
import { addsComments, withMergedComments } from './comments.js';
import { withDistinctContainers } from './duplicates.js';
import { entryField, SILENT_HOST, type Field, type FieldHost, type Values } from './field-host.js';
import { keyedIds, pipelineIds, setIds } from './item-ids.js';
import { mergeKeyedList } from './keyed-list.js';
import { reasonFor } from './ledger.js';
import { oneOfClash } from './one-of.js';
import { mergeOrder } from './order.js';
import { mergeSequenceList } from './sequence-list.js';
import { eachSide } from './sides.js';
import { mergeStrings } from './strings.js';

const NO_ITEMS = listOf([]);
const EMPTY = { map: mapOf([]), list: NO_ITEMS };

/** Marks come and go in annotations, so a resource without any counts as having an empty map. */
const isAnnotations = ({ path }: Field): boolean =>
  path.length === 2 && path[0] === 'metadata' && path[1] === 'annotations';

export class FieldMerge {
  constructor(readonly host: FieldHost) {}

  withHost(host: FieldHost): FieldMerge {
    return new FieldMerge(host);
  }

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
    // A null that became a collection was nothing before, so its removal took nothing away.
    if (isNull(base.value) && slotsOf(remaining.value).length > 0) return remaining;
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
    const value =
      remaining.value.kind === 'map' && isAnnotations(field)
        ? this.emptied(values, remaining.value, field)
        : this.host.clash(field, reasonFor(values), values);
    return value && withValue(remaining, value);
  }

  value(base: Node | undefined, upstream: Node, local: Node, field: Field): Node | undefined {
    if (sameContent(base, upstream)) return local;
    const values = { base, upstream, local };
    const isEdited = !sameValue(base, local);
    // `[]` and `{}` have no layout to keep.
    if (!isEdited && slotsOf(local).length === 0) return upstream;
    const differ = isEdited && !sameValue(upstream, local) && !sameValue(base, upstream);
    if (differ && this.host.isAtomic?.(field.path))
      return this.host.clash(field, reasonFor(values), values);
    if (upstream.kind === 'map' && local.kind === 'map') {
      const known = base?.kind === 'map' ? base : undefined;
      const reason = differ ? oneOfClash(known, upstream, local, field.path) : undefined;
      return reason
        ? this.host.clash(field, reason, values)
        : this.map(known, upstream, local, field);
    }
    if (upstream.kind === 'list' && local.kind === 'list') {
      const { length } = local.items;
      const grewAlike = differ && length === upstream.items.length && length > slotsOf(base).length;
      if (grewAlike && this.host.isUpstreamRendered?.(field.path, local)) return local;
      return this.list(base, upstream, local, field);
    }
    const kept = isNull(upstream) ? local : isNull(local) ? upstream : undefined;
    const wasAlike = !base || isNull(base) || base.kind === kept?.kind;
    if (kept && kept.kind !== 'scalar' && wasAlike) return this.emptied(values, kept, field);
    if (!differ) return isEdited || sameValue(base, upstream) ? local : upstream;
    if (isString(base) && isString(upstream) && isString(local)) {
      return this.besideFunctions({ base, upstream, local }, field, (own) =>
        mergeStrings(this, { base, upstream, local: own }, field),
      );
    }
    return this.host.clash(field, reasonFor(values), values);
  }

  map(base: MapNode | undefined, upstream: MapNode, local: MapNode, field: Field): MapNode {
    const merge = (): MapNode => {
      const merged = this.entries(base, upstream, local, field);
      return withDistinctContainers(this.host, merged, { upstream, local }, field);
    };
    return (base && this.host.reusing?.({ base, upstream, local }, field, merge)) ?? merge();
  }

  private entries(
    base: MapNode | undefined,
    upstream: MapNode,
    local: MapNode,
    field: Field,
  ): MapNode {
    const merged = new Map<string, Entry>();
    const mergeKey = (key: string): void => {
      const before = entryAt(base, key);
      const theirs = entryAt(upstream, key);
      const ours = entryAt(local, key);
      const result = sameSlotContent(before, theirs)
        ? ours
        : this.slot(before, theirs, ours, entryField(field, key));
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

  /** One side's collection, merged with the empty one that the other side's null stands for. */
  private emptied(values: Values, kept: MapNode | ListNode, field: Field): Node | undefined {
    const { upstream, local } = eachSide(values, (node) =>
      node === kept ? kept : EMPTY[kept.kind],
    );
    const merged = this.value(values.base, upstream, local, field);
    if (!merged || slotsOf(merged).length > 0) return merged;
    return values.local === kept ? values.upstream : values.local;
  }

  private list(
    base: Node | undefined,
    upstream: ListNode,
    local: ListNode,
    field: Field,
  ): Node | undefined {
    const { host } = this;
    const lists = { base: base?.kind === 'list' ? base : NO_ITEMS, upstream, local };
    const items = host.isPipeline?.(field.path)
      ? pipelineIds(lists)
      : field.schema?.isSet
        ? setIds(lists)
        : keyedIds(lists, field, host.writtenKeys, host.renderedAt?.(field.path));
    if (items) return mergeKeyedList(this, lists, items, field);
    return this.besideFunctions({ base, upstream, local }, field, (own) =>
      mergeSequenceList(this, base, { ...lists, local: own }, field),
    );
  }

  /**
   * No path names the parts of a string or a sequence in base's rendered form. So what functions
   * wrote is taken out of local for the merge, and put back wherever upstream left it alone.
   */
  private besideFunctions<N extends Node>(
    values: Values & { readonly local: N },
    field: Field,
    merge: (local: N) => Node | undefined,
  ): Node | undefined {
    const { base, upstream, local } = values;
    if (!base && this.host.isFunctionValue?.(field.path, values)) return upstream;
    const rendered = this.host.renderedAt?.(field.path);
    if (!base || !rendered || sameValue(rendered, base)) return merge(local);
    const silent = this.withHost(SILENT_HOST);
    const edited = silent.value(rendered, base, local, field);
    if (edited?.kind !== local.kind) return merge(local);
    const merged = sameContent(edited, base) ? upstream : merge(edited as N);
    return merged && silent.value(edited, local, merged, field);
  }
}
