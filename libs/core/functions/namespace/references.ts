/** Finds the references in a resource by their shape, so that those of custom kinds follow too. */
import { memoiseAll } from '../../memoise.js';
import { nameOf } from '../../package/resource.js';
import { isDefinition } from '../../schema/registry.js';
import { isWholeBlock } from '../../yaml/blocks.js';
import { mapItems, mapValues, stringLike } from '../../yaml/edit.js';
import { textAt, textsAt, type MapNode, type Node, type Scalar } from '../../yaml/node.js';
import { dotted, type Trail } from '../shared/edit.js';
import type { NamespacedReference } from './moves.js';
import { followedText, typeMeantBy, type TextContext } from './texts.js';

/** A field that still names a namespace which the package has left, or a namesake's. */
export interface Leftover {
  readonly path: string;
  readonly namespace: string;
}

const NAME_LABEL = 'kubernetes.io/metadata.name';
/** Matches `namespace`, `secretNamespace` and `csi.storage.k8s.io/provisioner-secret-namespace`. */
const NAMESPACE_KEY = /^(.*n)amespace$/i;
/** Maps whose keys a user chose, and in which `name` beside `namespace` means nothing. */
const FREE_FORM = [
  'labels',
  'annotations',
  'matchLabels',
  'selector',
  'data',
  'stringData',
  'metadata',
];

/** The reference of which this key holds the namespace. `owner` is the key that holds the map. */
function referenceAt(map: MapNode, key: string, owner: string): NamespacedReference | undefined {
  const prefix = NAMESPACE_KEY.exec(key)?.[1];
  const [namespace, name] = [textAt(map, key), prefix && textAt(map, `${prefix}ame`)];
  if (!prefix || !namespace || !name || FREE_FORM.includes(owner)) return undefined;
  if (key !== 'namespace') return { ...typeMeantBy(prefix.slice(0, -1)), namespace, name };
  const kind = textAt(map, 'kind');
  if (!kind) return { ...typeMeantBy(owner), namespace, name };
  const group = textAt(map, 'apiVersion')
    ? nameOf(map).group
    : (textAt(map, 'apiGroup') ?? textAt(map, 'group'));
  return { group, kind, namespace, name };
}

/** Tells whether the value under this key, or each item of it, is a namespace's name. */
function holdsNamespace(map: MapNode, key: string): boolean {
  if (key === 'values') return textAt(map, 'key') === NAME_LABEL;
  if (key === 'resourceNames') return textsAt(map, 'resources').includes('namespaces');
  const meaning = key === 'value' ? (textAt(map, 'name') ?? '') : key;
  return key === NAME_LABEL || key === 'matchNames' || /namespaces?$/i.test(meaning);
}

/** Without a reference by shape, only a text that names a vacated namespace can change or be reported. */
const mayRefer = memoiseAll((map: MapNode, vacatedKey: string): boolean => {
  const vacated = JSON.parse(vacatedKey) as string[];
  const refers = (node: Node): boolean => {
    if (node.kind === 'scalar') return vacated.some((namespace) => node.text.includes(namespace));
    if (node.kind === 'list') return node.items.some(({ value }) => refers(value));
    return node.entries.some(({ key, value }) => referenceAt(node, key, '') || refers(value));
  };
  return refers(map);
});

/** The resource's own `metadata.name` and `metadata.namespace` are left to the caller. */
export function withReferencesFollowing(
  root: MapNode,
  { moves, referrer }: Omit<TextContext, 'stays'>,
  leftovers: Leftover[],
): MapNode {
  const trail: (string | number)[] = [];
  const leave = (namespace: string): void =>
    void leftovers.push({ path: dotted(trail), namespace });
  // Every cluster has `default`, and much else goes by that name.
  const stays = (namespace: string): void => {
    if (namespace !== 'default' && moves.vacated.has(namespace)) leave(namespace);
  };
  const context = { moves, referrer, stays };

  function inScalar(node: Scalar, map: MapNode, key: string, owner: string): Node {
    if (node.value === null) return node;
    const reference = referenceAt(map, key, owner);
    if (!reference && !holdsNamespace(map, key))
      return typeof node.value === 'string'
        ? stringLike(node, followedText(node.value, key, context))
        : node;
    if (reference ? moves.follows(reference, referrer) : moves.isOwn(node.text))
      return stringLike(node, moves.namespace);
    const namesakes = reference?.kind ? moves.namesakes(reference) : [];
    const isAstray =
      namesakes.length > 0 &&
      node.text !== moves.namespace &&
      namesakes.every(({ current }) => current !== node.text);
    (isAstray ? leave : stays)(node.text);
    return node;
  }

  function inValue(node: Node, map: MapNode, key: string, owner: string): Node {
    if (node.kind === 'scalar') return inScalar(node, map, key, owner);
    if (isWholeBlock(node) && !mayRefer(node, moves.vacatedKey)) return node;
    if (node.kind === 'map') return inMap(node, key);
    return mapItems(node, (each, at) => below(at, () => inValue(each, map, key, owner)));
  }

  function below(step: string | number, visit: () => Node): Node {
    trail.push(step);
    const next = visit();
    trail.pop();
    return next;
  }

  function inMap(map: MapNode, owner: string): MapNode {
    return mapValues(map, (value, key) =>
      isPassedOver(root, trail, key) ? value : below(key, () => inValue(value, map, key, owner)),
    );
  }

  return inMap(root, '');
}

/** A CRD's schemas hold prose and examples, and are most of a package's bytes. */
function isPassedOver(root: MapNode, trail: Trail, key: string): boolean {
  if (trail.length !== 1) return false;
  if (trail[0] === 'metadata') return key === 'name' || key === 'namespace';
  return key !== 'conversion' && isDefinition(root);
}
