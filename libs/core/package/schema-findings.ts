import { locate } from '../fields/access.js';
import { formatPath, positionalPath } from '../fields/path.js';
import type { Finding } from '../findings.js';
import type { SchemaRegistry } from '../schema/registry.js';
import { violationsOf } from '../schema/violations.js';
import { textAt } from '../yaml/node.js';
import { lineOf } from '../yaml/origin.js';
import { describeResource, type Resource } from './resource.js';
import { isEncrypted } from './seal.js';

/** Naming a list's item by its keys reads the whole list, so past this many they go by position. */
const LOCATED_FAULTS = 200;

/** Returns an error for each violation, or the warning `NO_SCHEMA`. */
export function schemaFindings(resource: Resource, schemas: SchemaRegistry): Finding[] {
  const { root } = resource;
  const apiVersion = textAt(root, 'apiVersion') ?? '';
  const kind = textAt(root, 'kind') ?? '';
  if (apiVersion === '' || kind === '' || isEncrypted(resource)) return [];
  const schema = schemas.find(apiVersion, kind);
  if (!schema) {
    const message = `no schema is known for ${kind} in ${apiVersion}, so it was not checked`;
    return [{ severity: 'warning', code: 'NO_SCHEMA', message, ...headPlaceOf(resource) }];
  }
  return violationsOf(root, schema).map(({ code, message, steps }, count) => {
    const byPosition = positionalPath(steps);
    const [found] = count < LOCATED_FAULTS ? locate(root, byPosition, schema) : [];
    const place = headPlaceOf(resource);
    const line = lineOf(found?.slot, resource.frame) ?? place.line;
    const path = formatPath(found?.path ?? byPosition) || undefined;
    return { severity: 'error', code, message, ...place, line, path };
  });
}

export function headPlaceOf({
  file,
  root,
  frame,
}: Resource): Pick<Finding, 'file' | 'line' | 'resource'> {
  return { file, line: lineOf(root.entries[0], frame), resource: describeResource(root) };
}

/** For Stemma's own kinds, a version that has no schema is an error too. */
export function schemaErrors(resource: Resource, schemas: SchemaRegistry): Finding[] {
  return schemaFindings(resource, schemas).map((each) => ({ ...each, severity: 'error' }));
}
