/** The merge of one matched resource. */
import { refusal } from '../errors.js';
import { locate, putAt, valueAt, type Located } from '../fields/access.js';
import type { FieldChange } from '../fields/diff.js';
import { formatPath, overlaps, startsWith, type FieldPath } from '../fields/path.js';
import { markAsCopyOf, formatIdentity, identityOf, takesMarks } from '../package/marks.js';
import { overrideLines, overridesOf, withOverrideLines } from '../package/overrides.js';
import {
  describeResource,
  isKptfile,
  isPackageContext,
  withRoot,
  type Resource,
} from '../package/resource.js';
import { schemaOf } from '../package/schemas.js';
import type { SchemaRegistry } from '../schema/registry.js';
import type { Schema } from '../schema/schema.js';
import { sameContent, sameValue } from '../yaml/equality.js';
import { fromJson, toJson, type Json } from '../yaml/json.js';
import { item, nodeAt, slotsOf, type MapNode, type Node } from '../yaml/node.js';
import { reconcile } from '../yaml/reconcile.js';
import { withBookkeepingOf, withoutBookkeeping } from './bookkeeping.js';
import { addsComments, frameComments, mergeFrame } from './comments.js';
import { FieldMerge, type FieldHost, type Values } from './fields.js';
import { functionWrote, isUnedited } from './function-values.js';
import { reasonFor, type Clash, type Ledger } from './ledger.js';
import { LOCKED, withLockedValues } from './locks.js';
import type { Match } from './match.js';
import type { MergeOptions } from './options.js';
import type { Place, Side } from './outcome.js';
import { POINTER_KEYS, withOwnedFields } from './owned-fields.js';
import { eachSide, type Three } from './sides.js';

export interface MergeSetting {
  readonly options: MergeOptions;
  readonly schemas: SchemaRegistry;
  readonly ledger: Ledger;
}

/** The lists whose items grant access: a blend of two could allow what neither did. */
const RULE_LISTS: ReadonlyMap<string, readonly string[]> = new Map([
  ['Role', ['rules']],
  ['ClusterRole', ['rules']],
  ['NetworkPolicy', ['spec.ingress', 'spec.egress']],
]);

function mergedOverrides(sides: Three<Resource | undefined>): string[] {
  const { base, upstream, local } = eachSide(
    sides,
    (resource) => new Set(overrideLines(resource?.root)),
  );
  return [...new Set([...local, ...upstream])].filter(
    (line) => !base.has(line) || (local.has(line) && upstream.has(line)),
  );
}

export class ResourceMerge implements FieldHost {
  readonly sides: Three<Resource | undefined>;
  /** Names it as its blueprint knows it. */
  readonly identity: string;
  readonly file: string;
  readonly schema: Schema | undefined;
  /** Upstream's changes that gave way to an override, each from local's value to upstream's. */
  readonly heldByOverrides: FieldChange[] = [];
  private readonly plain: Three<MapNode | undefined>;
  private readonly locks: readonly FieldPath[];
  private readonly changedKeys: [from: string, to: string][] = [];

  constructor(
    private readonly match: Match,
    private readonly setting: MergeSetting,
  ) {
    const { base, upstream, local } = (this.sides = eachSide(
      match,
      (candidate) => candidate?.resource,
    ));
    const known = match.base ?? match.upstream ?? match.local;
    this.identity = `${known?.folder}/${known?.id}`;
    const hasMoved = local && local.file !== base?.file;
    this.file = (hasMoved ? local : (upstream ?? local ?? base))?.file ?? '';
    const { options, schemas } = setting;
    this.plain = eachSide(this.sides, (resource) => {
      const root = resource && withoutBookkeeping(resource.root);
      return root && local && options.mode !== 'refresh' ? withOwnedFields(root, local) : root;
    });
    this.schema = schemaOf((upstream ?? local ?? base)?.root, schemas);
    this.locks = (upstream && options.locks?.(upstream)) ?? [];
  }

  /** Local's resource has base's values and comments, marks aside. */
  get isUntouched(): boolean {
    const { base, local } = this.sides;
    return (
      base !== undefined &&
      local !== undefined &&
      sameContent(this.plain.base, this.plain.local) &&
      overrideLines(base.root).join() === overrideLines(local.root).join()
    );
  }

  /** Nothing where the resource is deleted. With `takesLayout`, it is upstream's as it is written. */
  run(takesLayout: boolean): Resource | undefined {
    const { base, upstream, local } = this.sides;
    let result: Resource | undefined;
    if (upstream && local)
      result = takesLayout ? this.upstreamAsWritten(upstream) : this.mergeBoth(upstream, local);
    else result = base ? this.mergeDeletion(base) : (upstream ?? local);
    if (result && result.file !== this.file) result = { ...result, file: this.file };
    return result && upstream ? this.withMarks(result, upstream) : result;
  }

  private upstreamAsWritten(upstream: Resource): Resource {
    this.noteMatch();
    return withRoot(
      upstream,
      withBookkeepingOf(upstream.root, this.plain.upstream ?? upstream.root),
    );
  }

  private mergeBoth(upstream: Resource, local: Resource): Resource {
    const { base, upstream: theirs = upstream.root, local: ours = local.root } = this.plain;
    this.noteMatch();
    const top = { path: [], schema: this.schema };
    const merged = sameContent(base, theirs)
      ? ours
      : new FieldMerge(this).map(base, this.withOverridden(theirs), ours, top);
    const locked = withLockedValues(
      merged,
      theirs,
      this.locks,
      this.schema,
      ({ path, before, after }) => {
        const values = { base: valueAt(base, path, this.schema), upstream: after, local: before };
        if (!this.isFunctionValue(path, values))
          this.setting.ledger.overrule(this.clashAt(path, LOCKED, values));
      },
    );
    const overrides = mergedOverrides(this.sides).map((line) => this.followKeys(line));
    const root = withOverrideLines(withBookkeepingOf(local.root, locked), overrides);
    const frame = mergeFrame(this.sides.base?.frame, upstream.frame, local.frame, (message) =>
      this.note([], message),
    );
    return root === local.root && frame === local.frame ? local : { file: local.file, root, frame };
  }

  /** Upstream as if it had left alone the fields that local overrides. Locks are applied afterwards. */
  private withOverridden(upstream: MapNode): MapNode {
    const { base, local } = this.plain;
    if (!this.setting.options.holdsOverrides || !base) return upstream;
    const inherited = overrideLines(this.sides.base?.root);
    const own = overridesOf(this.sides.local?.root).filter(
      ({ line, fault }) => !fault && !inherited.includes(line),
    );
    let root = upstream;
    for (const { path } of own.flatMap((override) => locate(local, override.path, this.schema))) {
      const [before, after, kept] = [base, root, local].map((side) =>
        valueAt(side, path, this.schema),
      );
      const isLocked = this.lockedPlaces().some((lock) => overlaps(lock.path, path));
      if (isLocked || sameValue(before, after) || sameValue(after, kept)) continue;
      if (!valueAt(root, path.slice(0, -1), this.schema)) continue;
      this.heldByOverrides.push({ path, before: kept, after });
      root = putAt(root, path, before, this.schema);
    }
    return root;
  }

  private lockedPlaces(): Located[] {
    return this.locks.flatMap((lock) => locate(this.plain.upstream, lock, this.schema));
  }

  /** Whether a person added, deleted, moved or changed the resource. */
  hasLocalEdits(): boolean {
    const { base, local } = this.sides;
    const rendered = base && this.setting.options.rendering?.(base);
    if (!base || !local) return local ? !isPackageContext(local.root) : rendered !== null;
    return local.file !== base.file || this.isEdited('local', rendered ?? undefined);
  }

  private noteMatch(): void {
    const { base, upstream, local } = this.sides;
    if (!base || !upstream || !local) return;
    if (this.match.isGuessed) {
      const [from, to] = [describeResource(base.root), describeResource(upstream.root)];
      this.note([], `upstream renamed ${from} to ${to}; they were matched by their content`);
    }
    if (upstream.file === base.file || upstream.file === local.file) return;
    const stays = `upstream moved it to ${upstream.file}, and it stays in local's file`;
    this.note([], local.file === base.file ? `upstream moved it here from ${base.file}` : stays);
  }

  private followKeys(line: string): string {
    // Inner keys come later, and are named below the outer ones' new values.
    return this.changedKeys.reduce(
      (path, [from, to]) => (path.startsWith(from) ? to + path.slice(from.length) : path),
      line,
    );
  }

  private mergeDeletion(base: Resource): Resource | undefined {
    const { upstream, local } = this.sides;
    const remaining = upstream ?? local;
    if (!remaining) return undefined;
    const clash = this.clashAt([], reasonFor(this.sides), this.plain);
    const rendered = this.setting.options.rendering?.(base);
    if (upstream && rendered === null) return undefined;
    if (this.locks.length > 0) {
      this.setting.ledger.overrule({ ...clash, reason: `removed locally, but ${LOCKED} in part` });
      return upstream;
    }
    if (!(local ? this.isEdited('local', rendered ?? undefined) : this.isEdited('upstream')))
      return undefined;
    const choice = this.setting.ledger.decide(clash);
    if (typeof choice === 'string') return this.sides[choice];
    if (choice.value === undefined) return undefined;
    const chosen = reconcile(remaining.root, fromJson(choice.value));
    if (chosen.kind === 'map') return { file: this.file, root: chosen, frame: remaining.frame };
    throw refusal('INVALID_RESOLUTION', [
      { severity: 'error', ...this.place([]), message: 'a resource must be a map' },
    ]);
  }

  /** Values, name and comments count; layout, file and what functions wrote don't. */
  private isEdited(name: Side, rendered?: MapNode): boolean {
    const [base, side, before, now] = [
      this.sides.base,
      this.sides[name],
      this.plain.base,
      this.plain[name],
    ];
    if (!base || !side || !before || !now) return true;
    if (frameComments(base.frame) !== frameComments(side.frame)) return true;
    if (overrideLines(base.root).join() !== overrideLines(side.root).join()) return true;
    if (!rendered || sameValue(before, now)) return !sameContent(before, now);
    return (
      !isUnedited(before, withoutBookkeeping(rendered), now) ||
      addsComments(item(before), item(now))
    );
  }

  private withMarks(result: Resource, upstream: Resource): Resource {
    const { mode } = this.setting.options;
    if (mode === 'refresh' || !takesMarks(result) || !takesMarks(upstream)) return result;
    const holders = [
      nodeAt(result.root, 'metadata'),
      nodeAt(result.root, 'metadata', 'annotations'),
    ];
    const isFlow = holders.some(
      (node) => node?.kind === 'map' && node.flow && slotsOf(node).length > 0,
    );
    const isKnown = (): boolean =>
      formatIdentity(identityOf(result.root)) === formatIdentity(identityOf(upstream.root));
    if (mode === 'folders' && isFlow && isKnown()) return result;
    return withRoot(result, markAsCopyOf(result.root, upstream.root));
  }

  place(path: FieldPath): Place {
    const { base, upstream, local } = this.sides;
    const root = (local ?? upstream ?? base)?.root;
    const resource = root && describeResource(root);
    return {
      file: this.file,
      ...(resource && { resource }),
      ...(path.length > 0 && { path: formatPath(path) }),
    };
  }

  private clashAt(path: FieldPath, reason: string, values: Values): Clash {
    const plain = eachSide(values, (node): Json | undefined => node && toJson(node));
    return { ...this.place(path), identity: this.identity, reason, values: plain };
  }

  private isFunctionValue(path: FieldPath, values: Values): boolean {
    const { base, upstream } = this.sides;
    const source = base ?? upstream;
    const rendered = source && this.setting.options.rendering?.(source);
    if (!rendered) return false;
    const before = base ? values.base : values.upstream;
    const losesComment = values.local && addsComments(before && item(before), item(values.local));
    if (losesComment || (values.local && sameValue(values.local, before))) return false;
    return functionWrote(withoutBookkeeping(rendered), path, this.schema, before, values.local);
  }

  clash(path: FieldPath, reason: string, values: Values): Node | undefined {
    const { ledger } = this.setting;
    if (this.isFunctionValue(path, values)) return values.upstream;
    if (
      this.lockedPlaces().some(
        (lock) =>
          startsWith(path, lock.path) ||
          (lock.slot && !values.local && startsWith(lock.path, path)),
      )
    ) {
      ledger.overrule(this.clashAt(path, `${reason}, and ${LOCKED}`, values));
      return values.upstream;
    }
    const choice = ledger.decide(this.clashAt(path, reason, values));
    if (choice === 'local') return values.local;
    const chosen =
      choice === 'upstream'
        ? values.upstream
        : choice.value === undefined
          ? undefined
          : fromJson(choice.value);
    const keepsLayout =
      chosen && values.local && (chosen.kind !== 'scalar' || choice !== 'upstream');
    return keepsLayout ? reconcile(values.local, chosen) : chosen;
  }

  note(path: FieldPath, message: string): void {
    this.setting.ledger.note(this.place(path), message);
  }

  keyChanged(from: FieldPath, to: FieldPath): void {
    this.changedKeys.push([formatPath(from), formatPath(to)]);
  }

  private get isKptfile(): boolean {
    return this.sides.local !== undefined && isKptfile(this.sides.local);
  }

  isAtomic(path: FieldPath): boolean {
    const [first] = path;
    if (this.isKptfile)
      return path.length === 1 && typeof first === 'string' && POINTER_KEYS.includes(first);
    if (typeof path.at(-1) === 'string') return false;
    return (
      RULE_LISTS.get(this.match.local?.own.kind ?? '')?.includes(formatPath(path.slice(0, -1))) ??
      false
    );
  }

  isPipeline(path: FieldPath): boolean {
    return this.isKptfile && path.length === 2 && path[0] === 'pipeline';
  }

  isNew(path: FieldPath): boolean {
    const holder = path.slice(0, path.findLastIndex((step) => typeof step !== 'string') + 1);
    return valueAt(this.plain.base, holder, this.schema) === undefined;
  }
}
