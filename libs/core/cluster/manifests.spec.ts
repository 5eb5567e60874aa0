import { expect, it } from 'vitest';
import { readPackage } from '../package/package.js';
import { manifestsOf, stagesOf } from './manifests.js';

function manifests(...documents: string[]) {
  const file = { bytes: Buffer.from(documents.join('\n---\n')), executable: false };
  return manifestsOf(readPackage(new Map([['all.yaml', file]])).resources);
}

const map = (metadata: string) => `{ apiVersion: v1, kind: ConfigMap, metadata: { ${metadata} } }`;

it('opens lists, leaves out local config, and puts Namespaces first', () => {
  const stages = stagesOf(
    manifests(
      `{ apiVersion: v1, kind: List, items: [${map('name: listed')}] }`,
      map('name: local, annotations: { config.kubernetes.io/local-config: "true" }'),
      '{ apiVersion: v1, kind: Namespace, metadata: { name: space } }',
    ),
  );
  expect(stages.map((stage) => stage.map(({ object }) => object.metadata.name))).toEqual([
    ['space'],
    ['listed'],
  ]);
});

it.each([
  [[map('')], 'a resource needs metadata.name'],
  [['{ apiVersion: 1, kind: A, metadata: { name: a } }'], 'apiVersion must be a string'],
  [[map('name: a, namespace: [b]')], 'metadata.namespace must be a string'],
  [[map('name: a'), map('name: a')], 'has this resource in all.yaml too'],
  [[map('name: a, labels: { stemma.dev/converge-mode: gently }')], 'must be one of serverside,'],
])('refuses %j', (documents, message) => {
  expect(() => manifests(...documents)).toThrow(message);
});
