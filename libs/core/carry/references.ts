import { referencesOf } from '../functions/names/references.js';
import { matchesBuiltIn, updateFields } from '../functions/shared/field-spec.js';
import { nameOf } from '../package/resource.js';
import { setString, stringLike } from '../yaml/edit.js';
import { textAt, type MapNode, type Node } from '../yaml/node.js';

export interface Renaming {
  /** The key is `Kind/name`. */
  readonly names: ReadonlyMap<string, string>;
  readonly namespaces?: ReadonlyMap<string, string>;
}

export function renamingKey(root: MapNode): string {
  const { kind, name } = nameOf(root);
  return `${kind}/${name}`;
}

/** Gives the resource with each of its references to another under that one's new name. */
export function withRenamedReferences(root: MapNode, { names, namespaces }: Renaming): MapNode {
  const follow = (node: Node | undefined, kind: string): Node | undefined => {
    if ((textAt(node, 'kind') ?? kind) !== kind) return node;
    const name = names.get(`${kind}/${textAt(node) ?? textAt(node, 'name')}`);
    if (node?.kind !== 'map') return name ? stringLike(node, name) : node;
    const namespace = namespaces?.get(textAt(node, 'namespace') ?? '');
    const named = name ? setString(node, ['name'], name) : node;
    return namespace ? setString(named, ['namespace'], namespace) : named;
  };
  const own = nameOf(root);
  return referencesOf(own.kind)
    .filter((reference) => matchesBuiltIn(reference, own))
    .reduce((next, { path, target }) => updateFields(next, path, (it) => follow(it, target)), root);
}
