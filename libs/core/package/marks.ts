/** Identity marks: how a copy remembers which upstream resource it is. The forms are kpt's. */
import { memoise, memoiseAll } from '../memoise.js';
import { putEntry, updateAt, withComments } from '../yaml/edit.js';
import { entryAt, scalar, type MapNode } from '../yaml/node.js';
import {
  annotationOf,
  isKptfile,
  isNamed,
  knownName,
  nameOf,
  withRoot,
  type Resource,
} from './resource.js';
import { isSealed, sealIn } from './seal.js';

export const IDENTIFIER = 'internal.kpt.dev/upstream-identifier';
export const OLDER_IDENTIFIER = 'internal.kpt.dev/upstream-id';
const COMMENT = /^#\s*kpt-merge:\s*([^\s/]*)\/(\S+)\s*$/;

export interface Identity {
  readonly group: string;
  readonly kind: string;
  /** The namespace is `''` for none or `default`, and absent where the mark gives the name alone. */
  readonly namespace: string | undefined;
  readonly name: string;
}

const normal = (namespace: string): string =>
  namespace === 'default' || namespace === '~C' ? '' : namespace;

export function ownIdentity(root: MapNode): Identity {
  const { group, kind, namespace } = nameOf(root);
  return { group, kind, namespace: normal(namespace), name: knownName(root) };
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

interface Marks {
  readonly identity: string;
  readonly identifier: string;
  readonly comment: string;
}

/** A mark that the upstream resource has is kept as it is spelt. A fleet's sites share these. */
const marksFor = memoise((upstream: MapNode): Marks => {
  const marked = markedIdentity(upstream);
  const { namespace = ownIdentity(upstream).namespace, ...rest } = marked ?? ownIdentity(upstream);
  const identity = formatIdentity({ ...rest, namespace });
  const written = annotationOf(upstream, IDENTIFIER);
  const comment = hasMarkComment(upstream) ? entryAt(upstream, 'metadata')?.inline : undefined;
  return {
    identity,
    identifier: written !== undefined && fullForm(written) ? written : identity,
    comment:
      comment ?? `# kpt-merge: ${marked ? namespace : nameOf(upstream).namespace}/${rest.name}`,
  };
});

/** Marks `root` as a copy of `upstream`. Marks that already say so stay, and a sealed root gets none. */
export function markAsCopyOf(root: MapNode, upstream: MapNode): MapNode {
  if (sealIn(root)) return root;
  const marks = marksFor(upstream);
  const isMarked =
    annotationOf(root, IDENTIFIER) === marks.identifier &&
    entryAt(root, 'metadata')?.inline === marks.comment;
  return isMarked ? root : withMarks(root, marks);
}

const withMarks = memoiseAll(addMarks);

function addMarks(root: MapNode, { identity, identifier, comment }: Marks): MapNode {
  const present = fullForm(annotationOf(root, IDENTIFIER));
  const isCurrent = present !== undefined && formatIdentity(present) === identity;
  const path = ['metadata', 'annotations', IDENTIFIER];
  const annotated = isCurrent ? root : updateAt(root, path, () => scalar(identifier, 'single'));

  // The comment gives way to one of the user's, and has no place in a flow map.
  const metadata = entryAt(annotated, 'metadata');
  if (!metadata || annotated.flow || metadata.value.kind !== 'map' || metadata.value.flow)
    return annotated;
  const isKept = hasMarkComment(annotated) ? isCurrent : metadata.inline !== '';
  if (isKept || comment === metadata.inline || !COMMENT.test(comment)) return annotated;
  return putEntry(annotated, withComments(metadata, { inline: comment }));
}

export function takesMarks(resource: Resource): boolean {
  return !isKptfile(resource) && isNamed(resource.root) && !isSealed(resource);
}

/** A resource as a clone holds it. */
export function marked(resource: Resource): Resource {
  return takesMarks(resource)
    ? withRoot(resource, markAsCopyOf(resource.root, resource.root))
    : resource;
}
