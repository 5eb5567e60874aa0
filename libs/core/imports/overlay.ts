/**
 * A kustomize overlay as a copy of its base's blueprint. What it does to every resource becomes the
 * config of `apply-overlay`. All else that `kustomize build` shows becomes an edit.
 */
import { refusal } from '../errors.js';
import { diffFields } from '../fields/diff.js';
import { agreement } from '../fields/likeness.js';
import { formatPath } from '../fields/path.js';
import { overlayOn } from '../functions/overlay/apply.js';
import { overlayIn, type Overlay } from '../functions/overlay/config.js';
import { KEEP_NAME, takesAffixes, withRenaming } from '../functions/overlay/names.js';
import { stringsAt } from '../functions/shared/config.js';
import { isDeployed } from '../schema/validate.js';
import type { FileTree } from '../package/files.js';
import { identityOf, markAsCopyOf } from '../package/marks.js';
import { HASH_SUFFIX, isGenerated, isHashed, stemOf } from '../package/name-hash.js';
import { withOverrideLines } from '../package/overrides.js';
import { readPackage, writePackage, type Package } from '../package/package.js';
import { describeResource, nameOf, withRoot, type Resource } from '../package/resource.js';
import { schemaOf, schemasOf } from '../package/schemas.js';
import { setAt } from '../yaml/edit.js';
import { fromJson } from '../yaml/json.js';
import type { MapNode, Node } from '../yaml/node.js';
import { inPlaceOf, OVERLAY_FILE, withAnnotation, type Imported } from './blueprint.js';
import { fileNamer, partnersOf, type Partner } from './placing.js';

/** The kustomizations that lie over the base, innermost first, as one. */
export function composeOverlay(layers: readonly Node[]): Overlay {
  const overlays = layers.map((layer): Overlay => {
    const overlay = overlayIn(layer);
    const common = {
      pairs: stringsAt(layer, 'commonLabels'),
      includeSelectors: true,
      includeTemplates: false,
    };
    return {
      ...overlay,
      labels: [...overlay.labels, common].filter(({ pairs }) => pairs.size > 0),
    };
  });
  return {
    namespace: overlays.findLast((each) => each.namespace)?.namespace ?? '',
    namePrefix: overlays
      .map((each) => each.namePrefix)
      .reverse()
      .join(''),
    nameSuffix: overlays.map((each) => each.nameSuffix).join(''),
    labels: overlays.flatMap((each) => each.labels),
    commonAnnotations: new Map(overlays.flatMap((each) => [...each.commonAnnotations])),
    images: overlays.flatMap((each) => each.images),
  };
}

/** Without the fields that say nothing. */
function withSettings(config: MapNode, overlay: Overlay): MapNode {
  const said = (fields: object): object =>
    Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
  const { labels, commonAnnotations, images } = overlay;
  const settings = said({
    ...overlay,
    labels:
      labels.length &&
      labels.map((rule) => said({ ...rule, pairs: Object.fromEntries(rule.pairs) })),
    commonAnnotations: commonAnnotations.size && Object.fromEntries(commonAnnotations),
    images: images.length && images.map(said),
  });
  return Object.entries(settings).reduce(
    (root, [key, value]) => setAt(root, [key], fromJson(value)),
    config,
  );
}

/** For names that a patch or a transformer of the overlay's own has added to. */
function pairByPartOfName(
  olds: readonly Resource[],
  news: readonly Resource[],
  partners: Map<Resource, Partner>,
): void {
  const paired = new Set([...partners.values()].map(({ resource }) => resource));
  const nameInBase = ({ root }: Resource): string => identityOf(root).name;
  const left = olds.filter((each) => !paired.has(each));
  for (const old of left.sort((a, b) => nameInBase(b).length - nameInBase(a).length)) {
    const now = news.find((each) => {
      const { kind, name } = nameOf(each.root);
      if (partners.has(each) || kind !== nameOf(old.root).kind || !name.includes(nameInBase(old)))
        return false;
      const { agreeing, fields } = agreement(old.root, each.root, [
        'apiVersion',
        'kind',
        'metadata',
      ]);
      return agreeing * 2 >= fields;
    });
    if (now) partners.set(now, { resource: old, isGuessed: true });
  }
}

/** With the annotations from which `apply-overlay` makes this same name. */
function withNaming(
  built: MapNode,
  partner: MapNode | undefined,
  { namePrefix, nameSuffix }: Overlay,
): MapNode {
  let root = partner ? markAsCopyOf(built, partner) : built;
  if (isHashed(built) || (partner && isGenerated(partner)))
    root = withAnnotation(root, HASH_SUFFIX, String(isHashed(built)));
  if (!takesAffixes(root)) return root;
  const stem = stemOf(built);
  const original = partner
    ? identityOf(partner).name
    : stem.slice(namePrefix.length, stem.length - nameSuffix.length);
  return namePrefix + original + nameSuffix === stem
    ? withRenaming(root, original, stem)
    : withAnnotation(root, KEEP_NAME, 'true');
}

/** Where the function would undo what kustomize gave, that value is kept by an override. */
function withOverrides(pkg: Package, overlay: Overlay): Resource[] {
  const [edit, schemas] = [overlayOn(pkg.resources, overlay), schemasOf([pkg], [])];
  return pkg.resources.map((resource) => {
    const { root } = resource;
    const lines = diffFields(root, edit(resource), schemaOf(root, schemas)).map(({ path }) =>
      formatPath(path),
    );
    return lines.length > 0 ? withRoot(resource, withOverrideLines(root, lines)) : resource;
  });
}

/** `clone` holds a fresh copy of the blueprint, and `built` what kustomize makes of the overlay. */
export function importOverlay(
  clone: FileTree,
  overlay: Overlay,
  built: readonly Resource[],
): Imported {
  const pkg = readPackage(clone);
  if (!clone.has(OVERLAY_FILE)) {
    const message =
      'the blueprint lacks this file, so it was not made by `stemma import kustomize`';
    throw refusal('INVALID_PACKAGE', [{ severity: 'error', file: OVERLAY_FILE, message }]);
  }
  const edit = overlayOn(pkg.resources, overlay);
  const expected = pkg.resources.filter(isDeployed).map((each) => withRoot(each, edit(each)));
  const partners = partnersOf(expected, built);
  pairByPartOfName(expected, built, partners);

  const fileFor = fileNamer(clone);
  const notes: string[] = [];
  const deployed = built.map((resource): Resource => {
    const partner = partners.get(resource);
    const root = withNaming(resource.root, partner?.resource.root, overlay);
    if (!partner) return { ...resource, file: fileFor(root), root };
    if (partner.isGuessed)
      notes.push(
        `${describeResource(root)} is taken for the base's ${identityOf(root).name}, renamed.`,
      );
    return inPlaceOf(partner.resource, root);
  });
  const local = pkg.resources
    .filter((each) => !isDeployed(each))
    .map((each) =>
      each.file === OVERLAY_FILE ? withRoot(each, withSettings(each.root, overlay)) : each,
    );
  const resources = withOverrides({ ...pkg, resources: [...local, ...deployed] }, overlay);
  return { files: writePackage({ files: clone, resources }), notes };
}
