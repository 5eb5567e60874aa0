/** What a person changed, so that a function can't replace it unnoticed. */
import { valueAt } from '../fields/access.js';
import { diffFields, type FieldChange } from '../fields/diff.js';
import { overlaps, startsWith, type FieldPath } from '../fields/path.js';
import { withoutBookkeeping } from '../merge/bookkeeping.js';
import { earlierForms } from '../merge/match.js';
import { overrideLines } from '../package/overrides.js';
import type { Package } from '../package/package.js';
import type { Resource } from '../package/resource.js';
import type { Schema } from '../schema/schema.js';
import { sameValue } from '../yaml/equality.js';
import type { MapNode } from '../yaml/node.js';
import { generatedName } from './generated.js';

/** Resources are known by their place in the package that is being rendered. */
export interface Edits {
  /** There are no edits, so nothing needs to be compared. */
  readonly isEmpty: boolean;
  /** The path of the edit that a function's change replaces, if it replaces one. */
  replacedBy(id: number, change: FieldChange, schema: Schema | undefined): FieldPath | undefined;
  /** Tells whether a person added the resource or changed any of it. */
  isEdited(id: number): boolean;
  /** Tells whether a person deleted the resource of this `generatedName`. */
  isDeleted(name: string): boolean;
  /** The override lines that have not been through a render yet. */
  newOverrides(id: number): readonly string[];
}

export const NO_EDITS: Edits = {
  isEmpty: true,
  replacedBy: () => undefined,
  isEdited: () => false,
  isDeleted: () => false,
  newOverrides: () => [],
};

export function bothEdits(first: Edits, second: Edits): Edits {
  return {
    isEmpty: first.isEmpty && second.isEmpty,
    replacedBy: (...change) => first.replacedBy(...change) ?? second.replacedBy(...change),
    isEdited: (id) => first.isEdited(id) || second.isEdited(id),
    isDeleted: (name) => first.isDeleted(name) || second.isDeleted(name),
    newOverrides: (id) => [...first.newOverrides(id), ...second.newOverrides(id)],
  };
}

/** The list's path, where a change adds or removes an item that has no key. */
export function sequenceOf({ path, before, after }: FieldChange): FieldPath | undefined {
  const last = path.at(-1);
  return typeof last === 'object' && last.kind === 'index' && !(before && after)
    ? path.slice(0, -1)
    : undefined;
}

/** The differences between the last rendered content and what was submitted. */
export class SubmittedEdits implements Edits {
  readonly isEmpty = false;
  private readonly changes = new Map<number, readonly FieldChange[]>();
  private pairs: { earlier: Map<Resource, Resource>; deleted: Set<string> } | undefined;

  constructor(
    private readonly previous: Package,
    private readonly submitted: Package,
  ) {}

  // Edits are found on first use, since most writes meet no function that changes anything.
  private get paired(): NonNullable<SubmittedEdits['pairs']> {
    if (this.pairs) return this.pairs;
    const earlier = earlierForms(this.previous, this.submitted);
    const kept = new Set(earlier.values());
    const deleted = new Set(
      this.previous.resources
        .filter((each) => !kept.has(each))
        .map(({ root }) => generatedName(root)),
    );
    return (this.pairs = { earlier, deleted });
  }

  private roots(id: number): [before: MapNode | undefined, now: MapNode | undefined] {
    const resource = this.submitted.resources[id];
    const earlier = resource && this.paired.earlier.get(resource);
    return [
      earlier && withoutBookkeeping(earlier.root),
      resource && withoutBookkeeping(resource.root),
    ];
  }

  replacedBy(id: number, change: FieldChange, schema: Schema | undefined): FieldPath | undefined {
    const [before, now] = this.roots(id);
    if (!now || before === now) return undefined;
    const edits = this.changes.get(id) ?? diffFields(before, now, schema);
    this.changes.set(id, edits);

    const list = sequenceOf(change);
    if (list) {
      const undoes = (edit: FieldChange): boolean =>
        startsWith(edit.path, list)
          ? sameValue(edit.before, change.after) && sameValue(edit.after, change.before)
          : overlaps(edit.path, list) && change.before !== undefined;
      return edits.some(undoes) ? list : undefined;
    }
    const submitted = valueAt(now, change.path, schema);
    const isEdit =
      sameValue(submitted, change.before) &&
      !sameValue(submitted, valueAt(before, change.path, schema)) &&
      edits.some(
        (edit) => !edit.isReorder === !change.isReorder && overlaps(edit.path, change.path),
      );
    return isEdit ? change.path : undefined;
  }

  isEdited(id: number): boolean {
    return !sameValue(...this.roots(id));
  }

  isDeleted(name: string): boolean {
    return this.paired.deleted.has(name);
  }

  newOverrides(id: number): readonly string[] {
    const resource = this.submitted.resources[id];
    const lines = overrideLines(resource?.root);
    if (!resource || lines.length === 0) return [];
    const known = overrideLines(this.paired.earlier.get(resource)?.root);
    return lines.filter((line) => !known.includes(line));
  }
}
