import { beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import type { Input, Output } from '#contract/operations.js';
import type { Call } from '#kernel/operations/executor.js';
import { configMap, KPTFILE, problem, type Stemma } from './harness.js';

type Query = Input<'searchResources'>;

const DIGEST = `sha256:${'a'.repeat(64)}`;
const PASSWORD = 'open-sesame';

const WEB = `# The front.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels: {tier: front}
  annotations:
    stemma.dev/overrides: |
      spec.replicas
      spec.template.spec.containers[name=web].env
spec:
  replicas: 3
  selector: {matchLabels: {image: busybox}}
  template:
    metadata: {labels: {image: busybox}}
    spec:
      initContainers:
        - {name: init, image: "registry.example.com:5000/tools@${DIGEST}"}
      containers:
        - name: web
          image: nginx:1.25
          env: []
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        spec:
          containers: [{name: run, image: docker.io/library/nginx}]
---
apiVersion: example.com/v1
kind: Pipeline
metadata: {name: "bu\\0ild", labels: {__proto__: odd}}
spec:
  stages: [{steps: [{image: "nginx:1.27"}, {image: nginx-exporter}]}]
`;

const SECRET = `apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {image: nginx, password: ${PASSWORD}}
`;

export function searchSuite(stemma: Stemma): void {
  let shop: string;

  async function pages(query: Query, call?: Call) {
    const found: Output<'searchResources'>[] = [];
    do {
      const cursor = found.at(-1)?.next ?? query.cursor;
      found.push(
        await stemma.call('searchResources', { repository: shop, ...query, cursor }, call),
      );
    } while (found.at(-1)!.next);
    return found;
  }
  const hits = async (query: Query, call?: Call) =>
    (await pages(query, call)).flatMap(({ items }) => items);
  const kinds = async (query: Query) => (await hits(query)).map(({ kind }) => kind);
  const refs = async (query: Query, call?: Call) =>
    (await hits(query, call)).map(({ revision }) => revision.ref);
  const publish = (repository: string, name: string, rest: Partial<Input<'createRevision'>>) =>
    stemma.publish(stemma.call('createRevision', { repository, package: name, ...rest }));

  beforeAll(async () => {
    shop = await stemma.repository();
    const files = [
      KPTFILE,
      configMap({ image: 'nginx' }),
      { path: 'app/web.yaml', content: WEB },
      { path: 'login.yaml', content: SECRET },
      { path: 'ignored.yaml', content: WEB },
      { path: '.krmignore', content: 'ignored.yaml\n' },
    ];
    await publish(shop, 'a', { files });
    await stemma.publish(stemma.draft(shop, 'b', { size: '"7"' }));
    await stemma.draft(shop, 'unpublished');
  });

  it('gives the same place from the files as from what it stored, and reads them once', async () => {
    const run = vi.spyOn(stemma.service.engines.interactive, 'run');
    onTestFinished(() => run.mockRestore());
    const hit = {
      package: `${shop}/a`,
      revision: { id: expect.any(String), ref: `${shop}/a@v1` },
      ...{ file: 'app/web.yaml', line: 2, resource: 'Deployment/shop/web' },
      ...{ apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'web' },
      images: [{ image: 'nginx:1.25', container: 'web', line: 22 }],
      overrides: [],
    };
    expect(await hits({ image: 'nginx:1.25' })).toEqual([hit]);
    expect(await hits({ image: 'nginx:1.25' })).toEqual([hit]);
    expect(run).toHaveBeenCalledTimes(1);
  });

  it.each<[Query, string[]]>([
    [{ kind: 'configmap' }, ['ConfigMap', 'ConfigMap']],
    [{ name: 'report' }, ['CronJob']],
    [{ namespace: 'shop' }, ['Deployment']],
    [{ resourceLabels: 'tier in (front,back)' }, ['Deployment']],
    [{ resourceLabels: 'tier=front', name: 'report' }, []],
    [{ image: 'nginx' }, ['Deployment', 'CronJob', 'Pipeline']],
    [{ image: 'nginx:latest' }, ['CronJob']],
    [{ image: 'docker.io/nginx:1.27' }, ['Pipeline']],
    [{ image: 'nginx:1.2' }, []],
    [{ image: '*ginx:1.27' }, ['Pipeline']],
    [{ image: 'busybox' }, []],
    [{ image: 'registry.example.com:5000/tools' }, ['Deployment']],
    [{ image: `registry.example.com:5000/tools@${DIGEST}` }, ['Deployment']],
    [{ image: 'registry.example.com:5000/tools:latest' }, []],
    [{ test: 'object.spec.replicas > 2' }, ['Deployment']],
    [{ kind: 'ConfigMap', test: 'has(object.data.size)' }, ['ConfigMap']],
    [{ where: 'resources.exists(r, r.kind == "Secret")' }, ['Kptfile']],
    [{ where: 'size(resources) > 2', kind: 'ConfigMap' }, ['ConfigMap']],
  ])('finds %j', async (query, expected) => {
    expect(await kinds(query)).toEqual(expected);
  });

  it('keeps odd names as they are', async () => {
    expect(await hits({ kind: 'Pipeline' })).toMatchObject([{ name: 'bu\0ild', line: 36 }]);
  });

  it('finds overrides at, above and below a path', async () => {
    const env = 'spec.template.spec.containers[name=web].env';
    const found = async (override: string) =>
      (await hits({ override })).flatMap(({ overrides }) => overrides);
    expect(await found('*')).toEqual(['spec.replicas', env]);
    expect(await found('spec.replicas')).toEqual(['spec.replicas']);
    expect(await found('spec.template')).toEqual([env]);
    expect(await found('spec.template.spec.containers[*].env[name=A].value')).toEqual([env]);
    expect(await found('spec.template.spec.containers[name=other]')).toEqual([]);
    expect(await found('spec.replica')).toEqual([]);
  });

  it('gives each hit once at any page size', async () => {
    const all = await hits({});
    expect(all).toHaveLength(8);
    for (const limit of [1, 2, 5, 6]) {
      const found = await pages({ limit });
      expect(found.flatMap(({ items }) => items)).toEqual(all);
      expect(found.map(({ items }) => items.length)[0]).toBe(limit);
      expect(found.reduce((sum, { examined }) => sum + examined, 0)).toBe(2);
    }
  });

  it.each<[Query, RegExp]>([
    [{ test: 'object.kind ==' }, /^test: 1:\d+: /],
    [{ test: 'true &&\n  objet.kind == "x"' }, /^test: 2:3: unknown variable objet/],
    [{ where: 'true && nothing(resources)' }, /^where: 1:\d+: unknown function nothing/],
    [{ test: 'object.knid == "x"', limit: 1 }, /failed wherever they ran.*a@v1 Kptfile:1.*knid/],
    [{ where: 'true', test: 'object.kind' }, /failed wherever they ran.*not bool/],
    [{ where: 'resources[9].kind == "x"' }, /^where: .*failed wherever they ran/],
    [{ override: 'spec[' }, /^override: .*not a field path/],
    [{ image: 'nginx:*' }, /^image: /],
    [{ resourceLabels: 'a in' }, /^resourceLabels: /],
    [{ cursor: 'nonsense' }, /^cursor: /],
  ])('refuses %j', async (query, message) => {
    await expect(hits(query)).rejects.toMatchObject(problem('INVALID_INPUT', message));
  });

  it('counts the resources that a test failed on, and names the first', async () => {
    const [page] = await pages({ kind: 'ConfigMap', test: 'int(object.data.size) > 9' });
    expect(page).toMatchObject({
      items: [],
      untested: 1,
      firstFault: {
        revision: `${shop}/a@v1`,
        file: 'settings.yaml',
        message: expect.stringMatching(/size/),
      },
    });
  });

  it("never tells a Secret's value", async () => {
    const toNumber = (name: string) =>
      `${name}.kind == "Secret" && int(${name}.stringData.password) > 0`;
    const found = [
      ...(await pages({ kind: 'Secret' })),
      ...(await pages({ test: toNumber('object') })),
      ...(await pages({ where: `resources.exists(r, ${toNumber('r')})` })),
    ];
    expect(found.map(({ items, untested }) => [items.length, untested]).join(' ')).toBe(
      '1,0 0,1 0,1',
    );
    expect(JSON.stringify(found)).not.toContain(PASSWORD);
  });

  it('ends a request at the limits on cost and on bytes, and goes on from there', async () => {
    const repository = await stemma.repository();
    const notes = { path: 'notes.txt', content: 'x'.repeat(4.1 * 2 ** 20) };
    for (const name of 'abc') await publish(repository, name, { files: [KPTFILE, notes] });
    const sizes = async (query: Query) => (await pages(query)).map(({ items }) => items.length);
    expect(await sizes({ repository })).toEqual([2, 1]);
    expect(await sizes({ repository })).toEqual([3]);

    const hundred = JSON.stringify(Array(100).fill(0));
    const where = `${hundred}.all(a, ${hundred}.all(b, "${'x'.repeat(3000)}".endsWith("x")))`;
    expect(await sizes({ where })).toEqual([1, 1]);
  });

  it('follows publishing and deletion at once, also between two pages', async () => {
    const repository = await stemma.repository();
    const first = await stemma.publish(stemma.draft(repository, 'app'));
    const { next } = await stemma.call('searchResources', { repository, limit: 1 });
    const second = await publish(repository, 'app', { files: [KPTFILE] });
    expect(await refs({ repository, cursor: next! })).toEqual([second.ref]);
    expect(await refs({ repository, kind: 'ConfigMap' })).toEqual([]);
    for (const [{ id }, left] of [
      [second, [first.ref]],
      [first, []],
    ] as const) {
      await stemma.call('proposeDeletion', { id });
      await stemma.call('approveDeletion', { id });
      expect(await refs({ repository, kind: 'ConfigMap' })).toEqual(left);
    }
  });

  it('narrows by lineage and labels, counts who is behind, and keeps to what may be read', async () => {
    const [blueprints, repository] = [await stemma.repository(), await stemma.repository()];
    const old = await stemma.publish(stemma.draft(blueprints, 'app'));
    const clone = { upstream: `${blueprints}/app` };
    await publish(repository, 'eu/a', { clone, labels: { tier: 'edge' } });
    await publish(repository, 'us/b', { clone });
    const latest = await stemma.publish(stemma.draft(blueprints, 'app', { a: 'two' }));
    await publish(repository, 'eu/c', { clone });
    await stemma.call('createRevision', { repository, package: 'draft', clone });
    await stemma.publish(stemma.draft(repository, 'own'));

    const names = async (query: Query, call?: Call) =>
      (await refs({ repository, kind: 'Kptfile', ...query }, call))
        .map((ref) => ref.slice(repository.length + 1, -3))
        .join(' ');
    expect(await names({ outdated: true })).toBe('eu/a us/b');
    expect(await names({ upstream: clone.upstream })).toBe('eu/a eu/c us/b');
    expect(await names({ upstream: latest.ref })).toBe('eu/c');
    expect(await names({ labelSelector: 'tier=edge' })).toBe('eu/a');

    const summary = async (call?: Call, more = {}) =>
      (await stemma.call('summarizeUpstreams', { repository, ...more }, call)).items;
    expect(await summary(undefined, { unpublished: true })).toMatchObject([
      {
        downstreams: 4,
        unpublished: 1,
        behind: 2,
        revisions: [{ unpublished: 1 }, { unpublished: 0 }],
      },
    ]);
    expect(await summary()).toEqual([
      {
        package: clone.upstream,
        latest: { id: latest.id, ref: latest.ref },
        downstreams: 3,
        behind: 2,
        revisions: [
          { revision: { id: latest.id, ref: latest.ref }, downstreams: 1, latest: true },
          { revision: { id: old.id, ref: old.ref }, downstreams: 2, latest: false },
        ],
      },
    ]);
    expect(await summary(undefined, { outdated: true })).toMatchObject([{ downstreams: 2 }]);

    const inEurope = { role: 'viewer', repository, path: 'eu' } as const;
    const local = await stemma.user('searcher-in-europe', [inEurope]);
    const wider = await stemma.user('searcher-of-blueprints', [
      inEurope,
      { role: 'viewer', repository: blueprints },
    ]);
    expect(await names({ repository: undefined }, local)).toBe('eu/a eu/c');
    expect(await summary(local)).toEqual([]);
    expect(await summary(wider)).toMatchObject([{ downstreams: 2, behind: 1 }]);
  });
}
