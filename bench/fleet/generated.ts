/** Generates two releases with the size and shape of a monitoring stack: some 120 files and 5 MB. */
import { stringify } from 'yaml';
import { randomFrom, type Random } from '../support/random.js';
import type { BlueprintVersion, Texts } from '../workload.js';

const GROUP = 'watch.example.com';
const NAMESPACE = 'watching';
const COMPONENTS = 13;
const DASHBOARDS = 27;
/** Each definition has so many sections of about 10 KB. */
const DEFINITIONS = [60, 50, 49, 48, 42, 38, 6, 6, 6, 1];

const SYLLABLES = 'ba co de fi gu ha jo ki lu me no pa qui ro sa te vi wo xa zu'.split(' ');
const vocabulary = randomFrom(1);
const WORDS = vocabulary.times(600, 600, () =>
  vocabulary.times(2, 4, () => vocabulary.pick(SYLLABLES)).join(''),
);

/** The second release has 1, so that `release` is also what it adds to a count. */
type Release = 0 | 1;

function words(random: Random, least: number, most: number): string {
  return random.times(least, most, () => random.pick(WORDS)).join(' ');
}

/** The second release rewords one text in twelve. Both draw the same numbers. */
function prose(random: Random, release: Release): string {
  const lines = random.times(1, 4, () => words(random, 6, 11));
  const reworded = random.chance(1 / 12) && words(random, 6, 11);
  return [...lines, ...(release && reworded ? [reworded] : [])].join('\n');
}

function schema(random: Random, depth: number, release: Release): object {
  const description = prose(random, release);
  if (depth === 0) return { description, type: random.pick(['string', 'integer', 'boolean']) };
  const fields = random.times(2, 4, (_, index): [string, object] => [
    `${random.pick(WORDS)}${index}`,
    schema(random, depth - 1, release),
  ]);
  return { description, properties: Object.fromEntries(fields), type: 'object' };
}

function definition(index: number, sections: number, release: Release): object {
  const count = release ? sections : Math.ceil(sections * 0.75);
  // As in real definitions, many sections are the same embedded type.
  const fields = Array.from({ length: count }, (_, at): [string, object] => [
    `section${at}`,
    schema(randomFrom(at % 2 ? at : 1000 * index + at), 3, release),
  ]);
  const spec = { properties: Object.fromEntries(fields), type: 'object' };
  const openAPIV3Schema = {
    properties: { spec: { ...spec, 'x-kubernetes-preserve-unknown-fields': true } },
    type: 'object',
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      annotations: { [`${GROUP}/version`]: `0.${67 + release}.0` },
      name: `watcher${index}s.${GROUP}`,
    },
    spec: {
      group: GROUP,
      names: { kind: `Watcher${index}`, plural: `watcher${index}s` },
      scope: 'Namespaced',
      versions: [{ name: 'v1', schema: { openAPIV3Schema }, served: true, storage: true }],
    },
  };
}

function labelsOf(name: string, release: Release): Texts {
  return {
    'app.kubernetes.io/name': name,
    'app.kubernetes.io/part-of': 'watching',
    'app.kubernetes.io/version': `2.${46 + release}.0`,
  };
}

function dashboard(index: number, release: Release): object {
  const random = randomFrom(100_000 + index);
  const panels = random.times(20, 60, (_, id) => ({
    id,
    title: words(random, 2, 4),
    description: prose(random, release),
    gridPos: { h: 7, w: 12, x: 12 * (id % 2), y: 7 * id },
    targets: random.times(1, 3, () => ({
      expr: `sum(rate(${words(random, 3, 4).replaceAll(' ', '_')}{cluster="$cluster"}[5m]))`,
      legendFormat: words(random, 1, 2),
    })),
  }));
  const metadata = { labels: labelsOf('boards', release), name: `board-${index}` };
  return {
    apiVersion: 'v1',
    data: { [`board-${index}.json`]: JSON.stringify({ panels }, null, 4) },
    kind: 'ConfigMap',
    metadata: { ...metadata, namespace: NAMESPACE },
  };
}

function deploymentSpec(name: string, release: Release): object {
  const labels = labelsOf(name, release);
  const container = {
    args: ['--listen=:8080', `--peer=http://${name}.${NAMESPACE}.svc:8080`],
    image: `registry.example.com/${name}:v2.${46 + release}.0`,
    name,
    ports: [{ containerPort: 8080, name: 'http' }],
    resources: { limits: { cpu: '200m', memory: '200Mi' }, requests: { memory: '100Mi' } },
    securityContext: { readOnlyRootFilesystem: true, ...(release && { runAsGroup: 65534 }) },
  };
  return {
    replicas: 1,
    selector: { matchLabels: { 'app.kubernetes.io/name': name } },
    template: { metadata: { labels }, spec: { containers: [container], serviceAccountName: name } },
  };
}

function component(index: number, release: Release): [string, object][] {
  const random = randomFrom(200_000 + index);
  const name = `${random.pick(WORDS)}-${index}`;
  const matchLabels = { 'app.kubernetes.io/name': name };
  const rbac = 'rbac.authorization.k8s.io';
  const rules = random.times(5, 50, () => ({
    alert: random.pick(WORDS),
    annotations: { description: prose(random, release) },
    expr: `${random.pick(WORDS)}{job="${name}"} > ${random.below(100)}`,
  }));
  const ports = [{ name: 'http', port: 8080 }];
  const bodies: [apiVersion: string, kind: string, body: object][] = [
    ['apps/v1', 'Deployment', { spec: deploymentSpec(name, release) }],
    ['v1', 'Service', { spec: { ports, selector: matchLabels } }],
    ['v1', 'ServiceAccount', { automountServiceAccountToken: false }],
    ['networking.k8s.io/v1', 'NetworkPolicy', { spec: { podSelector: { matchLabels } } }],
    [`${GROUP}/v1`, 'Watcher8', { spec: { endpoints: ports, selector: { matchLabels } } }],
    [`${GROUP}/v1`, 'Watcher9', { spec: { groups: [{ name, rules }] } }],
    [
      `${rbac}/v1`,
      'ClusterRole',
      { rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get', 'list'] }] },
    ],
    [
      `${rbac}/v1`,
      'ClusterRoleBinding',
      {
        roleRef: { apiGroup: rbac, kind: 'ClusterRole', name },
        subjects: [{ kind: 'ServiceAccount', name, namespace: NAMESPACE }],
      },
    ],
  ];
  // Each release has budgets for components that the other has none for.
  if (index % 4 === release) {
    const spec = { maxUnavailable: 1, selector: { matchLabels } };
    bodies.push(['policy/v1', 'PodDisruptionBudget', { spec }]);
  }
  return bodies.map(([apiVersion, kind, body]) => {
    const place = kind.startsWith('Cluster') ? {} : { namespace: NAMESPACE };
    const metadata = { labels: labelsOf(name, release), name, ...place };
    return [`${name}-${kind.toLowerCase()}.yaml`, { apiVersion, kind, metadata, ...body }];
  });
}

export function generatedRelease(version: BlueprintVersion): Texts {
  const release = version === 'v1' ? 0 : 1;
  const items = Array.from({ length: DASHBOARDS }, (_, at) => dashboard(at + release, release));
  const files: [string, object][] = [
    [
      'setup/namespace.yaml',
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } },
    ],
    ...DEFINITIONS.map((sections, index): [string, object] => [
      `setup/watcher${index}-definition.yaml`,
      definition(index, sections, release),
    ]),
    ['dashboards.yaml', { apiVersion: 'v1', items, kind: 'ConfigMapList' }],
    ...Array.from({ length: COMPONENTS }, (_, index) => component(index, release)).flat(),
  ];
  const style = { aliasDuplicateObjects: false, indentSeq: false, lineWidth: 0 };
  return Object.fromEntries(files.map(([file, value]) => [file, stringify(value, style)]));
}
