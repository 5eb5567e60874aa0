/** The config of `apply-overlay`. Its fields are those of a kustomization. */
import { isTrueAt, type Node } from '../../yaml/node.js';
import {
  configReader,
  invalidConfig,
  isTyped,
  listAt,
  stringAt,
  stringsAt,
} from '../shared/config.js';

export const OVERLAY_KIND = 'ApplyOverlay';

export interface LabelRule {
  readonly pairs: ReadonlyMap<string, string>;
  readonly includeSelectors: boolean;
  readonly includeTemplates: boolean;
}

export type ImageRule = Readonly<Record<'name' | 'newName' | 'newTag' | 'digest', string>>;

export interface Overlay {
  readonly namespace: string;
  readonly namePrefix: string;
  readonly nameSuffix: string;
  readonly labels: readonly LabelRule[];
  readonly commonAnnotations: ReadonlyMap<string, string>;
  readonly images: readonly ImageRule[];
}

function labelRule(node: Node): LabelRule {
  return {
    pairs: stringsAt(node, 'pairs'),
    includeSelectors: isTrueAt(node, 'includeSelectors'),
    includeTemplates: isTrueAt(node, 'includeTemplates'),
  };
}

function imageRule(node: Node): ImageRule {
  const [name, newName] = [stringAt(node, 'name'), stringAt(node, 'newName')];
  return { name, newName, newTag: stringAt(node, 'newTag'), digest: stringAt(node, 'digest') };
}

/** Reads a kustomization too. */
export function overlayIn(node: Node): Overlay {
  return {
    namespace: stringAt(node, 'namespace'),
    namePrefix: stringAt(node, 'namePrefix'),
    nameSuffix: stringAt(node, 'nameSuffix'),
    labels: listAt(node, 'labels').map(labelRule),
    commonAnnotations: stringsAt(node, 'commonAnnotations'),
    images: listAt(node, 'images').map(imageRule),
  };
}

export const readOverlay = configReader(`an ${OVERLAY_KIND}`, (config) => {
  if (!isTyped(config, OVERLAY_KIND)) return undefined;
  const overlay = overlayIn(config);
  const known = Object.keys(overlay);
  const unknown = config.entries.find(
    ({ key }) => !['apiVersion', 'kind', 'metadata', ...known].includes(key),
  );
  if (unknown) throw invalidConfig(`the field "${unknown.key}" is not one of ${known.join(', ')}`);
  return overlay;
});
