/**
 * Undoes a site's namespace, name affixes and image mirrors. People who edit a rendered package type
 * these too, so it goes by the functions' settings, and not by who wrote a value.
 */
import { isDeepStrictEqual } from 'node:util';
import { runsFunction, settingsIn, type Setting } from '../fleet/site-config.js';
import { withoutAffixes } from '../fleet/site-values.js';
import { commonest } from '../functions/namespace/residents.js';
import { withImages } from '../functions/overlay/fields.js';
import { takesAffixes } from '../functions/overlay/names.js';
import { parseImage } from '../package/image.js';
import { markedIdentity } from '../package/marks.js';
import { withName } from '../package/name-hash.js';
import type { Package } from '../package/package.js';
import { isKptfile, nameOf, withRoot, type Resource } from '../package/resource.js';
import { isDeployed } from '../package/roles.js';
import { keepsSeal } from '../package/seal.js';
import type { SchemaRegistry } from '../schema/registry.js';
import { stringLike, withValue } from '../yaml/edit.js';
import type { MapNode } from '../yaml/node.js';
import type { Pair } from './changes.js';
import { movedBetween, renamingKey, withRenamedReferences } from './references.js';

export interface Site {
  readonly pkg: Package;
  /** These are of both ends of the carry, since a value outlasts the setting that wrote it. */
  readonly settings: readonly Setting[];
  readonly schemas: SchemaRegistry;
  /** Gives each resource's form in the blueprint. */
  readonly originals: ReadonlyMap<Resource, Resource>;
}

/** The earlier revision's come first, as their functions ran first. */
export function settingsOfBoth({ before, after }: Pair<Package>): Setting[] {
  const later = settingsIn(after);
  const isGone = (old: Setting): boolean => !later.some((each) => isDeepStrictEqual(each, old));
  return [...settingsIn(before).filter(isGone), ...later];
}

/** `set-namespace` knows every kind of reference, so it is run the other way. */
function inFormerNamespace({ pkg, schemas }: Site): readonly Resource[] {
  const own = settingsIn(pkg).findLast(({ kind }) => kind === 'namespace')?.value;
  const namespace = commonest(
    pkg.resources.flatMap(({ root }) => {
      const marked = nameOf(root).namespace === own ? markedIdentity(root)?.namespace : undefined;
      return marked === undefined ? [] : marked || 'default';
    }),
  );
  return own && namespace && namespace !== own
    ? movedBetween(pkg, own, namespace, schemas)
    : pkg.resources;
}

function namesWithoutAffixes({ pkg, settings, originals }: Site): Map<string, string> {
  const namesLocalConfig = runsFunction(pkg, 'ensure-name-substring');
  return new Map(
    pkg.resources.flatMap((each) => {
      const { name } = nameOf(each.root);
      const original = originals.get(each);
      if (isKptfile(each) || !(isDeployed(each) || namesLocalConfig) || !takesAffixes(each.root))
        return [];
      const forms = withoutAffixes(name, settings);
      const [given] =
        forms.find(([form]) => form === (original && nameOf(original.root).name)) ?? [];
      const bare = given ?? forms[0]?.[1].text ?? name;
      return bare !== name && keepsSeal(each, withName(each.root, bare))
        ? [[renamingKey(each.root), bare] as const]
        : [];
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
    const name = names.get(renamingKey(each.root));
    if (!isDeployed(each)) return name ? withRoot(each, withName(each.root, name)) : each;
    const root = withRenamedReferences(moved[at]?.root ?? each.root, names);
    return withRoot(each, mirrors.reduce(withoutMirror, name ? withName(root, name) : root));
  });
}
