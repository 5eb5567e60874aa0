import { describe, expect, test } from 'vitest';
import {
  blueprint,
  carry,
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
const IMAGE = `${WEB}.image`;
const LOCAL = '  annotations:\n    config.kubernetes.io/local-config: "true"\n';

const service = (name, namespace) =>
  resourceText('Service', name, 'spec:\n  ports: [{ port: 80 }]\n', namespace);
const v1 = await blueprint({ ...shopFiles(SET_NAMESPACE), 'api.yaml': service('api', 'shop') });
const site = async (name) => withSteps(await cloneOf(v1, name), ...siteSteps(name));
const [dev, prod] = [await site('dev'), await site('prod')];
const data = (copy, key, value) => setFields(copy, ['config.yaml', `data.${key}`, value]);
const added = (copy, file, text) => edit(copy, [file, undefined, text]);

describe('a setting of the source that changes', () => {
  test('leaves no former prefix in the names', async () => {
    const result = await carry(dev, await edit(dev, ['Kptfile', ': dev-', ': qa-']), prod);
    expect(result.conflicts).toMatchObject([{ file: 'Kptfile', local: 'prod-' }]);
    expect(textsOf(result.files)).toEqual(textsOf(prod.files));
  });

  test('leaves no former tag in the images', async () => {
    const pin = { name: 'nginx', newName: 'dev.example.com/nginx', newTag: 'rc1' };
    const pinned = await withSteps(await cloneOf(v1, 'dev'), ['set-image:v0.1.1', pin]);
    const result = await carry(pinned, await edit(pinned, ['Kptfile', 'rc1', 'rc2']), prod);
    expect(field(result, 'web.yaml', IMAGE)).toBe('prod.example.com/nginx:1.0');
  });

  test("takes no value back to the blueprint's where a function takes it over", async () => {
    const tagged = async (name) =>
      setFields(await cloneOf(v1, name), ['web.yaml', IMAGE, 'nginx:2.0']);
    const [source, target] = [await tagged('dev'), await tagged('prod')];
    const next = await edit(
      await withSteps(source, ['set-image:v0.1.1', { name: 'nginx', newTag: 'rc1' }]),
      ['web.yaml', 'replicas: 1', 'replicas: 1 # One is enough.'],
    );
    const changes = (await preview(source, next, target)).filter(({ id }) => id);
    expect(changes).toMatchObject([{ file: 'Kptfile' }, { file: 'web.yaml' }]);
    const result = await carry(source, next, target, { only: [changes[1].id] });
    expect(field(result, 'web.yaml', IMAGE)).toBe('nginx:2.0');
    expect(textsOf(result.files)['web.yaml']).toContain('# One is enough.');
  });
});

describe("a text that names the source's own resources", () => {
  const texts = [
    ['http://dev-api.dev.svc:80/x', 'http://prod-api.prod.svc:80/x'],
    ['dev-api.dev.svc.cluster.local', 'prod-api.prod.svc.cluster.local'],
    ['http://dev-api/dev-web', 'http://prod-api/dev-web'],
    ['dev-new.dev:80,dev-api:80', 'prod-new.prod:80,prod-api:80'],
    ['--configmap=dev/dev-config', '--configmap=prod/prod-config'],
    ['--tcp=$(POD_NAMESPACE)/dev-config', '--tcp=$(POD_NAMESPACE)/prod-config'],
    ['one\nproxy_pass dev-api;\n', 'one\nproxy_pass prod-api;\n'],
    ...['https://dev-api.example.com/', 'repo/dev-web:1', 'dev-webs', 'api dev /dev/null'].map(
      (text) => [text, text],
    ),
  ];

  test("gets the target's names, and only there", async () => {
    const fields = texts.map(([text], at) => ['config.yaml', `data.k${at}`, text]);
    const next = await setFields(await added(dev, 'new.yaml', service('new', 'dev')), ...fields);
    const result = await carry(dev, next, prod);
    expect(texts.map((_, at) => field(result, 'config.yaml', `data.k${at}`))).toEqual(
      texts.map(([, text]) => text),
    );
    const later = await carry(next, await data(next, 'k0', 'http://dev-api.dev.svc:81'), result);
    expect(later.conflicts).toEqual([]);
    expect(field(later, 'config.yaml', 'data.k0')).toBe('http://prod-api.prod.svc:81');
  });

  describe('in copies that an overlay moves', async () => {
    const overlay = `apiVersion: fn.kpt.dev/v1alpha1\nkind: ApplyOverlay\nmetadata:\n  name: overlay\n${LOCAL}`;
    const base = await data(
      await blueprint({
        ...shopFiles('{ image: apply-overlay, configPath: overlay.yaml }'),
        'overlay.yaml': overlay,
        'api.yaml': service('api', 'shop'),
      }),
      'b',
      'api.shop.svc:80',
    );
    const moved = async (name) =>
      setFields(await cloneOf(base, name), ['overlay.yaml', 'namespace', name]);
    const [source, target] = [await moved('dev'), await moved('prod')];

    test("gets the target's namespace, and a line that the target has is no conflict", async () => {
      const next = await data(await data(source, 'a', 'api.dev.svc'), 'b', 'api.dev.svc:81');
      const result = await carry(source, next, target);
      expect(result.conflicts).toEqual([]);
      expect(field(result, 'config.yaml', 'data')).toMatchObject({
        a: 'api.prod.svc',
        b: 'api.prod.svc:81',
      });
    });

    test("is listed where the source's namespace is all that changed", async () => {
      expect(
        await preview(source, await data(source, 'b', 'api.dev.svc:80'), target),
      ).toMatchObject([{ path: 'data.b', state: 'staysBehind' }]);
    });
  });
});

test("a selector of the source's own pods picks the target's", async () => {
  const monitor = (labels) =>
    `apiVersion: monitoring.coreos.com/v1\nkind: PodMonitor\nmetadata:\n  name: pods\n  namespace: dev\nspec:\n  selector:\n    matchLabels: { ${labels} }\n`;
  const next = await edit(
    dev,
    ['own.yaml', undefined, monitor('app: web, env: dev')],
    ['other.yaml', undefined, monitor('app: db, env: dev').replace('pods', 'other')],
  );
  const selectors = (copy) =>
    ['own.yaml', 'other.yaml'].map((file) => field(copy, file, 'spec.selector.matchLabels'));
  const other = { app: 'db', env: 'dev' };
  expect(selectors(await carry(dev, next, prod))).toEqual([{ app: 'web', env: 'prod' }, other]);
  const v2 = await carry(dev, next, v1);
  expect(selectors(v2)).toEqual([{ app: 'web' }, other]);
  const rebased = await rebase(next, v2);
  expect([rebased.conflicts, selectors(rebased)]).toEqual([[], selectors(next)]);
});

test("new local config loses the source's prefix", async () => {
  const notes = `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: notes\n${LOCAL}`;
  const result = await carry(dev, await added(dev, 'notes.yaml', notes), prod);
  expect(namesIn(result, 'ConfigMap')).toContain('/prod-notes');
});

test('a file that SOPS sealed is one change, and arrives byte for byte or not at all', async () => {
  const sealed = (cipher) =>
    resourceText(
      'Secret',
      'token',
      `stringData:\n  token: ENC[${cipher}]\nsops:\n  mac: ENC[${cipher}]\n  encrypted_regex: ^stringData$\n`,
      'shared',
    );
  const [source, target] = [await cloneOf(v1, 'shared'), await cloneOf(v1, 'shared')];
  const first = await added(source, 'token.yaml', sealed('one'));
  const holder = await carry(source, first, target);
  expect(textsOf(holder.files)['token.yaml']).toBe(sealed('one'));
  const second = await edit(first, ['token.yaml', sealed('one'), sealed('two')]);
  expect(await preview(first, second, holder)).toMatchObject([
    { file: 'token.yaml', state: 'applies' },
  ]);
  const result = await carry(first, second, holder);
  expect([result.conflicts, textsOf(result.files)['token.yaml']]).toEqual([[], sealed('two')]);

  const overrides = '  annotations: { stemma.dev/overrides: stringData.token }\nstringData';
  const own = sealed('own').replace('stringData', overrides);
  const third = await edit(second, ['token.yaml', sealed('two'), own]);
  expect(textsOf((await carry(second, third, result)).files)).toEqual(textsOf(result.files));
});

describe('a resource that the source added', async () => {
  const texts = ['one', 'two'].map((name) => resourceText('ConfigMap', name, '', 'dev'));
  const next = await added(dev, 'new.yaml', texts.join('---\n'));

  test("has the target's name in the preview", async () => {
    expect((await preview(dev, next, prod)).map(({ resource }) => resource)).toEqual([
      'ConfigMap/prod/prod-one',
      'ConfigMap/prod/prod-two',
    ]);
  });

  test('is no difference of its own once it is carried', async () => {
    const { files } = await carry(dev, next, prod);
    const sides = { model: next.files, files, modelName: 'dev', name: 'prod', definitions: [] };
    const { differences } = await tasks.compare(sides);
    expect(differences.filter(({ kind }) => kind === 'resource')).toEqual([]);
  });
});
