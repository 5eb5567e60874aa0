import { stringify } from 'yaml';
import { kptfile, stepsOn } from './secrets.js';
import type { TestServer } from './server.js';

/** A release whose few decisions are buried in version labels and a CRD's schema. */
function release(version: number) {
  const isNew = version > 1;
  const resource = (apiVersion: string, kind: string, name: string, body: object) => ({
    path: `${kind}-${name}.yaml`.toLowerCase(),
    content: stringify({
      apiVersion,
      kind,
      metadata: { name, labels: { version: `v${version}` } },
      ...body,
    }),
  });
  const pod = (name: string, container: object) =>
    resource('v1', 'Pod', name, { spec: { containers: [{ name, ...container }] } });
  const fields = Array.from({ length: 80 }, (_, n) => [
    `field${n}`,
    { type: 'string', description: `Since ${version}` },
  ]);
  const openAPIV3Schema = { type: 'object', properties: Object.fromEntries(fields) };
  return [
    kptfile(),
    ...Array.from({ length: 12 }, (_, n) => resource('v1', 'ConfigMap', `page-${n}`, {})),
    resource('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'carts.example.com', {
      spec: {
        group: 'example.com',
        scope: 'Namespaced',
        names: { kind: 'Cart', plural: 'carts' },
        versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
      },
    }),
    pod('shop', { image: `registry.example.com/shop:${version}` }),
    resource('v1', 'Service', 'shop', {
      spec: { type: isNew ? 'LoadBalancer' : 'ClusterIP', ports: [{ port: 80 }] },
    }),
    resource('rbac.authorization.k8s.io/v1', 'Role', 'shop', {
      rules: [{ apiGroups: [''], resources: ['pods'], verbs: isNew ? ['get', 'delete'] : ['get'] }],
    }),
    isNew
      ? pod('agent', {
          image: 'registry.example.com/agent:1',
          securityContext: { privileged: true },
        })
      : resource('v1', 'Secret', 'old', { stringData: { key: 'value' } }),
  ];
}

/** Publishes two releases of `REPO/shop`, and between them `REPO/site`, a copy with its own image. */
export async function publishUpgrade(server: TestServer, repository: string): Promise<void> {
  const { publish, approve, edited } = stepsOn(server);
  const [shop, site] = [`${repository}/shop`, `${repository}/site`];
  await publish(shop, { files: release(1) });
  await publish(site, { clone: { upstream: shop } });
  await approve(await edited(site, 'pod-shop.yaml', 'shop:1', 'shop:1-patched'));
  await publish(shop, { files: release(2) });
}
