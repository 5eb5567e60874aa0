/** What a rebase took, what functions made of it, and which of upstream's changes didn't last. */
import { showValue } from '../control/findings.js';
import type { ControlledOutcome } from '../control/render.js';
import type { WrittenField } from '../control/step-changes.js';
import { describeConfig } from '../control/steps.js';
import { valueAt } from '../fields/access.js';
import { changeKind, plainChange, type FieldChange } from '../fields/diff.js';
import { formatPath, overlaps } from '../fields/path.js';
import { resourceChanges } from '../merge/changes.js';
import type { FunctionChange, MaskedChange } from '../merge/outcome.js';
import type { ResourceMerge } from '../merge/resource.js';
import { OVERRIDES } from '../package/overrides.js';
import { describeResource, type Resource } from '../package/resource.js';
import { sameValue } from '../yaml/equality.js';
import { toJson } from '../yaml/json.js';
import { changesOnlyHashes } from './followed-hashes.js';

export function functionChanges(written: readonly WrittenField[]): FunctionChange[] {
  return written.map((field) => {
    const { step, resource, path, before, after } = field;
    const place = {
      function: step.name,
      file: resource.file,
      resource: describeResource(resource.root),
    };
    return {
      ...place,
      ...(path.length > 0 ? plainChange(field) : { change: changeKind(before, after) }),
    };
  });
}

function masked(
  resource: Resource,
  { path, before, after }: FieldChange,
  by: string,
  remedy: string,
): MaskedChange {
  return {
    file: resource.file,
    resource: describeResource(resource.root),
    path: formatPath(path),
    ...(after && { upstream: toJson(after) }),
    ...(before && { value: toJson(before) }),
    by,
    message: `upstream changed this to ${showValue(after, resource, path)}, but ${remedy}`,
  };
}

export function maskedChanges(
  outcome: ControlledOutcome,
  merged: readonly Resource[],
  merges: readonly (ResourceMerge | undefined)[],
): MaskedChange[] {
  const isFollowed = changesOnlyHashes(merges);
  return merges.flatMap((merge, id) => {
    const [own, result, final] = [merge?.sides.local, merged[id], outcome.finalForms[id]];
    if (!merge || !own || !result || !final) return [];
    const isReal = (change: FieldChange): boolean => !isFollowed(merge, change);
    const held = merge.heldByOverrides
      .filter(isReal)
      .map((change) =>
        masked(
          final,
          change,
          'override',
          `an override keeps ${showValue(change.before, final, change.path)}. Remove its line from ${OVERRIDES} to follow upstream`,
        ),
      );
    if (final === result) return held;
    const written = outcome.written.filter(({ resource }) => resource.id === id);
    const putBack = resourceChanges(own, result, merge.schema).flatMap((change) => {
      const step = written.findLast(({ path }) => overlaps(path, change.path))?.step;
      if (!step || !sameValue(valueAt(final.root, change.path, merge.schema), change.before))
        return [];
      if (!isReal(change)) return [];
      return masked(
        final,
        change,
        step.name,
        `${step.name} put ${showValue(change.before, final, change.path)} back. Change ${describeConfig(step)} to follow upstream`,
      );
    });
    return [...held, ...putBack];
  });
}
