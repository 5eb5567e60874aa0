import { annotationOf } from '../../package/resource.js';
import { setString } from '../../yaml/edit.js';
import type { MapNode } from '../../yaml/node.js';

export const DEPENDS_ON = 'config.kubernetes.io/depends-on';
const REFERENCE = /^([^/,\s]*)\/(?:namespaces\/([^/,\s]+)\/)?([^/,\s]+)\/([^/,\s]+)$/;

export interface Dependency {
  readonly group: string;
  /** Nothing for a cluster-scoped resource. */
  readonly namespace: string | undefined;
  readonly kind: string;
  readonly name: string;
}

export function parseDependency(reference: string): Dependency | undefined {
  const match = REFERENCE.exec(reference);
  if (!match) return undefined;
  const [, group = '', namespace, kind = '', name = ''] = match;
  return { group, namespace, kind, name };
}

/** What a resource depends on, if its annotation is exactly one reference. */
export function dependencyOf(root: MapNode): Dependency | undefined {
  return parseDependency(annotationOf(root, DEPENDS_ON) ?? '');
}

export function withDependency(
  root: MapNode,
  { group, namespace, kind, name }: Dependency,
): MapNode {
  const scope = namespace === undefined ? '' : `namespaces/${namespace}/`;
  return setString(
    root,
    ['metadata', 'annotations', DEPENDS_ON],
    `${group}/${scope}${kind}/${name}`,
  );
}
