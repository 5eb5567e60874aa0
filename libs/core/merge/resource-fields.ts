/** The fields of a resource that both sides have: locks, overrides and functions decide before people must. */
import { locate, putAt, valueAt, type Located } from '../fields/access.js';
import type { FieldChange } from '../fields/diff.js';
import { formatPath, hasIndex, overlaps, startsWith, type FieldPath } from '../fields/path.js';
import { KeysMemo } from '../memoise.js';
import { overrideLines, overridesOf } from '../package/overrides.js';
import { isKptfile } from '../package/resource.js';
import { isWholeBlock } from '../yaml/blocks.js';
import { setKey } from '../yaml/edit.js';
import { sameContent, sameValue } from '../yaml/equality.js';
import { isString, item, nodeAt, type MapNode, type Node } from '../yaml/node.js';
import { withoutBookkeeping } from './bookkeeping.js';
import { addsComments } from './comments.js';
import {
  rootField,
  type Field,
  type FieldHost,
  type Values,
  type WrittenKeys,
} from './field-host.js';
import { FieldMerge } from './fields.js';
import { functionWrote } from './function-values.js';
import { chosenValue } from './ledger.js';
import { LOCKED, withLockedValues } from './locks.js';
import type { Matched } from './matched.js';
import type { ChangedKey } from './override-lines.js';
import { POINTER_KEYS } from './owned-fields.js';
import type { Three } from './sides.js';

/** The lists whose items grant access: a blend of two could allow what neither did. */
const RULE_LISTS: ReadonlyMap<string, readonly string[]> = new Map([
  ['Role', ['rules']],
  ['ClusterRole', ['rules']],
  ['NetworkPolicy', ['spec.ingress', 'spec.egress']],
]);

const quietMerges = new KeysMemo<{ readonly merged: MapNode; readonly wantsRendering: boolean }>();

export class ResourceFields implements FieldHost {
  /** Upstream's changes that gave way to an override, each from local's value to upstream's. */
  readonly heldByOverrides: FieldChange[] = [];
  changedKeys: ChangedKey[] = [];
  /** Counts the conflicts, notes and changed keys, even those that a function's value settles. */
  private events = 0;
  private wishesForRendering = 0;

  constructor(private readonly matched: Matched) {}

  merge(upstream: MapNode, local: MapNode): MapNode {
    const { plain, schema, locks, setting } = this.matched;
    const merged = sameContent(plain.base, upstream)
      ? local
      : new FieldMerge(this).map(
          plain.base,
          this.withOverridden(upstream),
          local,
          rootField(schema),
        );
    return withLockedValues(
      this.withLockedKeys(merged, upstream),
      upstream,
      locks,
      schema,
      ({ path, before, after }) => {
        const values = { base: valueAt(plain.base, path, schema), upstream: after, local: before };
        if (!this.isFunctionValue(path, values))
          setting.ledger.overrule(this.matched.clashAt(path, LOCKED, values));
      },
    );
  }

  /** Undoes local's change of a key that a lock names, or the lock would bring the item back as a second one. */
  private withLockedKeys(merged: MapNode, upstream: MapNode): MapNode {
    const { plain, schema, setting } = this.matched;
    let root = merged;
    for (const [from, to] of this.changedKeys) {
      const step = from.at(-1);
      const isLocked = this.lockedPlaces().some(({ path, slot }) => slot && startsWith(path, from));
      const [model, own] = [valueAt(upstream, from, schema), valueAt(root, to, schema)];
      if (!isLocked || own?.kind !== 'map' || typeof step !== 'object' || step.kind !== 'keys')
        continue;
      let restored = own;
      for (const [key] of step.keys) {
        const path = [...from, key];
        const values = {
          base: valueAt(plain.base, path, schema),
          upstream: nodeAt(model, key),
          local: nodeAt(own, key),
        };
        if (sameValue(values.upstream, values.local)) continue;
        setting.ledger.overrule(this.matched.clashAt(path, LOCKED, values));
        restored = setKey(restored, key, values.upstream);
      }
      root = putAt(root, to, restored, schema);
      this.changedKeys = this.changedKeys.filter(([path]) => path !== from);
    }
    return root;
  }

  /** Returns upstream as if it had left alone the unlocked fields that local overrides. */
  private withOverridden(upstream: MapNode): MapNode {
    const { plain, sides, schema, setting } = this.matched;
    if (!setting.options.holdsOverrides || !plain.base) return upstream;
    const inherited = overrideLines(sides.base?.root);
    const own = overridesOf(sides.local?.root).filter(
      ({ line, fault }) => !fault && !inherited.includes(line),
    );
    let root = upstream;
    for (const { path, slot } of own.flatMap((override) =>
      locate(plain.local, override.path, schema),
    )) {
      const [before, after] = [valueAt(plain.base, path, schema), valueAt(root, path, schema)];
      if (sameValue(before, after) || sameValue(after, slot?.value)) continue;
      const isLocked = this.lockedPlaces().some((lock) => overlaps(lock.path, path));
      if (isLocked || !valueAt(root, path.slice(0, -1), schema)) continue;
      this.heldByOverrides.push({ path, before: slot?.value, after });
      root = putAt(root, path, before, schema);
    }
    return root;
  }

  get writtenKeys(): WrittenKeys | undefined {
    return this.matched.setting.writtenKeys;
  }

  private lockedPlaces(): Located[] {
    const { locks, plain, schema } = this.matched;
    return locks.flatMap((lock) => locate(plain.upstream, lock, schema));
  }

  isFunctionValue(path: FieldPath, values: Values): boolean {
    const { sides, schema, setting } = this.matched;
    const source = sides.base ?? sides.upstream;
    const rendered = source && setting.options.rendering?.(source);
    if (!rendered) return false;
    const [before, { local }] = [sides.base ? values.base : values.upstream, values];
    if (local && (sameValue(local, before) || addsComments(before && item(before), item(local))))
      return false;
    return functionWrote(withoutBookkeeping(rendered), path, schema, before, local);
  }

  isUpstreamRendered(path: FieldPath, local: Node): boolean {
    const { sides, schema, setting } = this.matched;
    if (hasIndex(path) || !sides.upstream) return false;
    this.events++;
    setting.ledger.wantsUpstreamRendered = true;
    return sameValue(
      valueAt(setting.options.rendering?.(sides.upstream) ?? undefined, path, schema),
      local,
    );
  }

  /** A resource or a block that merges with no event does so alike in every package that holds it. */
  reusing({ base, upstream, local }: Three<MapNode>, field: Field, merge: () => MapNode): MapNode {
    const { path, schema } = field;
    const isShared = path.length === 0 || (path.length === 1 && isWholeBlock(local));
    if (!isShared || this.writtenKeys?.size || this.isKptfile) return merge();
    const { sides, setting } = this.matched;
    const rendered = sides.base && setting.options.rendering?.(sides.base);
    const { events, wishesForRendering } = this;
    const { merged, wantsRendering } = quietMerges.obtain(
      [local, base, upstream, schema, path[0], this.ruleLists, !rendered, this.renderedAt(path)],
      () => ({ merged: merge(), wantsRendering: this.wishesForRendering > wishesForRendering }),
      () => this.events === events,
    );
    if (wantsRendering) this.wantRendering();
    return merged;
  }

  clash(field: Field, reason: string, values: Values): Node | undefined {
    this.events++;
    const { path } = field;
    const isWhole = field.part === undefined;
    // Where both sides added the resource, local's value is upstream's, and rendered already.
    if (isWhole && !hasIndex(path) && this.isFunctionValue(path, values))
      return this.matched.sides.base ? values.upstream : values.local;
    if (isWhole && isString(values.local) && this.isUpstreamRendered(path, values.local))
      return values.local;
    const { ledger } = this.matched.setting;
    const isRemoval = isWhole && !values.local;
    const decides = ({ path: locked, slot }: Located): boolean =>
      startsWith(path, locked) || (slot !== undefined && isRemoval && startsWith(locked, path));
    if (!this.lockedPlaces().some(decides))
      return chosenValue(ledger.decide(this.matched.clashIn(field, reason, values)), values);
    ledger.overrule(this.matched.clashIn(field, `${reason}, and ${LOCKED}`, values));
    return chosenValue('upstream', values);
  }

  renderedAt(path: FieldPath): Node | undefined {
    const { sides, schema, setting } = this.matched;
    const rendered = sides.base && setting.options.rendering?.(sides.base);
    return rendered && !hasIndex(path) ? valueAt(rendered, path, schema) : undefined;
  }

  wantRendering(): void {
    this.wishesForRendering++;
    this.matched.setting.ledger.wantsRendering = true;
  }

  note(path: FieldPath, message: string): void {
    this.events++;
    this.matched.note(path, message);
  }

  keyChanged(from: FieldPath, to: FieldPath): void {
    this.events++;
    this.changedKeys.push([from, to]);
  }

  private get isKptfile(): boolean {
    const { local } = this.matched.sides;
    return local !== undefined && isKptfile(local);
  }

  private get ruleLists(): readonly string[] | undefined {
    return RULE_LISTS.get(this.matched.match.local?.own.kind ?? '');
  }

  isAtomic(path: FieldPath): boolean {
    if (this.isKptfile) return POINTER_KEYS.includes(formatPath(path));
    const lists = this.ruleLists;
    return (
      lists !== undefined &&
      typeof path.at(-1) === 'object' &&
      lists.includes(formatPath(path.slice(0, -1)))
    );
  }

  isPipeline(path: FieldPath): boolean {
    return this.isKptfile && path.length === 2 && path[0] === 'pipeline';
  }

  isNew(path: FieldPath): boolean {
    const holder = path.slice(0, path.findLastIndex((step) => typeof step !== 'string') + 1);
    return valueAt(this.matched.plain.base, holder, this.matched.schema) === undefined;
  }
}
