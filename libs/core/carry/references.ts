import { referencesOf } from '../functions/names/references.js';
import { setNamespace } from '../functions/namespace/set-namespace.js';
import { matchesBuiltIn, updateFields } from '../functions/shared/field-spec.js';
import { groupBy } from '../group-by.js';
import type { Package } from '../package/package.js';
import { nameOf, type Resource } from '../package/resource.js';
import { FunctionError } from '../pipeline/function.js';
import { renderInputOf } from '../pipeline/plan.js';
import { stepOf } from '../pipeline/step.js';
import type { SchemaRegistry } from '../schema/registry.js';
import { setString, stringLike } from '../yaml/edit.js';
import { fromJson } from '../yaml/json.js';
import { textAt, type MapNode, type Node } from '../yaml/node.js';

export function renamingKey(root: MapNode): string {
  const { kind, name } = nameOf(root);
  return `${kind}/${name}`;
}

/** Gives the resource with each of its references under the new name, which `names` has by `renamingKey`. */
export function withRenamedReferences(root: MapNode, names: ReadonlyMap<string, string>): MapNode {
  const follow = (node: Node | undefined, kind: string): Node | undefined => {
    const name = names.get(`${kind}/${textAt(node) ?? textAt(node, 'name')}`);
    if (!name || (textAt(node, 'kind') ?? kind) !== kind) return node;
    return node?.kind === 'map' ? setString(node, ['name'], name) : stringLike(node, name);
  };
  const own = nameOf(root);
  return referencesOf(own.kind)
    .filter((reference) => matchesBuiltIn(reference, own))
    .reduce((next, { path, target }) => updateFields(next, path, (it) => follow(it, target)), root);
}

/** Gives the resources, in their order, as `set-namespace` would move them and what refers to them. */
export function movedBetween(
  pkg: Package,
  namespaceMatcher: string,
  namespace: string,
  schemas: SchemaRegistry,
): readonly Resource[] {
  const data = { namespace, namespaceMatcher };
  try {
    const { resources } = setNamespace({
      resources: renderInputOf(pkg).resources,
      config: fromJson({ apiVersion: 'v1', kind: 'ConfigMap', data }) as MapNode,
      step: stepOf({ name: 'set-namespace' }, 'mutator'),
      schemas,
    });
    return resources ?? pkg.resources;
  } catch (error) {
    // Two resources would come to share a name there, so they are carried as they are.
    if (error instanceof FunctionError) return pkg.resources;
    throw error;
  }
}

/** A key that has several values, or that stands for itself, is left out. */
export function soleValues(pairs: readonly (readonly [string, string])[]): Map<string, string> {
  return new Map(
    [...groupBy(pairs, ([key]) => key)].flatMap(([key, [first, ...others]]) =>
      first && first[1] !== key && others.every(([, value]) => value === first[1]) ? [first] : [],
    ),
  );
}
