import { knownName, nameOf, type Resource } from '../package/resource.js';
import { isKustomization } from '../package/roles.js';
import { lineOf } from '../yaml/origin.js';
import { FunctionError, placeOf } from './function.js';

/** The first of the fields that make a document a resource which this one lacks. */
export function missingField(resource: Resource): string | undefined {
  const { root } = resource;
  const { apiVersion, kind, name } = nameOf(root);
  let missing: string | undefined;
  if (!apiVersion) missing = 'apiVersion';
  else if (!kind) missing = 'kind';
  else if (!name && !knownName(root)) missing = 'metadata.name';
  return missing && !isKustomization(resource) ? missing : undefined;
}

export function checkResource(resource: Resource): void {
  const missing = missingField(resource);
  if (!missing) return;
  const message = `a resource needs ${missing}; list a file that holds none in .krmignore`;
  const line = lineOf(resource.root.entries[0], resource.frame);
  throw new FunctionError('INVALID_RESOURCE', message, { ...placeOf(resource), line });
}
