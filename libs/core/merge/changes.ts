/** What a merge did to local. */
import { changeKind, diffFields, plainChange, type FieldChange } from '../fields/diff.js';
import { Memo } from '../memoise.js';
import { sameFile } from '../package/files.js';
import type { Package } from '../package/package.js';
import { describeResource, type Resource } from '../package/resource.js';
import type { Schema } from '../schema/schema.js';
import { withoutBookkeeping } from './bookkeeping.js';
import type { MergeOutcome } from './merge.js';
import type { Change } from './outcome.js';
import type { ResourceMerge } from './resource.js';

/** The fields that differ between two forms of a resource, marks aside. */
export function resourceChanges(
  before: Resource,
  after: Resource,
  schema: Schema | undefined,
): readonly FieldChange[] {
  if (before.root === after.root) return [];
  return diffFields(withoutBookkeeping(before.root), withoutBookkeeping(after.root), schema);
}

const reported = new Memo<readonly FieldChange[], readonly Change[]>();

/** A resource's changes as reports hold them. One that came or went is a single change, with no value. */
function describeChanges(
  before: Resource | undefined,
  after: Resource | undefined,
  schema: Schema | undefined,
  final: Resource | undefined,
): readonly Change[] {
  const shown = after ?? before;
  if (!shown || before === after) return [];
  const { file } = shown;
  const resource = describeResource((final ?? shown).root);
  if (!before || !after) return [{ file, resource, change: changeKind(before, after) }];
  const changes = resourceChanges(before, after, schema);
  // Sites that share a resource get the very same entries, which are then stored once.
  let entries = reported.get(changes);
  if (entries?.[0]?.resource !== resource || entries[0].file !== file) {
    entries = changes.map((change) => ({ file, resource, ...plainChange(change) }));
    reported.set(changes, entries);
  }
  return entries;
}

/** `renamed` gives what later steps made of a result, so that a report calls it by one name. */
export function changesFromUpstream(
  outcome: MergeOutcome,
  local: Package,
  renamed?: (merge: ResourceMerge) => Resource | undefined,
): Change[] {
  const changes: Change[] = [];
  const accounted = new Set(outcome.otherFiles);
  for (const [merge, result] of outcome.resources) {
    const own = merge.sides.local;
    if (own) accounted.add(own.file);
    for (const change of describeChanges(own, result, merge.schema, renamed?.(merge)))
      changes.push(change);
  }
  const gone = [...local.files.keys()].filter((path) => !accounted.has(path));
  for (const file of [...outcome.otherFiles, ...gone]) {
    const [before, after] = [local.files.get(file), outcome.package.files.get(file)];
    if (!sameFile(before, after)) changes.push({ file, change: changeKind(before, after) });
  }
  return changes;
}
