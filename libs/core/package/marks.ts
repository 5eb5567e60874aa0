/** Identity marks: how a copy remembers which upstream resource it is. The forms are kpt's. */
import { putEntry, updateAt } from '../yaml/edit.js';
import { entryAt, scalar, type MapNode } from '../yaml/node.js';
import { annotationOf, isKptfile, isNamed, nameOf, withRoot, type Resource } from './resource.js';

export const IDENTIFIER = 'internal.kpt.dev/upstream-identifier';
export const OLDER_IDENTIFIER = 'internal.kpt.dev/upstream-id';
const COMMENT = /^#\s*kpt-merge:\s*([^\s/]*)\/(\S+)\s*$/;

export interface Identity {
  readonly group: string;
  readonly kind: string;
  /** `''` for none or `default`; nothing where the mark gives the name alone. */
  readonly namespace: string | undefined;
  readonly name: string;
}

const normal = (namespace: string): string =>
  namespace === 'default' || namespace === '~C' ? '' : namespace;

export function ownIdentity(root: MapNode): Identity {
  const { group, kind, namespace, name } = nameOf(root);
  return { group, kind, namespace: normal(namespace), name };
}

function fullForm(mark: string | undefined): Identity | undefined {
  const [group, kind, namespace, ...name] = mark?.split('|') ?? [];
  if (group === undefined || !kind || namespace === undefined || !name[0]) return undefined;
  return { group, kind, namespace: normal(namespace), name: name.join('|') };
}

export function hasMarkComment(root: MapNode): boolean {
  return COMMENT.test(entryAt(root, 'metadata')?.inline ?? '');
}

/** The identity that a resource's marks give, if it has any. */
export function markedIdentity(root: MapNode): Identity | undefined {
  const identifier = fullForm(annotationOf(root, IDENTIFIER));
  if (identifier) return identifier;
  const older = annotationOf(root, OLDER_IDENTIFIER);
  if (older) return fullForm(older) ?? { ...ownIdentity(root), namespace: undefined, name: older };
  const [, namespace, name] = COMMENT.exec(entryAt(root, 'metadata')?.inline ?? '') ?? [];
  return namespace === undefined || !name
    ? undefined
    : { ...ownIdentity(root), namespace: normal(namespace), name };
}

export function identityOf(root: MapNode): Identity {
  return markedIdentity(root) ?? ownIdentity(root);
}

export function formatIdentity({ group, kind, namespace, name }: Identity): string {
  return `${group}|${kind}|${namespace || 'default'}|${name}`;
}

/** Marks `root` as a copy of `upstream`. Marks that already say so stay as they are. */
export function markAsCopyOf(root: MapNode, upstream: MapNode): MapNode {
  const identity = identityOf(upstream);
  const namespace = identity.namespace ?? ownIdentity(upstream).namespace;
  const wanted = formatIdentity({ ...identity, namespace });
  const present = fullForm(annotationOf(root, IDENTIFIER));
  const isCurrent = present !== undefined && formatIdentity(present) === wanted;
  const text =
    (fullForm(annotationOf(upstream, IDENTIFIER)) && annotationOf(upstream, IDENTIFIER)) ?? wanted;
  const annotated = isCurrent
    ? root
    : updateAt(root, ['metadata', 'annotations', IDENTIFIER], () => scalar(text, 'single'));

  // The comment gives way to one of the user's, and has no place in a flow map.
  const metadata = entryAt(annotated, 'metadata');
  if (!metadata || annotated.flow || metadata.value.kind !== 'map' || metadata.value.flow)
    return annotated;
  if (hasMarkComment(annotated) ? isCurrent : metadata.inline !== '') return annotated;
  const spelt = namespace || (markedIdentity(upstream) ? '' : nameOf(upstream).namespace);
  const comment = hasMarkComment(upstream) ? entryAt(upstream, 'metadata')?.inline : undefined;
  const inline = comment ?? `# kpt-merge: ${spelt}/${identity.name}`;
  return COMMENT.test(inline) && inline !== metadata.inline
    ? putEntry(annotated, { ...metadata, inline })
    : annotated;
}

export function takesMarks(resource: Resource): boolean {
  return !isKptfile(resource) && isNamed(resource.root);
}

/** A resource as a clone holds it. */
export function marked(resource: Resource): Resource {
  return takesMarks(resource)
    ? withRoot(resource, markAsCopyOf(resource.root, resource.root))
    : resource;
}
