/** A revision without what is its package's alone: the work of its functions, its overrides and its context. */
import { isBindingResource } from '../bindings/binding.js';
import { withoutPointer } from '../blame/content.js';
import { readBlame, type Blame, type Origin } from '../blame/origins.js';
import { handedDown } from '../control/handed-down.js';
import type { FieldPath } from '../fields/path.js';
import type { Setting } from '../fleet/site-config.js';
import { withBookkeepingOf, withoutBookkeeping } from '../merge/bookkeeping.js';
import { candidatesOf, Matching } from '../merge/match.js';
import { KPTFILE, type FileTree } from '../package/files.js';
import { parseImage } from '../package/image.js';
import { DELETED, withAnnotationLines, withOverrideLines } from '../package/overrides.js';
import { asText, readPackage, type Package } from '../package/package.js';
import { isKptfile, isPackageContext, withRoot, type Resource } from '../package/resource.js';
import { schemaOf, schemasOf } from '../package/schemas.js';
import { keepsSeal } from '../package/seal.js';
import { setKey } from '../yaml/edit.js';
import type { MapNode } from '../yaml/node.js';
import { withoutOverridden } from './overrides.js';
import { withoutOwnLabels, type Render } from './own-labels.js';
import { inBlueprintTerms } from './site-terms.js';
import { isRendered, Unrendering } from './unrender.js';

export interface SourceRevision {
  readonly files: FileTree;
  readonly blame: Blame;
  readonly upstream?: FileTree;
  readonly settings: readonly Setting[];
}

/** A place whose value doesn't leave the package. An empty path is the whole resource. */
export interface OwnPlace {
  readonly path: FieldPath;
  readonly by: 'override' | 'function' | 'binding' | 'context';
  /** The function or the binding. */
  readonly name?: string;
}

export interface Portable {
  readonly package: Package;
  /** It has the overridden places of each of the package's resources, in their order. */
  readonly overridden: readonly (readonly FieldPath[])[];
  /** Likewise it has the scalars that a function or a binding held, which read as the blueprint's. */
  readonly replaced: readonly (readonly FieldPath[])[];
  /** The key is a stored resource. */
  readonly ownPlaces: ReadonlyMap<Resource, readonly OwnPlace[]>;
  /** It gives a stored resource in its blueprint's namespace, names and images. */
  readonly translated: ReadonlyMap<Resource, MapNode>;
}

function writtenPlace(path: FieldPath, origin: Origin): OwnPlace {
  if (origin.kind === 'binding') return { path, by: 'binding', name: origin.binding };
  return { path, by: 'function', name: origin.kind === 'function' ? origin.function : undefined };
}

/** A Kptfile's status holds the package's own gates, and a Binding's the values that it read. */
function withoutOwnState(resource: Resource, root: MapNode): MapNode {
  if (isBindingResource(root)) return setKey(root, 'status', undefined);
  if (!isKptfile(resource)) return root;
  const plain = withAnnotationLines(setKey(root, 'status', undefined), DELETED, []);
  return resource.file === KPTFILE ? withoutPointer(plain) : plain;
}

function originalsOf(pkg: Package, upstream: FileTree = new Map()): Map<Resource, Resource> {
  const [olds = [], news = []] = [readPackage(upstream), pkg].map(({ resources, folders }) =>
    candidatesOf(resources, folders),
  );
  const { partners } = new Matching(olds, news).byIdentity().byName();
  return new Map([...partners].map(([now, old]) => [now.resource, old.resource]));
}

function pinsImage({ kind, value }: Setting): boolean {
  return kind === 'images' && parseImage(value).name !== value;
}

export async function portableOf(
  source: SourceRevision,
  definitions: readonly MapNode[],
  render: Render,
): Promise<Portable> {
  const { files, upstream, settings } = source;
  // A waived value is the source's alone, as it is against a clone.
  const pkg = readPackage((upstream && handedDown([files, upstream])[0]) ?? files);
  const schemas = schemasOf([pkg], definitions);
  const originals = originalsOf(pkg, upstream);
  const translated = inBlueprintTerms({ pkg, settings, schemas, originals });
  const pinned = new Set(settings.filter(pinsImage).map(({ value }) => value));
  const originsOf = readBlame(source.blame, pkg);
  const ownPlaces = new Map<Resource, OwnPlace[]>();

  const kept = pkg.resources.flatMap((stored, at) => {
    const [origins, schema] = [originsOf(at), schemaOf(stored.root, schemas)];
    const blueprint = originals.get(stored);
    const isContext = isPackageContext(stored.root);
    if (isContext || (!blueprint && isRendered(origins.origin))) {
      const whole = isContext ? ({ path: [], by: 'context' } as const) : undefined;
      ownPlaces.set(stored, [whole ?? writtenPlace([], origins.origin)]);
      return [];
    }
    const { root } = translated[at] ?? stored;
    const original = blueprint && withoutBookkeeping(blueprint.root);
    const rendered = withoutBookkeeping(stored.root);
    const unrendering = new Unrendering(pinned);
    const forms = { rendered, original, origins, schema, path: [] };
    const unrendered = unrendering.map(withoutBookkeeping(root), forms);
    const { root: plain, paths: overridden } = withoutOverridden(unrendered, stored.root, forms);
    ownPlaces.set(stored, [
      ...overridden.map((path): OwnPlace => ({ path, by: 'override' })),
      ...unrendering.written.map(({ path, origin }) => writtenPlace(path, origin)),
    ]);
    const marked = withOverrideLines(withBookkeepingOf(root, plain), []);
    const form = withoutOwnState(stored, marked);
    return {
      overridden,
      replaced: unrendering.replaced,
      isNew: !blueprint,
      resource: keepsSeal(stored, form) ? withRoot(stored, form) : stored,
    };
  });

  const isNew = (at: number): boolean => kept[at]?.isNew ?? false;
  const all = kept.map(({ resource }) => resource);
  const portable = asText({
    ...pkg,
    resources: await withoutOwnLabels(all, isNew, settings, render),
  });
  return {
    package: portable,
    overridden: kept.map((each) => each.overridden),
    replaced: kept.map((each) => each.replaced),
    ownPlaces,
    translated: new Map(pkg.resources.map((each, at) => [each, (translated[at] ?? each).root])),
  };
}
