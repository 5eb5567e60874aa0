import { builtInSchemas, isDefinition, type SchemaRegistry } from '../schema/registry.js';
import type { Schema } from '../schema/schema.js';
import { textAt, type MapNode } from '../yaml/node.js';
import { notableAmong } from './notable.js';
import type { Package } from './package.js';

/** The CRDs in these packages, the first winning, then those from outside, then Kubernetes' own. */
export function schemasOf(
  packages: readonly Pick<Package, 'resources'>[],
  definitions: readonly MapNode[] = [],
): SchemaRegistry {
  const own: MapNode[] = [];
  for (const { resources } of packages) {
    for (const { root } of notableAmong(resources)) if (isDefinition(root)) own.push(root);
  }
  return builtInSchemas.with(definitions).withOwn(own);
}

/** The schema by which a resource's lists are keyed. */
export function schemaOf(root: MapNode | undefined, schemas: SchemaRegistry): Schema | undefined {
  return schemas.findNearest(textAt(root, 'apiVersion') ?? '', textAt(root, 'kind') ?? '');
}
