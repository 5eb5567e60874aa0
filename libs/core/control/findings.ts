/** How findings about a function's work name a field and show a value. */
import { printJson } from '#json/numbers.js';
import { slotAt } from '../fields/access.js';
import { formatPath, type FieldPath } from '../fields/path.js';
import type { Finding } from '../findings.js';
import { describeResource, type Resource } from '../package/resource.js';
import { schemaOf } from '../package/schemas.js';
import type { Step } from '../pipeline/step.js';
import type { SchemaRegistry } from '../schema/registry.js';
import { locationIn } from '../secrets/places.js';
import { maskSides, secretsIn } from '../secrets/values.js';
import type { Node } from '../yaml/node.js';
import { lineOf } from '../yaml/origin.js';
import { describeConfig } from './steps.js';

/** Shows a value that stands at `path` in a resource. */
export function showValue(node: Node | undefined, { root }: Resource, path: FieldPath): string {
  const secrets = new Set(secretsIn(node, locationIn(root, path)));
  const text = node ? printJson(maskSides({ node }, secrets).node) : 'absent';
  return text.length > 200 ? `${text.slice(0, 199)}…` : text;
}

export function findingAt(
  resource: Resource,
  step: Step,
  path: FieldPath,
  schemas: SchemaRegistry,
): Omit<Finding, 'severity' | 'message'> {
  const schema = schemaOf(resource.root, schemas);
  const nearest = path
    .map((_, index) => slotAt(resource.root, path.slice(0, index + 1), schema))
    .findLast((slot) => lineOf(slot, resource.frame));
  const place = {
    function: step.name,
    file: resource.file,
    line: lineOf(nearest, resource.frame),
    resource: describeResource(resource.root),
  };
  return path.length > 0 ? { ...place, path: formatPath(path) } : place;
}

export function hardFieldMessage(step: Step): string {
  return `${step.name} controls this field (hard), so it can't be edited or overridden. Change ${describeConfig(step)} instead`;
}
