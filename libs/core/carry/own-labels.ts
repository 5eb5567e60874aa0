/** A resource that was copied within a site comes with the site's labels, which blame credits to the copier. */
import { leavesOf } from '../blame/leaves.js';
import { putAt, valueAt } from '../fields/access.js';
import { positionalPath, type FieldPath } from '../fields/path.js';
import type { Setting } from '../fleet/site-config.js';
import { withRoot, type Resource } from '../package/resource.js';
import { isDeployed } from '../package/roles.js';
import { keepsSeal } from '../package/seal.js';
import { updateAt } from '../yaml/edit.js';
import { sameValue } from '../yaml/equality.js';
import { slotsOf, textAt, type MapNode } from '../yaml/node.js';

/** Gives what the site's pipeline makes of these resources, if it can render them. */
export type Render = (
  resources: readonly Resource[],
) => Promise<ReadonlyMap<Resource, MapNode | null> | undefined>;

function without(resource: Resource, paths: readonly FieldPath[]): Resource {
  if (paths.length === 0) return resource;
  let root = paths.reduce((next, path) => putAt(next, path, undefined, undefined), resource.root);
  for (const key of ['labels', 'annotations'])
    root = updateAt(root, ['metadata', key], (map) => (slotsOf(map).length > 0 ? map : undefined));
  return keepsSeal(resource, root) ? withRoot(resource, root) : resource;
}

/** A label goes only where the pipeline puts it back: elsewhere, a selector would match more without it. */
export async function withoutOwnLabels(
  resources: readonly Resource[],
  isNew: (at: number) => boolean,
  settings: readonly Setting[],
  render: Render,
): Promise<readonly Resource[]> {
  const written = settings.filter(({ kind }) => kind === 'labels' || kind === 'annotations');
  const suspects = resources.map((each, at) =>
    written.length > 0 && isNew(at) && isDeployed(each)
      ? leavesOf(each.root, undefined)
          .filter(({ place, slot }) =>
            written.some(({ key, value }) => key === place.at(-1) && value === textAt(slot.value)),
          )
          .map(({ place }) => positionalPath(place))
      : [],
  );
  if (suspects.every((paths) => paths.length === 0)) return resources;
  const tried = resources.map((each, at) => without(each, suspects[at] ?? []));
  const forms = await render(tried);
  return resources.map((each, at) => {
    const form = forms?.get(tried[at] ?? each) ?? undefined;
    const isPutBack = (path: FieldPath): boolean =>
      sameValue(valueAt(form, path, undefined), valueAt(each.root, path, undefined));
    return without(each, suspects[at]?.filter(isPutBack) ?? []);
  });
}
