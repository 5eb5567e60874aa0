import { expect, it } from 'vitest';
import { crdWith } from '../../../test/support/schemas.js';
import { checkDefinition } from './definitions.js';

function faultsOf(crd) {
  try {
    checkDefinition(crd);
    return [];
  } catch (error) {
    expect(error.code).toBe('INVALID_SCHEMA');
    return error.results.map(({ path }) => path.replace(/.*openAPIV3Schema.properties./, ''));
  }
}

const keyed = (keys: string[]) => ({
  type: 'array',
  'x-kubernetes-list-type': 'map',
  'x-kubernetes-list-map-keys': keys,
  items: { type: 'object', properties: { name: { type: 'string' } } },
});

it.each([
  [keyed(['name']), []],
  [{ 'x-kubernetes-int-or-string': true, anyOf: [{ type: 'integer' }, { pattern: '%$' }] }, []],
  [keyed(['toString']), ['spec.x-kubernetes-list-map-keys']],
  [keyed([]), ['spec.x-kubernetes-list-map-keys']],
  [{}, ['spec.type']],
  [
    { type: 'text', minLength: -1, pattern: '(?=a)' },
    ['spec.type', 'spec.minLength', 'spec.pattern'],
  ],
  [{ type: 'array' }, ['spec.items']],
  [{ $ref: '#/definitions/a' }, ['spec.$ref']],
  [{ type: 'object', required: 'a', properties: { a: 3 } }, ['spec.required', 'spec.properties.a']],
  [{ type: 'string', oneOf: [{ not: { enum: 'a' } }] }, ['spec.oneOf[0].not.enum']],
])('checks the schema %j', (schema, paths) => {
  expect(faultsOf(crdWith(schema))).toEqual(paths);
});

it('names every fault outside the schema', () => {
  const crd = crdWith({ type: 'string' });
  const versions = [...crd.spec.versions, { name: 'v1' }];
  expect(
    faultsOf({ ...crd, spec: { group: 'example', names: { plural: 'w' }, versions } }),
  ).toEqual([
    'spec.group',
    'spec.names.kind',
    'metadata.name',
    'spec.versions[1].name',
    'spec.versions[1].schema.openAPIV3Schema',
  ]);
  expect(faultsOf({ ...crd, apiVersion: 'apiextensions.k8s.io/v1beta1' })).toEqual(['apiVersion']);
  expect(faultsOf({})).toEqual(['kind']);
});

it('refuses a schema without end before the stack does', () => {
  let schema: object = { type: 'string' };
  for (let depth = 0; depth < 20_000; depth++) schema = { type: 'array', items: schema };
  expect(() => checkDefinition(crdWith(schema))).toThrow('nested too deeply');
});
