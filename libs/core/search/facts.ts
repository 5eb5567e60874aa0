/** What a search can ask of a resource without its file. No field's value is here but an image. */
import { overrideLines } from '../package/overrides.js';
import { isKptfile, isLocalConfig, knownName, nameOf, type Resource } from '../package/resource.js';
import type { Labels } from '../selectors/labels.js';
import type { Frame } from '../yaml/document.js';
import { entryAt, nodeAt, textAt, type Node } from '../yaml/node.js';
import { lineOf } from '../yaml/origin.js';

/** Facts are stored. Raise this when they change, and those stored before are made again. */
export const FACTS_FORMAT = 2;

export interface ImageUse {
  readonly image: string;
  readonly container?: string;
  readonly line: number;
}

export interface ResourceFacts {
  readonly file: string;
  readonly line: number;
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly labels: Labels;
  readonly images: readonly ImageUse[];
  readonly overrides: readonly string[];
}

const KINDS_THAT_RUN_NOTHING = new Set([
  '/ConfigMap',
  '/Secret',
  'apiextensions.k8s.io/CustomResourceDefinition',
]);
/** Below these, `image` is a label, a Secret's key or a report. */
export const NOT_SPECIFICATION =
  /^(metadata|status|stringData|labels|annotations|selector|(match|pod)Labels|nodeSelector)$/;

/** By shape and not by kind, since a custom workload keeps its containers where it likes. */
function imagesIn(node: Node, frame: Frame): ImageUse[] {
  if (node.kind === 'scalar') return [];
  if (node.kind === 'list') return node.items.flatMap(({ value }) => imagesIn(value, frame));
  if (textAt(node, 'kind') === 'Secret' && textAt(node, 'apiVersion') === 'v1') return [];
  const below = node.entries.flatMap(({ key, value }) =>
    NOT_SPECIFICATION.test(key) ? [] : imagesIn(value, frame),
  );
  const image = textAt(node, 'image');
  if (!image) return below;
  const line = lineOf(entryAt(node, 'image'), frame) ?? 1;
  return [{ image, container: textAt(node, 'name'), line }, ...below];
}

function labelsOf(root: Node): Labels {
  const labels = nodeAt(root, 'metadata', 'labels');
  const keys = labels?.kind === 'map' ? labels.entries.map(({ key }) => key) : [];
  return Object.fromEntries(keys.map((key) => [key, textAt(labels, key) ?? '']));
}

export function runsNothing(resource: Resource): boolean {
  const { group, kind } = nameOf(resource.root);
  return (
    isKptfile(resource) ||
    isLocalConfig(resource.root) ||
    KINDS_THAT_RUN_NOTHING.has(`${group}/${kind}`)
  );
}

export function factsOf(resource: Resource): ResourceFacts {
  const { file, root, frame } = resource;
  const { apiVersion, kind, namespace } = nameOf(root);
  return {
    file,
    line: lineOf(root.entries[0], frame) ?? 1,
    apiVersion,
    kind,
    namespace,
    name: knownName(root),
    labels: labelsOf(root),
    images: runsNothing(resource) ? [] : imagesIn(root, frame),
    overrides: overrideLines(root),
  };
}
