import { expect, it } from 'vitest';
import { convertPorch } from './porch.js';

const variant = (spec: string) =>
  `apiVersion: config.porch.kpt.dev/v1alpha1\nkind: PackageVariant\nmetadata: {name: one}\nspec: ${spec}\n`;
const set = (targets: string) =>
  `apiVersion: config.porch.kpt.dev/v1alpha2\nkind: PackageVariantSet\nmetadata: {name: many}\nspec:\n  upstream: {repo: up, package: app}\n  targets: ${targets}\n`;
const lost = (yaml: string) =>
  convertPorch(yaml).leftOut.map(({ severity, path }) => `${severity} ${path}`);

it('carries over all of a PackageVariant', () => {
  const converted = convertPorch(
    variant(`
  upstream: {repo: up, package: app, revision: v2}
  downstream: {repo: down, package: site}
  adoptionPolicy: adoptExisting
  labels: {tier: edge}
  packageContext: {data: {port: 80, text: "\${a}"}, removeKeys: [old]}
  pipeline:
    validators: [{image: "kubeconform:v1", tag: v2, configPath: c.yaml, selectors: [{kind: Pod}]}]`),
  );
  const template = {
    repository: 'down',
    package: 'site',
    labels: { tier: 'edge' },
    context: { port: '80', text: '$${a}' },
    removeContext: ['old'],
    validators: [{ image: 'kubeconform:v2', configPath: 'c.yaml', selectors: [{ kind: 'Pod' }] }],
  };
  const targets = [{ list: [{}], template, adopt: true, onRemoval: 'delete' }];
  const spec = { upstream: 'up/app@v2', until: 'Draft', targets };
  expect(converted).toEqual({ sets: [{ name: 'one', spec }], leftOut: [] });
});

it.each([
  ['revision: 3', '@v3'],
  ['revision: -1', ''],
  ['revision: main', ''],
  ['workspaceName: main', ''],
  ['workspaceName: spring', '@spring'],
])('reads the upstream %s', (text, pin) => {
  const [converted] = convertPorch(variant(`{upstream: {repo: up, package: app, ${text}}}`)).sets;
  expect(converted!.spec).toMatchObject({ upstream: `up/app${pin}` });
});

it('carries over selectors and expressions', () => {
  const { sets, leftOut } = convertPorch(
    set(`
  - repositorySelector:
      matchLabels: {env: prod}
      matchExpressions: [{key: zone, operator: NotIn, values: [a, b]}, {key: old, operator: DoesNotExist}]
    template:
      deletionPolicy: orphan
      labels: {org: plain}
      labelExprs: [{key: org, valueExpr: "repository.labels['org']"}, {keyExpr: target.name, value: x}]`),
  );
  expect(leftOut).toEqual([]);
  const labels = { org: "${repository.labels['org']}", '${target.name}': 'x' };
  const repositorySelector = 'env=prod,zone notin (a,b),!old';
  expect(sets[0]!.spec).toMatchObject({
    targets: [{ repositorySelector, template: { labels }, onRemoval: 'orphan' }],
  });
});

it('names all that it leaves out', () => {
  const yaml = set(`
  - objectSelector: {kind: Team}
  - repositories: [{name: a}]
    template:
      injectors: [{name: x}]
      annotations: {a: b}
      labels: [a]
      adoptionPolicy: sometimes
      downstream: {packageExpr: "target.annotations.x"}
      pipeline: {mutators: [{exec: ./run}]}
      typo: 1`);
  const inTemplate = [
    'injectors',
    'annotations',
    'labels[0]',
    'adoptionPolicy',
    'downstream.packageExpr',
    'pipeline.mutators[0]',
    'typo',
  ];
  expect(lost(yaml.replace('name: many', 'name: many, namespace: default'))).toEqual([
    'info metadata.namespace',
    'error spec.targets[0].objectSelector',
    ...inTemplate.map((path) => `error spec.targets[1].template.${path}`),
  ]);
  expect(lost(set('[]').replace('v1alpha2', 'v1alpha1'))).toEqual(['error undefined']);
});

it('never widens a selector that it reads only in part', () => {
  const yaml = set('[{repositorySelector: {matchExpressions: [{key: a, operator: Near}]}}]');
  expect(convertPorch(yaml).sets[0]!.spec).toMatchObject({ targets: [] });
  expect(lost(yaml)).toEqual(['error spec.targets[0].repositorySelector.matchExpressions[0]']);
});
