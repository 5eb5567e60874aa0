import { expect, it } from 'vitest';
import { summarize } from './summary.js';

const POD = 'spec.template.spec';
const change = (resource, path, before, after) => ({
  file: 'a.yaml',
  resource,
  path,
  change: before === undefined ? 'added' : after === undefined ? 'removed' : 'changed',
  before,
  after,
});
const told = (...changes) =>
  summarize(changes).map(({ topic, path, changes }) => `${topic} ${path ?? '-'} ${changes.length}`);

it.each([
  ['image', 'Deployment/a', `${POD}.containers[name=a].image`, 'a:2'],
  ['image', 'HelmRelease/a', 'spec.values.image.tag', '2'],
  ['image', 'Deployment/a', `${POD}.containers[name=a].args[1]`, '--reloader=quay.io/a/b:v2'],
  ['other', 'Deployment/a', `${POD}.containers[name=a].args[1]`, '--url=https://a.io/b:c'],
  ['other', 'ConfigMap/a', 'data.image', 'logo.png'],
  ['other', 'Deployment/a', 'metadata.labels.image', 'a'],
  ['privilege', 'Job/a', `${POD}.containers[name=a].securityContext.runAsUser`, 0],
  ['privilege', 'CronJob/a', `spec.jobTemplate.${POD}.hostNetwork`, true],
  ['privilege', 'Namespace/a', "metadata.labels['pod-security.kubernetes.io/enforce']", 'baseline'],
  ['rbac', 'ClusterRole/a', 'rules[0].verbs[1]', '*'],
  ['rbac', 'sub: RoleBinding.rbac.authorization.k8s.io/a', 'roleRef.name', 'admin'],
  ['rbac', 'RoleBinding/kube-system/a', 'metadata.namespace', 'kube-system'],
  ['other', 'ClusterRole/a', "metadata.labels['helm.sh/chart']", 'a-2'],
  ['exposure', 'Service/a', 'spec.type', 'LoadBalancer'],
  ['exposure', 'Ingress/a', "metadata.annotations['nginx.ingress.kubernetes.io/auth-url']", ''],
  ['exposure', 'DaemonSet/a', `${POD}.containers[name=a].ports[0].hostPort`, 80],
  ['deletion', 'CustomResourceDefinition/a', 'spec.versions[0].served', false],
])('sees %s in %s at %s', (topic, resource, path, after) => {
  expect(told(change(resource, path, 'old', after))).toEqual([`${topic} ${path} 1`]);
});

it('puts deletions first, of files too', () => {
  const removed = { file: 'b', change: 'removed' };
  expect(
    told(change('Job/a', 'spec.x', 1, 2), removed, { ...removed, resource: 'Secret/a' }),
  ).toEqual(['deletion - 1', 'deletion - 1', 'other spec.x 1']);
});

it('finds what a new or removed value holds, and nothing in a new order', () => {
  const sidecar = { name: 'b', image: 'b:1', securityContext: { privileged: true } };
  const inside = (at) => [`image ${at}.image 1`, `privilege ${at}.securityContext 1`];
  const at = 'spec.containers[name=b]';
  expect(told(change('Pod/a', at, sidecar, undefined))).toEqual([...inside(at), `other ${at} 1`]);
  const pod = { kind: 'Pod', spec: { containers: [sidecar] } };
  expect(told(change('Pod/a', undefined, undefined, pod))).toEqual([...inside(at), 'other - 1']);
  expect(told({ file: 'a', resource: 'Pod/a', change: 'added' })).toEqual(['image - 1']);
  const both = [sidecar, { name: 'a', image: 'a:1' }];
  expect(told(change('Pod/a', 'spec.containers', both, both.toReversed()))).toEqual([
    'other spec.containers 1',
  ]);
});

it('shows what a new binding grants', () => {
  const roleRef = { name: 'cluster-admin' };
  const binding = { kind: 'RoleBinding', metadata: { name: 'a' }, roleRef };
  const folds = summarize([change('RoleBinding/a', undefined, undefined, binding)]);
  expect(folds.map(({ topic, changes }) => [topic, changes[0].after])).toEqual([
    ['rbac', { roleRef }],
  ]);
});

it('folds one change over many resources, and keeps apart one that differs', () => {
  expect(
    told(
      change('Service/a', 'metadata.labels.version', '1', '2'),
      change('Job/a', 'spec.template.metadata.labels.version', '1', '2'),
      change('Job/b', 'metadata.labels.version', '1', 2),
      change('Job/a', `${POD}.containers[name=a].image`, 'a:1', 'a:2'),
      change('Job/b', `${POD}.initContainers[name=b].image`, 'a:1', 'a:2'),
      change('Job/a', `${POD}.containers[name=a].env[name=A].value`, '1', '2'),
      change('Job/a', `${POD}.containers[name=a].env[name=B].value`, '1', '2'),
    ),
  ).toEqual([
    'image image 2',
    'other metadata.labels.version 1',
    `other ${POD}.containers[name=a].env[name=A].value 1`,
    `other ${POD}.containers[name=a].env[name=B].value 1`,
    'repeated metadata.labels.version 2',
  ]);
});

it("folds an image's move wherever the image is named, but not a bare tag's", () => {
  const moved = (at) => change('Job/a', `${POD}.containers[name=a].${at}`, 'o/a:1', 'r.io/a:2');
  const tagged = (at) => change('HelmRelease/a', `spec.${at}.image.tag`, '1', '2');
  expect(
    told(...['image', 'args[1]', 'env[name=A].value'].map(moved), tagged('a'), tagged('b')),
  ).toEqual(['image - 3', 'image spec.a.image.tag 1', 'image spec.b.image.tag 1']);
});

it('gives a fold the concern of any of its changes', () => {
  const moved = (kind) => change(`${kind}/b/a`, 'metadata.namespace', 'a', 'b');
  expect(told(moved('Job'), moved('Role'))).toEqual(['rbac metadata.namespace 2']);
});

it("doesn't call masked values alike", () => {
  const masked = (name) => change(`Secret/${name}`, 'data.key', '*** (before)', '*** (after)');
  expect(told(masked('a'), masked('b'))).toEqual(['other data.key 1', 'other data.key 1']);
});

it("folds a CRD's schema and a resource's many changes, but never a concern among them", () => {
  const schema = 'spec.versions[0].schema.properties';
  expect(
    told(
      ...['image', 'hostPath'].map((key) =>
        change('CustomResourceDefinition/a', `${schema}.${key}.type`, 'a', 'b'),
      ),
      ...[...'abcdef', 'hostPID'].map((key) => change('Pod/a', `spec.${key}`, false, true)),
    ),
  ).toEqual(['privilege spec.hostPID 1', 'other spec 6', `schema ${schema} 2`]);
});
