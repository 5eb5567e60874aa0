import { referencesOf } from '../functions/names/references.js';
import { matchesBuiltIn, updateFields } from '../functions/shared/field-spec.js';
import { nameOf } from '../package/resource.js';
import { setString, stringLike } from '../yaml/edit.js';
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
