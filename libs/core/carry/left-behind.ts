/** Tells which of a source's changes don't leave it, and why. */
import { valueAt } from '../fields/access.js';
import { changeKind, plainChange } from '../fields/diff.js';
import { overlaps } from '../fields/path.js';
import { resourceChanges } from '../merge/changes.js';
import { earlierForms } from '../merge/match.js';
import type { Change } from '../merge/outcome.js';
import type { Package } from '../package/package.js';
import { describeResource, type Resource } from '../package/resource.js';
import { schemaOf } from '../package/schemas.js';
import type { SchemaRegistry } from '../schema/registry.js';
import { sameValue } from '../yaml/equality.js';
import type { Pair, SourceChange } from './changes.js';
import type { OwnPlace, Portable } from './portable.js';

export interface LeftBehind extends Change {
  readonly reason: string;
}

const OWN_TERMS = "it differs only in the source's own namespace, names or image mirror";

const RESET = "it only ends an override of the source, which has its upstream's value again";

export function reasonOf({ by, name }: Omit<OwnPlace, 'path'>): string {
  if (by === 'override') return 'it is an override in the source';
  if (by === 'context') return "it is the source's context";
  return name
    ? `the source's ${by} ${name} wrote it, and the target renders its own`
    : `a ${by} of the source did it`;
}

/** `stored` holds the two revisions as they are, and `carried` the changes that do leave. */
export function leftBehind(
  stored: Pair<Package>,
  portables: Pair<Portable>,
  carried: readonly SourceChange[],
  schemas: SchemaRegistry,
): LeftBehind[] {
  const earlier = earlierForms(stored.before, stored.after);
  const inResource = (now: Resource): LeftBehind[] => {
    const [old, schema] = [earlier.get(now), schemaOf(now.root, schemas)];
    const place = { file: now.file, resource: describeResource(now.root) };
    const own = portables.after.ownPlaces.get(now) ?? [];
    if (old)
      return resourceChanges(old, now, schema).flatMap((change) => {
        const cause = own.find(({ path }) => overlaps(path, change.path));
        const [was, is] = [
          portables.before.translated.get(old),
          portables.after.translated.get(now),
        ].map((root) => valueAt(root, change.path, schema));
        const isHere = ({ path }: Pick<OwnPlace, 'path'>): boolean => overlaps(path, change.path);
        const isReset =
          portables.before.ownPlaces.get(old)?.some((it) => it.by === 'override' && isHere(it)) &&
          !carried.some((it) => it.file === now.file && isHere(it));
        const reason = cause
          ? reasonOf(cause)
          : isReset
            ? RESET
            : was && sameValue(was, is) && OWN_TERMS;
        return reason ? { ...place, ...plainChange(change), reason } : [];
      });
    // Functions write their usual fields into every new resource, which is no news.
    return own.flatMap((cause): LeftBehind | [] => {
      const { path, by } = cause;
      const reason = reasonOf(cause);
      if (path.length === 0) return { ...place, change: changeKind(old, now), reason };
      const after = valueAt(now.root, path, schema);
      return by === 'override' && after
        ? { ...place, ...plainChange({ path, before: undefined, after }), reason }
        : [];
    });
  };
  return stored.after.resources.flatMap(inResource);
}
