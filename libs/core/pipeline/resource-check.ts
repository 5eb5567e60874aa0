import { knownName, type Resource } from '../package/resource.js';
import { isKustomization } from '../package/roles.js';
import { textAt } from '../yaml/node.js';
import { lineOf } from '../yaml/origin.js';
import { FunctionError, placeOf } from './function.js';

/** The first of the fields that make a document a resource which this one lacks. */
export function missingField(resource: Resource): string | undefined {
  const { root } = resource;
  let missing: string | undefined;
  if (!textAt(root, 'apiVersion')) missing = 'apiVersion';
  else if (!textAt(root, 'kind')) missing = 'kind';
  else if (!knownName(root)) missing = 'metadata.name';
  return missing && !isKustomization(resource) ? missing : undefined;
}

export function checkResource(resource: Resource): void {
  const missing = missingField(resource);
  if (!missing) return;
  const message = `a resource needs ${missing}; list a file that holds none in .krmignore`;
  const line = lineOf(resource.root.entries[0], resource.frame);
  throw new FunctionError('INVALID_RESOURCE', message, { ...placeOf(resource), line });
}
