import { expect, it } from 'vitest';
import { textsOf, treeOf } from '../../../test/support/packages.js';
import { clone, edited, rebase } from '../../../test/support/revisions.js';
import { LOCAL_CONFIG } from '../package/resource.js';
import { emptyBlueprint, importResources } from './blueprint.js';
import { differencesFrom, yamlStream } from './exported.js';
import { readManifests } from './manifests.js';

const read = (...documents: string[]) =>
  readManifests(new Map([['in.yaml', Buffer.from(documents.join('---\n'))]]));
const imported = (previous: Record<string, string> | undefined, ...documents: string[]) =>
  textsOf(
    importResources(
      previous ? treeOf(previous) : emptyBlueprint('app', 'manifests'),
      read(...documents),
    ).files,
  );
const resource = (kind: string, name: string, rest = '') =>
  `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: ${name}\n${rest}`;

// As kustomize names them.
const SETTINGS = resource('ConfigMap', 'settings-5m9tg7g54f', 'data:\n  a: "1"\n  b: two\n');
const NEW_SETTINGS = resource('ConfigMap', 'settings-ch99mm8bgh', 'data:\n  a: "2"\n  b: two\n');

it('gives each resource a file, opens lists, and keeps comments', () => {
  const list =
    'kind: List\nitems:\n- {apiVersion: v1, kind: Service, metadata: {name: web, namespace: b}}\n';
  const first = `# Source: web.yaml\n${resource('Service', 'web')}`;
  const files = imported(
    undefined,
    '# Nothing here\n',
    first,
    list,
    resource('Role', '../A:b'),
    resource('Role', '../a/b'),
    SETTINGS,
  );
  expect(Object.keys(files)).toEqual([
    'Kptfile',
    'service_web.yaml',
    'service_web_b.yaml',
    'role_..-a-b.yaml',
    'role_..-a-b_2.yaml',
    'configmap_settings.yaml',
  ]);
  expect(files['service_web.yaml']).toBe(first);
});

it('keeps files and identities from one output to the next, so that a copy rebases', async () => {
  const [web, old] = [resource('Service', 'web', '  namespace: a\n'), resource('Secret', 'old')];
  const first = { ...imported(undefined, web, SETTINGS, old), 'README.md': 'Ours' };
  expect(imported(first, old, SETTINGS, web)).toEqual(first);
  const second = imported(first, NEW_SETTINGS, web.replace('namespace: a', 'namespace: b'));
  expect(Object.keys(second).sort()).toEqual([
    'Kptfile',
    'README.md',
    'configmap_settings.yaml',
    'service_web.yaml',
  ]);

  const local = edited((await clone(first)).files, [
    'configmap_settings.yaml',
    'b: two',
    'b: mine',
  ]);
  const { files, conflicts } = await rebase(first, second, local);
  expect(conflicts).toEqual([]);
  expect(Buffer.from(yamlStream(treeOf(files))).toString()).toBe(
    `${NEW_SETTINGS.replace('two', 'mine')}---\n${web.replace('namespace: a', 'namespace: b')}`,
  );
});

it("takes no new resource for the package's own local config, however alike", () => {
  const own = resource(
    'ConfigMap',
    'own',
    `  annotations: {${LOCAL_CONFIG}: 'true'}\ndata: {a: b}\n`,
  );
  const previous = { ...imported(undefined, resource('Service', 'web')), 'own.yaml': own };
  expect(imported(previous, resource('ConfigMap', 'new', 'data: {a: b}\n'))['own.yaml']).toBe(own);
});

it.each([
  [['# Nothing\n'], 'the input holds no resource'],
  [[SETTINGS, 'Error: no chart\n'], 'in.yaml:9: a resource needs apiVersion'],
  [['- a\n'], 'in.yaml:1: the document is a list'],
  [[SETTINGS, SETTINGS], 'is in in.yaml, line 1, too'],
  [['kind: Kustomization\n'], 'use `stemma import kustomize`'],
])('refuses %j', (documents, message) => {
  expect(() => read(...documents)).toThrow(message);
});

it('names each difference from what kustomize builds', () => {
  const files = treeOf(imported(undefined, SETTINGS, resource('Secret', 'ours')));
  const differences = differencesFrom(read(NEW_SETTINGS, resource('Secret', 'theirs')), files);
  expect(differences.map(({ resource, path }) => path ?? resource)).toEqual([
    'Secret/theirs',
    'metadata.name',
    'data.a',
    'Secret/ours',
  ]);
});
