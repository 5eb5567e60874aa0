/** What a write would change in a live object. */
import { isDeepStrictEqual } from 'node:util';
import { diffFields, plainChange, type FieldChange, type PlainChange } from '../fields/diff.js';
import { startsWith, type FieldPath } from '../fields/path.js';
import { builtInSchemas, type SchemaRegistry } from '../schema/registry.js';
import { withEntries, withValue } from '../yaml/edit.js';
import { fromJson } from '../yaml/json.js';
import { scalar, type Node } from '../yaml/node.js';
import type { KubeObject } from './manifests.js';
import { isSecret, LAST_APPLIED, MASK, SECRET_FIELDS } from './secrets.js';

const BOOKKEEPING = [
  'creationTimestamp',
  'generation',
  'managedFields',
  'resourceVersion',
  'selfLink',
  'uid',
];

const SECRET_PATHS: readonly FieldPath[] = SECRET_FIELDS.map((field) => [field]);

/** An object without its status, and the metadata that the server and kubectl keep for themselves. */
export function contentOf({ status: _status, ...object }: KubeObject): KubeObject {
  const { annotations: all, ...metadata } = object.metadata;
  const { [LAST_APPLIED]: _copy, ...annotations } = all ?? {};
  for (const key of BOOKKEEPING) delete metadata[key];
  const hasAnnotations = Object.keys(annotations).length > 0;
  return { ...object, metadata: { ...metadata, ...(hasAnnotations && { annotations }) } };
}

export function sameContent(a: KubeObject, b: KubeObject): boolean {
  return isDeepStrictEqual(contentOf(a), contentOf(b));
}

/** A map of values keeps its keys. */
function masked(node: Node | undefined, keepsKeys: boolean): Node | undefined {
  if (node?.kind !== 'map' || !keepsKeys) return node && scalar(MASK);
  return withEntries(
    node,
    node.entries.map((entry) => withValue(entry, scalar(MASK))),
  );
}

function maskChange(change: FieldChange): FieldChange {
  const { path, before, after } = change;
  if (!SECRET_PATHS.some((secret) => startsWith(path, secret))) return change;
  const isWhole = path.length === 1;
  return { path, before: masked(before, isWhole), after: masked(after, isWhole) };
}

/** A Secret's values are compared, and then masked. With no live object, every field is added. */
export function diffObjects(
  live: KubeObject | undefined,
  result: KubeObject,
  schemas: SchemaRegistry = builtInSchemas,
): PlainChange[] {
  const changes = diffFields(
    fromJson(live ? contentOf(live) : {}),
    fromJson(contentOf(result)),
    schemas.findNearest(result.apiVersion, result.kind),
  );
  return (isSecret(result) ? changes.map(maskChange) : changes).map(plainChange);
}
