/**
 * Undoes a site's namespace, name affixes and image mirrors. People who edit a rendered package type
 * these too, so it goes by the functions' settings, and not by who wrote a value.
 */
import type { Setting } from '../fleet/site-config.js';
import { withoutAffixes } from '../fleet/site-values.js';
import { commonest } from '../functions/namespace/residents.js';
import { setNamespace } from '../functions/namespace/set-namespace.js';
import { withImages } from '../functions/overlay/fields.js';
import { takesAffixes } from '../functions/overlay/names.js';
import { parseImage } from '../package/image.js';
import { markedIdentity } from '../package/marks.js';
import { withName } from '../package/name-hash.js';
import type { Package } from '../package/package.js';
import { nameOf, withRoot, type Resource } from '../package/resource.js';
import { isDeployed } from '../package/roles.js';
import { FunctionError } from '../pipeline/function.js';
import { renderInputOf } from '../pipeline/plan.js';
import { stepOf } from '../pipeline/step.js';
import type { SchemaRegistry } from '../schema/registry.js';
import { stringLike, withValue } from '../yaml/edit.js';
import { fromJson } from '../yaml/json.js';
import type { MapNode } from '../yaml/node.js';
import { renamingKey, withRenamedReferences } from './references.js';

export interface Site {
  readonly pkg: Package;
  readonly settings: readonly Setting[];
  readonly schemas: SchemaRegistry;
  /** Gives each resource's form in the blueprint. */
  readonly originals: ReadonlyMap<Resource, Resource>;
}

/** `set-namespace` knows every kind of reference, so it is run the other way. */
function inFormerNamespace({ pkg, settings, schemas }: Site): readonly Resource[] {
  const own = settings.findLast(({ kind }) => kind === 'namespace')?.value;
  const namespace = commonest(
    pkg.resources.flatMap(({ root }) => {
      const marked = nameOf(root).namespace === own ? markedIdentity(root)?.namespace : undefined;
      return marked === undefined ? [] : marked || 'default';
    }),
  );
  if (!namespace || namespace === own) return pkg.resources;
  const data = { namespace, namespaceMatcher: own };
  try {
    const { resources } = setNamespace({
      resources: renderInputOf(pkg).resources,
      config: fromJson({ apiVersion: 'v1', kind: 'ConfigMap', data }) as MapNode,
      step: stepOf({ name: 'set-namespace' }, 'mutator'),
      schemas,
    });
    return resources ?? pkg.resources;
  } catch (error) {
    // Two resources would come to share a name there, so they are carried as they are.
    if (error instanceof FunctionError) return pkg.resources;
    throw error;
  }
}

function namesWithoutAffixes({ pkg, settings, originals }: Site): Map<string, string> {
  return new Map(
    pkg.resources.flatMap((each) => {
      const { name } = nameOf(each.root);
      const original = originals.get(each);
      if (!isDeployed(each) || !takesAffixes(each.root)) return [];
      if (original && nameOf(original.root).name === name) return [];
      const [[, bare] = []] = withoutAffixes(name, settings);
      return bare ? [[renamingKey(each.root), bare.text] as const] : [];
    }),
  );
}

function withoutMirror(root: MapNode, { key: original, value }: Setting): MapNode {
  const { name: mirror } = parseImage(value);
  return withImages(root, mirror, (slot, image) =>
    withValue(slot, stringLike(slot.value, original + image.slice(mirror.length))),
  );
}

/** The result is in the order of the site's resources, and each has the same fields as before. */
export function inBlueprintTerms(site: Site): Resource[] {
  const moved = inFormerNamespace(site);
  const names = namesWithoutAffixes(site);
  const mirrors = site.settings.filter(({ kind }) => kind === 'images').toReversed();
  return site.pkg.resources.map((each, at) => {
    if (!isDeployed(each)) return each;
    const name = names.get(renamingKey(each.root));
    const root = withRenamedReferences(moved[at]?.root ?? each.root, names);
    return withRoot(each, mirrors.reduce(withoutMirror, name ? withName(root, name) : root));
  });
}
