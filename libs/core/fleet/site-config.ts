/** What a site's functions are set to write. A setting that the update itself changes is left out. */
import { stepsIn } from '../control/steps.js';
import { catalogName } from '../package/image.js';
import type { Package } from '../package/package.js';
import { isPackageContext } from '../package/resource.js';
import type { PackageSecrets } from '../secrets/package.js';
import { nodeAt, slotsOf, textAt, type MapNode, type Node } from '../yaml/node.js';

export interface Setting {
  readonly kind:
    'labels' | 'annotations' | 'namePrefix' | 'nameSuffix' | 'namespace' | 'images' | 'setters';
  /** It is a label's or a setter's key, or the name of the image that is replaced. */
  readonly key: string;
  readonly value: string;
}

function pairs(kind: Setting['kind'], map: Node | undefined): Setting[] {
  if (map?.kind !== 'map') return [];
  return map.entries.flatMap(({ key, value: node }) =>
    node.kind === 'scalar' ? { kind, key, value: node.text } : [],
  );
}

function single(kind: Setting['kind'], node: Node | undefined): Setting[] {
  return node?.kind === 'scalar' && node.text ? [{ kind, key: '', value: node.text }] : [];
}

function image(config: Node | undefined): Setting[] {
  const [key, newName, tag, digest] = ['name', 'newName', 'newTag', 'digest'].map((name) =>
    textAt(config, name),
  );
  if (!config || !key) return [];
  const value = (newName || key) + (digest ? `@${digest}` : tag ? `:${tag}` : '');
  return [{ kind: 'images', key, value }];
}

const itemsOf = (list: Node | undefined): Node[] => slotsOf(list).map(({ value }) => value);

/** `data` is a ConfigMap's, and `config` is of the function's own kind. */
function settingsOf(name: string | undefined, config: MapNode, data: Node | undefined): Setting[] {
  const at = (key: string): Node | undefined => nodeAt(config, key);
  switch (name) {
    case 'set-labels':
      return pairs('labels', data ?? at('labels'));
    case 'set-annotations':
      return pairs('annotations', data ?? at('annotations'));
    case 'set-namespace': {
      const ofContext = isPackageContext(config) ? nodeAt(data, 'name') : undefined;
      return single('namespace', nodeAt(data ?? config, 'namespace') ?? ofContext);
    }
    case 'set-image':
      return image(data ?? at('image'));
    case 'apply-setters':
      return pairs('setters', data);
    case 'ensure-name-substring': {
      const kind = textAt(config, 'editMode') === 'append' ? 'nameSuffix' : 'namePrefix';
      return [
        ...single(kind, at('substring')),
        ...single('namePrefix', nodeAt(data, 'prepend')),
        ...single('nameSuffix', nodeAt(data, 'append')),
      ];
    }
    case 'apply-overlay':
      return [
        ...(['namePrefix', 'nameSuffix', 'namespace'] as const).flatMap((it) => single(it, at(it))),
        ...itemsOf(at('labels')).flatMap((each) => pairs('labels', nodeAt(each, 'pairs'))),
        ...pairs('annotations', at('commonAnnotations')),
        ...itemsOf(at('images')).flatMap(image),
      ];
    default:
      return [];
  }
}

export function settingsIn(pkg: Package): Setting[] {
  return pkg.folders
    .flatMap((folder) => stepsIn(pkg, folder) ?? [])
    .flatMap(({ step, config }) =>
      step.image && config
        ? settingsOf(catalogName(step.image), config, nodeAt(config, 'data'))
        : [],
    );
}

/** Tells whether the package's own pipeline has a step of this catalog function. */
export function runsFunction(pkg: Package, name: string): boolean {
  return (stepsIn(pkg, '') ?? []).some(
    ({ step }) => step.image && catalogName(step.image) === name,
  );
}

/** Gives the settings that both packages have, in the pipeline's order, but no Secret's value. */
export function standingSettings(
  before: Package,
  after: Package,
  secrets: PackageSecrets,
): Setting[] {
  const idOf = ({ kind, key, value }: Setting): string => `${kind}\0${key}\0${value}`;
  const earlier = new Set(settingsIn(before).map(idOf));
  const secret = new Set(secrets.values.map(({ text }) => text));
  // A Secret's text may name the namespace, which every resource shows anyway.
  const isShown = ({ kind, value }: Setting): boolean => kind === 'namespace' || !secret.has(value);
  return settingsIn(after).filter((each) => earlier.has(idOf(each)) && isShown(each));
}
