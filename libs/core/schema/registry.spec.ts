import { describe, expect, it } from 'vitest';
import { crdWith, rootOf } from '../../../test/support/schemas.js';
import { builtInSchemas, isDefinition } from './registry.js';
import { fieldSchema, type Schema } from './schema.js';

const below = (schema: Schema | undefined, path: string) =>
  path.split('.').reduce((at, key) => (key === '*' ? at?.items : fieldSchema(at, key)), schema);
const typed = (type: string) => rootOf(crdWith({ type }));
const specType = (registry, version = 'v1') =>
  below(registry.find(`example.com/${version}`, 'Widget'), 'spec')?.type;

describe('the built-in schemas', () => {
  const pod = builtInSchemas.find('v1', 'Pod');

  it('know how lists merge', () => {
    expect(below(pod, 'spec.containers')?.listKeys).toEqual(['name']);
    expect(below(pod, 'spec.containers.*.ports')?.listKeys).toEqual(['containerPort', 'protocol']);
    expect(below(pod, 'spec.containers.*.ports.*.protocol')?.default).toBe('TCP');
    expect(below(pod, 'spec.containers.*.env.*')?.name).toBe('io.k8s.api.core.v1.EnvVar');
    expect(below(pod, 'metadata.finalizers')?.isSet).toBe(true);
    expect(below(pod, 'spec.containers.*.args')).toMatchObject({
      listKeys: undefined,
      isSet: false,
    });
  });

  it('keep a field named description, in a type that holds itself', () => {
    const crd = builtInSchemas.find('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
    const root = below(crd, 'spec.versions.*.schema.openAPIV3Schema');
    expect(below(root, 'description')?.type).toBe('string');
    expect(below(root, 'not.not.not')).toBe(below(root, 'not'));
  });

  it.each([
    ['autoscaling/v1', 'HorizontalPodAutoscaler', 'autoscaling.v1'],
    ['autoscaling/v2beta2', 'HorizontalPodAutoscaler', 'autoscaling.v2'],
    ['extensions/v1beta1', 'Deployment', 'apps.v1'],
  ])('find the nearest to %s %s', (apiVersion, kind, type) => {
    expect(builtInSchemas.findNearest(apiVersion, kind)?.name).toBe(`io.k8s.api.${type}.${kind}`);
  });

  it('find nothing for another version, another group or an inherited name', () => {
    expect(builtInSchemas.find('apps/v1beta1', 'Deployment')).toBeUndefined();
    expect(builtInSchemas.findNearest('example.com/v1', 'Deployment')).toBeUndefined();
    expect(fieldSchema(pod, 'constructor')).toBeUndefined();
  });
});

describe('CRDs', () => {
  it('win in their order, and over the registry that they are added to', () => {
    const inner = builtInSchemas.with([typed('string'), typed('integer')]);
    expect(specType(inner)).toBe('string');
    expect(specType(inner.with([typed('boolean')]))).toBe('boolean');
    expect(inner.with([])).toBe(inner);
  });

  it("give their resources Kubernetes' metadata, and serve for other versions in a merge", () => {
    const registry = builtInSchemas.with([typed('string')]);
    expect(specType(registry, 'v2')).toBeUndefined();
    const nearest = registry.findNearest('example.com/v2', 'Widget');
    expect(below(nearest, 'metadata.ownerReferences')?.listKeys).toEqual(['uid']);
  });

  it('are compiled once', () => {
    const crd = typed('string');
    const find = () => builtInSchemas.with([crd]).find('example.com/v1', 'Widget');
    expect(find()).toBe(find());
  });

  it('are read in their v1beta1 form, which keeps unknown fields', () => {
    const { spec, ...crd } = crdWith({});
    const validation = { openAPIV3Schema: { properties: { spec: { type: 'object' } } } };
    const beta = rootOf({
      ...crd,
      apiVersion: 'apiextensions.k8s.io/v1beta1',
      spec: { ...spec, versions: undefined, version: 'v1', validation },
    });
    expect(isDefinition(beta)).toBe(true);
    const schema = builtInSchemas.with([beta]).find('example.com/v1', 'Widget');
    expect(below(schema, 'spec')).toMatchObject({ type: 'object', keepsUnknownFields: true });
  });

  it.each(
    [null, 3, {}, [null], [{ name: 'v1' }], [{ name: 'v1', schema: { openAPIV3Schema: [] } }]].map(
      (v) => [v],
    ),
  )('are passed over when their versions are %j', (versions) => {
    const crd = crdWith({});
    const malformed = rootOf({ ...crd, spec: { ...crd.spec, versions } });
    expect(specType(builtInSchemas.with([malformed, rootOf({}), typed('string')]))).toBe('string');
  });
});
