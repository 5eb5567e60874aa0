/** A selector that picks the package's own resources by the source's labels has to pick them in the target too. */
import { settingsIn } from '../fleet/site-config.js';
import type { Three } from '../merge/sides.js';
import type { Package } from '../package/package.js';
import type { Resource } from '../package/resource.js';
import { mapValues, setKey, setString } from '../yaml/edit.js';
import { nodeAt, textAt, type Entry, type MapNode, type Node } from '../yaml/node.js';

/** Namespaces and nodes are not among what a package's functions label. */
const OWN_SELECTOR = /(?<!namespace|node)selector$/i;

export interface Selecting {
  /** These are the labels that each side's functions set. */
  readonly source: ReadonlyMap<string, string>;
  readonly target: ReadonlyMap<string, string>;
  readonly resources: readonly Resource[];
}

function labelsSetIn(pkg: Package): Map<string, string> {
  const labels = settingsIn(pkg).filter(({ kind }) => kind === 'labels');
  return new Map(labels.map(({ key, value }) => [key, value]));
}

export function selectingOf({ upstream, local }: Three<Package>): Selecting {
  const { resources } = upstream;
  return { source: labelsSetIn(upstream), target: labelsSetIn(local), resources };
}

function holdsLabels({ root }: Resource, labels: readonly Entry[]): boolean {
  return [root, nodeAt(root, 'spec', 'template')].some((holder) =>
    labels.every(({ key, value }) => textAt(holder, 'metadata', 'labels', key) === textAt(value)),
  );
}

/** A label that the target doesn't set goes only where others are left, or the selector would pick everything. */
function followed(labels: MapNode, held: Node | undefined, selecting: Selecting): MapNode {
  const { source, target, resources } = selecting;
  const isSources = ({ key, value }: Entry): boolean =>
    source.has(key) && source.get(key) === textAt(value);
  const others = labels.entries.filter((each) => !isSources(each));
  if (others.length === labels.entries.length) return labels;
  if (!resources.some((each) => holdsLabels(each, others))) return labels;
  return labels.entries.filter(isSources).reduce((next, { key }) => {
    const value = target.get(key);
    if (textAt(held, key) === source.get(key)) return next;
    if (value !== undefined) return setString(next, [key], value);
    return others.length > 0 ? setKey(next, key, undefined) : next;
  }, labels);
}

/** Only the selectors at the top of a `spec` count: one further down may well mean another package's pods. */
export function withTargetSelectors(
  root: MapNode,
  own: Resource | undefined,
  selecting: Selecting,
): MapNode {
  const spec = nodeAt(root, 'spec');
  if (selecting.source.size === 0 || spec?.kind !== 'map') return root;
  const selectors = mapValues(spec, (selector, key) => {
    if (!OWN_SELECTOR.test(key) || selector.kind !== 'map') return selector;
    const [labels, held] = [nodeAt(selector, 'matchLabels'), nodeAt(own?.root, 'spec', key)];
    return labels?.kind === 'map'
      ? setKey(selector, 'matchLabels', followed(labels, nodeAt(held, 'matchLabels'), selecting))
      : followed(selector, held, selecting);
  });
  return setKey(root, 'spec', selectors);
}
