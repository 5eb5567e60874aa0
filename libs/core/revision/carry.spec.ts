import { describe, expect, test } from 'vitest';
import {
  blueprint,
  carry,
  carryInput,
  cloneOf,
  edit,
  field,
  namesIn,
  preview,
  rebase,
  resourceText,
  SET_NAMESPACE,
  setFields,
  shopFiles,
  siteSteps,
  tasks,
  withSteps,
} from '../../../test/support/copies.js';
import { textsOf } from '../../../test/support/packages.js';

const WEB = 'spec.template.spec.containers[name=web]';
const LOG = `${WEB}.env[name=LOG].value`;
const OVERRIDES = "metadata.annotations['stemma.dev/overrides']";

const v1 = await blueprint(shopFiles(SET_NAMESPACE));
const site = async (name) => withSteps(await cloneOf(v1, name), ...siteSteps(name));
const [dev, prod] = [await site('dev'), await site('prod')];
const data = (copy, key, value) => setFields(copy, ['config.yaml', `data.${key}`, value]);
const changedFiles = (before, after) => {
  const [was, is] = [before, after].map(({ files }) => textsOf(files));
  return Object.keys({ ...was, ...is }).filter((path) => was[path] !== is[path]);
};
const states = (changes) => changes.map(({ path, file, state }) => [path ?? file, state]);

test('an edit arrives, the target keeps its own, and no other byte changes', async () => {
  const own = await data(prod, 'b', 'hotfix');
  const next = await edit(dev, ['config.yaml', 'a: one', 'a: two # why']);
  const result = await carry(dev, next, own);
  const wanted = textsOf(own.files)['config.yaml'].replace('a: one', 'a: two # why');
  expect(textsOf(result.files)).toEqual({ ...textsOf(own.files), 'config.yaml': wanted });
  expect(result.conflicts).toEqual([]);
  expect(result.blame.origins).toContainEqual({ kind: 'edit', carriedFrom: 'source' });
});

test('a clash is a conflict that resolves each way, and a change that is there is none', async () => {
  const next = await setFields(
    dev,
    ['config.yaml', 'data.a', 'two'],
    ['config.yaml', 'data.b', 'two'],
  );
  const own = await data(await data(prod, 'a', 'own'), 'b', 'two');
  const result = await carry(dev, next, own);
  expect(result.conflicts).toMatchObject([
    { path: 'data.a', base: 'one', upstream: 'two', local: 'own', merge: 'carry' },
  ]);
  expect(changedFiles(own, result)).toEqual([]);
  const taken = await result.resolve('upstream');
  expect(field(taken, 'config.yaml', 'data.a')).toBe('two');
  expect(taken.blame.origins).toContainEqual({ kind: 'edit', carriedFrom: 'source' });
  expect(field(await result.resolve('value', 'x'), 'config.yaml', 'data.a')).toBe('x');
  expect(states(await preview(dev, next, own))).toEqual([
    ['data.a', 'conflict'],
    ['data.b', 'present'],
  ]);
});

describe.each([
  ['as the blueprint would have them', 'shop', ''],
  ["in the source's own terms", 'dev', 'dev-'],
])('new resources and references, written %s', async (_, namespace, prefix) => {
  const subject = `subjects:\n  - { kind: ServiceAccount, name: dev-web, namespace: ${namespace} }\nroleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view }\n`;
  const added = await edit(
    dev,
    [
      'extra.yaml',
      undefined,
      resourceText('ConfigMap', `${prefix}extra`, 'data:\n  k: v\n', 'dev'),
    ],
    ['view.yaml', undefined, resourceText('RoleBinding', `${prefix}view`, subject, namespace)],
  );
  const envFrom = ['dev-extra', 'dev-config'].map((name) => ({ configMapRef: { name } }));
  const next = await setFields(
    added,
    ['web.yaml', `${WEB}.envFrom`, envFrom],
    ['web.yaml', `${WEB}.image`, `${prefix ? 'dev.example.com/' : ''}nginx:2.0`],
  );

  test("take the target's, and hold nothing of the source's", async () => {
    const result = await carry(dev, next, prod);
    expect(result.conflicts).toEqual([]);
    expect(Object.values(textsOf(result.files)).join()).not.toMatch(/dev[-.]\w|[ -]dev\b/);
    expect(namesIn(result, 'ConfigMap')).toContain('prod/prod-extra');
    expect(field(result, 'extra.yaml', 'metadata.labels')).toEqual({
      env: 'prod',
      'only-prod': 'yes',
    });
    expect(field(result, 'web.yaml', `${WEB}.image`)).toBe('prod.example.com/nginx:2.0');
    expect(field(result, 'web.yaml', `${WEB}.envFrom`)).toEqual(
      ['prod-extra', 'prod-config'].map((name) => ({ configMapRef: { name } })),
    );
    expect(field(result, 'view.yaml', 'subjects[0]')).toMatchObject({
      name: 'prod-web',
      namespace: 'prod',
    });
    const again = await carry(dev, next, result);
    expect([again.conflicts, changedFiles(result, again)]).toEqual([[], []]);
  });

  test('are known again after the target has renamed them', async () => {
    const renamed = await setFields(await carry(dev, next, prod), [
      'extra.yaml',
      'metadata.name',
      'prod-mine',
    ]);
    const result = await carry(next, await setFields(next, ['extra.yaml', 'data.k', 'w']), renamed);
    expect([result.conflicts, field(result, 'extra.yaml', 'data.k')]).toEqual([[], 'w']);
    expect(namesIn(result, 'ConfigMap')).toContain('prod/prod-mine');
  });

  test('go up into the blueprint, after which the site rebases with no change', async () => {
    const v2 = await carry(dev, next, v1);
    expect(v2.conflicts).toEqual([]);
    expect(Object.values(textsOf(v2.files)).join()).not.toMatch(/dev[-.]\w|: dev|kpt-merge/);
    expect(namesIn(v2, 'ConfigMap')).toContain('shop/extra');
    const rebased = await rebase(next, v2);
    expect(rebased.conflicts).toEqual([]);
    const diffs = await tasks.diff({ before: next.files, after: rebased.files, definitions: [] });
    expect(diffs.flatMap(({ resources }) => resources)).toEqual([]);
  });
});

test('copies that were renamed by hand match by lineage, and references follow', async () => {
  const plain = await blueprint(shopFiles());
  const byHand = async (name) =>
    setFields(
      await cloneOf(plain, name),
      ['config.yaml', 'metadata.name', `${name}-settings`],
      ...['config.yaml', 'web.yaml', 'account.yaml'].map((file) => [
        file,
        'metadata.namespace',
        name,
      ]),
    );
  const [source, target] = [await byHand('dev'), await byHand('prod')];
  const next = await setFields(
    await edit(source, ['extra.yaml', undefined, resourceText('ConfigMap', 'extra', '', 'dev')]),
    ['config.yaml', 'data.a', 'two'],
    ['web.yaml', `${WEB}.envFrom`, [{ configMapRef: { name: 'dev-settings' } }]],
  );
  const result = await carry(source, next, target);
  expect(result.conflicts).toEqual([]);
  expect(namesIn(result, 'ConfigMap')).toEqual([
    'prod/prod-settings',
    'prod/extra',
    '/kptfile.kpt.dev',
  ]);
  expect(field(result, 'config.yaml', 'data.a')).toBe('two');
  expect(field(result, 'web.yaml', `${WEB}.envFrom[0].configMapRef.name`)).toBe('prod-settings');

  const moved = await setFields(source, ['web.yaml', 'metadata.namespace', 'elsewhere']);
  expect((await carry(source, moved, target)).conflicts).toMatchObject([
    { path: 'metadata.namespace' },
  ]);
});

test("a resource that was copied within the source loses the source's labels, but not a selector on them", async () => {
  const rule =
    'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata:\n  name: in\n  namespace: dev\nspec:\n  podSelector: {}\n  ingress:\n    - from: [{ namespaceSelector: { matchLabels: { env: dev } } }]\n';
  const copy = textsOf(dev.files)['web.yaml'].replace('name: dev-web', 'name: dev-twin');
  const next = await edit(dev, ['twin.yaml', undefined, copy], ['rule.yaml', undefined, rule]);
  const result = await carry(dev, next, prod);
  expect(field(result, 'twin.yaml', 'spec')).toEqual(field(prod, 'web.yaml', 'spec'));
  expect(field(result, 'rule.yaml', 'spec.ingress')).toEqual(
    field(next, 'rule.yaml', 'spec.ingress'),
  );
});

test('a deletion arrives unless the target has edited the resource', async () => {
  const next = await edit(dev, ['config.yaml']);
  expect(changedFiles(prod, await carry(dev, next, prod))).toEqual(['config.yaml']);
  const result = await carry(dev, next, await data(prod, 'a', 'own'));
  expect(result.conflicts).toMatchObject([{ file: 'config.yaml', took: 'local' }]);
});

describe('what is only the source’s', () => {
  test('its context and what follows from it stay', async () => {
    const next = await setFields(dev, ['package-context.yaml', 'data.name', 'dev2']);
    const result = await carry(dev, next, prod);
    expect([result.conflicts, changedFiles(prod, result)]).toEqual([[], []]);
    expect(new Set((await preview(dev, next, prod)).map(({ state }) => state))).toEqual(
      new Set(['staysBehind']),
    );
  });

  test('a new step is an edit, and what it adds, changes and removes is not', async () => {
    const source = `
def run(items):
  for r in items:
    if r["metadata"]["name"].endswith("config") and "c" in r["data"]:
      r["data"].pop("c")
      r["data"]["a"] = "computed"
  made = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "dev-made", "namespace": "dev"}}
  return [r for r in items if r["kind"] != "ServiceAccount" and r["metadata"]["name"] != "dev-made"] + [made]
ctx.resource_list["items"] = run(ctx.resource_list["items"])
`;
    const next = await data(await withSteps(dev, ['starlark:v0.5.0', { source }]), 'b', 'two');
    const changes = await preview(dev, next, prod);
    expect(states(changes.filter(({ id }) => id))).toEqual([
      ['pipeline.mutators', 'applies'],
      ['data.b', 'applies'],
    ]);
    const only = changes.flatMap(({ id, path }) => (path === 'data.b' ? id : []));
    const result = await carry(dev, next, prod, { only });
    expect(changedFiles(prod, result)).toEqual(['config.yaml']);
    expect(field(result, 'config.yaml', 'data')).toEqual({ a: 'one', b: 'two', c: 'one' });
  });

  test('an override neither leaves nor is overwritten, and lifting it lets the value go', async () => {
    const debug = (copy, value) =>
      setFields(copy, ['web.yaml', LOG, value], ['web.yaml', OVERRIDES, LOG]);
    const warned = await setFields(dev, ['web.yaml', LOG, 'warn']);
    const overridden = await debug(warned, 'debug');
    const target = await carry(dev, warned, prod);
    const kept = await carry(warned, overridden, target);
    expect([kept.conflicts, changedFiles(target, kept)]).toEqual([[], []]);
    expect(kept.report.notes).toMatchObject([
      { path: LOG, message: expect.stringContaining('override') },
    ]);

    const held = await debug(prod, 'error');
    const masked = await carry(dev, warned, held);
    expect([masked.conflicts, changedFiles(held, masked)]).toEqual([[], []]);
    expect(states(await preview(dev, warned, held))).toEqual([[LOG, 'staysBehind']]);

    const reset = await setFields(
      overridden,
      ['web.yaml', OVERRIDES, undefined],
      ['web.yaml', LOG, 'info'],
    );
    expect(await preview(overridden, reset, target)).toMatchObject([
      { path: LOG, state: 'staysBehind', reason: expect.stringContaining('ends an override') },
    ]);
    expect(field(await carry(warned, reset, target), 'web.yaml', LOG)).toBe('info');

    const lifted = await setFields(overridden, ['web.yaml', OVERRIDES, undefined]);
    expect(field(await carry(overridden, lifted, prod), 'web.yaml', LOG)).toBe('debug');
  });

  test.each([
    [`${WEB}.args[1]`, `${WEB}.args`, ['--port=80', '--debug']],
    [`${WEB}.args[0]`, `${WEB}.args`, ['--port=81']],
    [`${WEB}.env[name=DEBUG]`, `${WEB}.env[name=DEBUG]`, { name: 'DEBUG', value: 'on' }],
    [`${WEB}.env[name=DEBUG].value`, `${WEB}.env[name=DEBUG]`, { name: 'DEBUG', value: 'on' }],
    [`${WEB}.env[name=LOG]`, `${WEB}.env[name=LOG]`, undefined],
    [`${WEB}.resources.limits.cpu`, `${WEB}.resources`, { limits: { cpu: 2 } }],
  ])('an override at %s leaves no trace', async (line, path, value) => {
    const next = await setFields(dev, ['web.yaml', path, value], ['web.yaml', OVERRIDES, line]);
    expect(changedFiles(prod, await carry(dev, next, prod))).toEqual([]);
  });
});

test('each change can be carried alone', async () => {
  const next = await setFields(
    await edit(
      dev,
      ['README.md', 'A shop', 'The shop'],
      ['account.yaml', 'apiVersion', '# Who it runs as.\napiVersion'],
      ['extra.yaml', undefined, resourceText('ConfigMap', 'extra', '', 'dev')],
    ),
    ['config.yaml', 'data.c', undefined],
    ['web.yaml', `${WEB}.env`, [{ name: 'NEW', value: 'x' }]],
  );
  const changes = await preview(dev, next, prod);
  expect(changes.map(({ state }) => state)).toEqual(Array(6).fill('applies'));
  let all = prod;
  for (const { id, file } of changes) {
    const alone = await carry(dev, next, prod, { only: [id] });
    expect(changedFiles(prod, alone)).toEqual([file]);
    expect(
      (await preview(dev, next, alone)).filter(({ state }) => state === 'present'),
    ).toMatchObject([{ id, file }]);
    all = await carry(dev, next, all, { only: [id] });
  }
  expect(changedFiles(all, await carry(dev, next, prod))).toEqual([]);
  await expect(carry(dev, next, prod, { only: ['none'] })).rejects.toThrow('has no change "none"');
});

describe('where the source was rebased in between', async () => {
  const v2 = await setFields(v1, ['config.yaml', 'data.a', 'two'], ['web.yaml', LOG, 'notice']);

  test('a sibling gets all of the upgrade, even what the source overrides', async () => {
    const debug = await setFields(dev, ['web.yaml', LOG, 'debug'], ['web.yaml', OVERRIDES, LOG]);
    const result = await carry(debug, await data(await rebase(debug, v2), 'b', 'new'), prod);
    expect(result.conflicts).toEqual([]);
    expect(changedFiles(await data(await rebase(prod, v2), 'b', 'new'), result)).toEqual([]);
  });

  test('a sibling that is further on keeps its own upstream’s values', async () => {
    const ahead = await rebase(prod, await data(v2, 'a', 'three'));
    const result = await carry(dev, await data(await rebase(dev, v2), 'b', 'new'), ahead);
    expect(result.conflicts).toEqual([]);
    expect(field(result, 'config.yaml', 'data')).toEqual({ a: 'three', b: 'new', c: 'one' });
  });

  test.each([
    ['local', 'five'],
    ['upstream', 'two'],
  ])('a conflict that the source settled for %s is settled alike', async (onConflict, value) => {
    const [source, target] = [await data(dev, 'a', 'five'), await data(prod, 'a', 'five')];
    const result = await carry(source, await rebase(source, v2, { onConflict }), target);
    expect([result.conflicts, field(result, 'config.yaml', 'data.a')]).toEqual([[], value]);
  });

  test('a schema error that the upgrade brings about fails the render, as in a rebase', async () => {
    const rule = (most) =>
      `apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: widgets.example.com\nspec:\n  group: example.com\n  scope: Cluster\n  names: { kind: Widget, plural: widgets }\n  versions:\n    - name: v1\n      served: true\n      storage: true\n      schema:\n        openAPIV3Schema:\n          type: object\n          properties:\n            size: { type: integer, maximum: ${most} }\n`;
    const widget = 'apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: w\nsize: 1\n';
    const loose = await edit(v1, ['crd.yaml', undefined, rule(9)], ['w.yaml', undefined, widget]);
    const strict = await edit(loose, ['crd.yaml', undefined, rule(3)]);
    const source = await cloneOf(loose, 'dev');
    const target = await setFields(await cloneOf(loose, 'prod'), ['w.yaml', 'size', 5]);
    const next = await data(await rebase(source, strict), 'b', 'new');
    const { render } = await tasks.carry(carryInput(source, next, target));
    expect(render).toMatchObject({ status: 'Failed', results: [{ path: 'size' }] });
  });

  test("the preview lists the upgrade's conflicts too", async () => {
    expect(await preview(dev, await rebase(dev, v2), await data(prod, 'a', 'own'))).toMatchObject([
      { path: 'data.a', state: 'conflict', after: 'two', own: 'own' },
    ]);
  });

  test('a clash with both the upgrade and the edit is one conflict', async () => {
    const next = await data(await rebase(dev, v2), 'a', 'three');
    const result = await carry(dev, next, await data(prod, 'a', 'own'));
    expect(result.conflicts).toMatchObject([{ base: 'one', upstream: 'three', local: 'own' }]);
    const settled = async (...choice) =>
      field(await result.resolve(...choice), 'config.yaml', 'data.a');
    expect([
      await settled('upstream'),
      await settled('local'),
      await settled('value', 'two'),
    ]).toEqual(['three', 'own', 'two']);
  });
});

test('a reference that a rebase brings follows a resource that got its prefix earlier', async () => {
  const v2 = await setFields(v1, [
    'web.yaml',
    `${WEB}.envFrom`,
    [{ configMapRef: { name: 'config' } }],
  ]);
  const name = field(await rebase(prod, v2), 'web.yaml', `${WEB}.envFrom[0].configMapRef.name`);
  expect(name).toBe('prod-config');
});
