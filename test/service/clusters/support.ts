import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import type { Input } from '#contract/operations.js';
import { uniqueName, type TestCluster } from '../../support/cluster.js';
import { eventually } from '../../support/receiver.js';
import { KPTFILE, type Stemma } from '../harness.js';

export { eventually };

/** A package with a file for each object. */
export function filesOf(...objects) {
  const files = objects.map((object) => ({
    path: `${object.kind}-${object.metadata.name}.yaml`.toLowerCase(),
    content: stringify(object),
  }));
  return [KPTFILE, ...files];
}

export function object(kind: string, name: string, namespace?: string, rest = {}) {
  return { apiVersion: 'v1', kind, metadata: { name, ...(namespace && { namespace }) }, ...rest };
}

/** The CRD of a Widget with these fields in its spec, and a maker of Widgets. */
export function widgets(properties: object, group = `${uniqueName('widgets')}.example.com`) {
  const openAPIV3Schema = { type: 'object', properties: { spec: { type: 'object', properties } } };
  const definition = object('CustomResourceDefinition', `widgets.${group}`, undefined, {
    apiVersion: 'apiextensions.k8s.io/v1',
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  });
  const widget = (name: string, namespace: string, spec: object) =>
    object('Widget', name, namespace, { apiVersion: `${group}/v1`, spec });
  return { group, definition, widget };
}

export async function install({ client }: TestCluster, { group, definition }): Promise<void> {
  await client.apply(definition);
  await eventually(() => client.list({ apiVersion: `${group}/v1`, kind: 'Widget' }));
}

export async function register(
  stemma: Stemma,
  kubeconfig: string,
  more: Partial<Input<'createCluster'>> = {},
): Promise<string> {
  return (await stemma.call('createCluster', { name: uniqueName('cluster'), kubeconfig, ...more }))
    .name;
}

/** The cluster, once a worker has called it. */
export function refreshed(stemma: Stemma, name: string) {
  return eventually(async () => {
    const cluster = await stemma.call('getCluster', { name });
    if (cluster.status.state === 'Unknown') throw new Error(`${name} has not been called`);
    return cluster;
  });
}

export function deployment(name: string, namespace: string, app: string, more = {}) {
  const containers = [{ name: 'main', image: 'web:1', ports: [{ containerPort: 80 }] }];
  const template = { metadata: { labels: { app } }, spec: { containers } };
  const spec = { selector: { matchLabels: { app } }, template, ...more };
  return object('Deployment', name, namespace, { apiVersion: 'apps/v1', spec });
}

export function writeFiles(folder: string, files: { path: string; content: string }[]): void {
  for (const file of files) writeFileSync(path.join(folder, file.path), file.content);
}
