import { expect, it } from 'vitest';
import { definitionsOf } from '../revision/governance.js';
import { definitionsIn } from './cluster-schemas.js';
import { builtInSchemas } from './registry.js';

const [POD, SPEC] = ['io.k8s.api.core.v1.Pod', 'io.k8s.api.core.v1.PodSpec'];
const reference = (name: string) => ({ allOf: [{ $ref: `#/components/schemas/${name}` }] });

it("follows a newer cluster's built-in kind, through types that hold themselves", () => {
  const schemas = {
    [POD]: {
      type: 'object',
      properties: { spec: reference(SPEC) },
      'x-kubernetes-group-version-kind': [{ group: '', version: 'v1', kind: 'Pod' }],
    },
    [SPEC]: {
      type: 'object',
      description: 'Prose is dropped',
      properties: { description: { type: 'string' }, inner: reference(SPEC) },
    },
  };
  const definitions = definitionsIn({ components: { schemas } }, 'v1');
  expect(JSON.stringify(definitions)).not.toContain('Prose');
  const registry = builtInSchemas.with(definitionsOf({ definitions }));
  const spec = registry.find('v1', 'Pod')?.properties?.get('spec');
  expect(spec?.name).toBe(SPEC);
  expect([...spec!.properties!.keys()]).toEqual(['description', 'inner']);
  expect(registry.find('v1', 'Service')).toBe(builtInSchemas.find('v1', 'Service'));
});
