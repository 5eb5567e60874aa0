import { expect, it } from 'vitest';
import { renderStep } from '../../../test/support/one-step.js';

const resource = (apiVersion: string, kind: string, body = '') =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: a\n${body}\n`;
const RESOURCES = {
  'a wrong type': resource('v1', 'Service', 'spec: {ports: 80}'),
  'an unknown field': resource('v1', 'Service', 'spec: {port: 80}'),
  'a custom kind': resource('example.com/v1beta1', 'Widget'),
  'a retired beta': resource('policy/v1beta1', 'PodDisruptionBudget'),
  'a version that never was': resource('apps/v9', 'Deployment'),
  'Config Connector': resource('sql.cnrm.cloud.google.com/v1beta1', 'SQLInstance'),
};

it.each([
  ['kubeval', 'a wrong type', {}, 'error'],
  ['kubeconform', 'a wrong type', {}, 'error'],
  ['kubeconform', 'a wrong type', { skip_kinds: 'Pod, Service' }, undefined],
  ['kubeconform', 'an unknown field', {}, undefined],
  ['kubeconform', 'an unknown field', { strict: 'true' }, 'error'],
  ['kubeconform', 'an unknown field', { strict: 'yes please' }, 'error'],
  ['kubeconform', 'an unknown field', { schema_location: 'file:///schemas' }, 'warning'],
  ['kubeval', 'a custom kind', {}, 'error'],
  ['kubeval', 'a custom kind', { ignore_missing_schemas: 'true' }, undefined],
  ['kubeconform', 'a custom kind', {}, 'warning'],
  ['kubeconform', 'a custom kind', { ignore_missing_schemas: 'false' }, 'error'],
  ['kubeval', 'a retired beta', {}, 'warning'],
  ['kubeval', 'a version that never was', {}, 'error'],
  ['kubeval', 'Config Connector', {}, 'warning'],
])('%s on %s, with %j: %s', async (image, name, configMap, severity) => {
  const { status, results } = await renderStep({ image, configMap }, { 'a.yaml': RESOURCES[name] });
  expect(results.map((result) => result.severity)).toEqual(severity ? [severity] : []);
  expect(status).toBe(severity === 'error' ? 'Failed' : 'Succeeded');
});
