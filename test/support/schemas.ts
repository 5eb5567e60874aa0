import { fromJson } from '#core/yaml/json.js';
import type { MapNode } from '#core/yaml/node.js';

/** A CRD for `example.com/v1` `Widget`, whose `spec` has this schema. */
export function crdWith(spec) {
  const openAPIV3Schema = { type: 'object', properties: { spec } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}

export function rootOf(data: object) {
  return fromJson(data) as MapNode;
}
