import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { describeWith } from '../../../../test/support/components.js';
import { startRegistry, type TestRegistry } from '../../../../test/support/registry.js';
import { scratchFolder } from '../../../../test/support/scratch.js';
import { addressOf } from './address.js';
import { RegistryRepository } from './repository.js';

function open(name, options?) {
  const repository = new RegistryRepository(name, options);
  onTestFinished(() => repository.close());
  return repository;
}

/** `answer` gives a status, headers and a body; or nothing, to hang. */
async function mock(answer) {
  const seen: { url: string; method: string; authorization?: string }[] = [];
  const server = createServer(({ url, method, headers: { authorization } }, response) => {
    const request = { url: url!, method: method!, authorization };
    seen.push(request);
    const [status, headers, body] = answer(request) ?? [];
    if (!status) return;
    response.writeHead(status, headers).end(typeof body === 'object' ? JSON.stringify(body) : body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { host: `127.0.0.1:${(server.address() as { port: number }).port}`, seen };
}

const digestOf = (body) =>
  `sha256:${hash('sha256', typeof body === 'object' ? JSON.stringify(body) : body)}`;
const fault = (code, message) => ({ code, message: expect.stringMatching(message) });
const credential = { username: 'ann', password: 'hunter2' };
const BASIC = `Basic ${btoa('ann:hunter2')}`;
const chartOf = (bytes, size = bytes.length) => ({
  config: {
    mediaType: 'application/vnd.cncf.helm.config.v1+json',
    digest: digestOf('{}'),
    size: 2,
  },
  layers: [{ mediaType: 'application/tar+gzip', digest: digestOf(bytes), size }],
});

it.each([
  ['nginx', 'registry-1.docker.io', 'library/nginx'],
  ['index.docker.io/nginx', 'registry-1.docker.io', 'library/nginx'],
  ['grafana/loki', 'registry-1.docker.io', 'grafana/loki'],
  ['oci://docker.io/team/chart', 'registry-1.docker.io', 'team/chart'],
  ['localhost/app', 'localhost', 'app'],
  ['oci://harbor/charts/app', 'harbor', 'charts/app'],
  ['example.com:5000/a/b__c', 'example.com:5000', 'a/b__c'],
  ...['nginx:1', 'a.b/App', 'a.b/c/../d', 'a.b:99999/c', 'oci://host', ''].map((name) => [name]),
])('reads the address %s', (name, host?, repository?) => {
  expect(addressOf(name)).toEqual(host && { host, repository });
});

describeWith(['docker-registry', 'crane', 'helm'], 'a real registry', () => {
  let registry: TestRegistry;
  beforeAll(async () => void (registry = await startRegistry()));
  afterAll(() => registry.stop());

  it("gives tags and the digests of images and indexes, and names what it doesn't have", async () => {
    const name = `${registry.host}/team/app`;
    const digest = await registry.pushImage('team/app:1.0.0');
    const created = '2024-05-06T07:08:09Z';
    await registry.crane(
      'mutate',
      `${name}:1.0.0`,
      '-t',
      `${name}:dated`,
      '-a',
      `org.opencontainers.image.created=${created}`,
    );
    await registry.crane('index', 'append', '-m', `${name}:dated`, '-t', `${name}:all`);
    const app = open(name);
    expect((await app.tags()).sort()).toEqual(['1.0.0', 'all', 'dated']);
    expect(await app.digestOf('1.0.0')).toBe(digest);
    expect(await app.digestOf('all')).toBe(await registry.crane('digest', `${name}:all`));
    expect(await app.createdAt('all')).toEqual(new Date(created));
    expect(await app.createdAt('1.0.0')).toBeUndefined();
    await expect(app.digestOf('2')).rejects.toMatchObject(fault('NOT_FOUND', /team\/app:2/));
    await expect(app.pullChart('1.0.0', 1e6)).rejects.toThrow('is not a Helm chart');
    await expect(open(`${registry.host}/none`).tags()).rejects.toThrow('name not known');
  });

  it('gives the chart that helm pushed, by a version with a plus', async () => {
    const folder = scratchFolder();
    mkdirSync(path.join(folder, 'web'));
    writeFileSync(
      path.join(folder, 'web/Chart.yaml'),
      'apiVersion: v2\nname: web\nversion: 1.2.3+b.4',
    );
    execFileSync('helm', ['package', 'web'], { cwd: folder });
    const archive = path.join(folder, 'web-1.2.3+b.4.tgz');
    await registry.pushChart(archive);
    const web = open(`oci://${registry.host}/charts/web`);
    expect(await web.chartVersions()).toEqual(['1.2.3+b.4']);
    expect(await web.pullChart('1.2.3+b.4', 1e6)).toEqual(readFileSync(archive));
    expect(Date.now() - Number(await web.createdAt('1.2.3+b.4'))).toBeLessThan(120_000);
    await expect(web.pullChart('1.2.3+b.4', 10)).rejects.toMatchObject({ code: 'TOO_LARGE' });
  });
});

describe('a registry that', () => {
  it('pages its tags is read to the end, with links or without', async () => {
    const full = Array.from({ length: 1000 }, (_, at) => `t${at}`);
    const link = '</x>; rel="prev", </v2/app/tags/list?page=2>; rel="next"';
    const { host } = await mock(({ url }) => {
      if (url.endsWith('last=t999')) return [200, {}, { tags: ['z'] }];
      return url.endsWith('page=2') ? [200, {}, { tags: full }] : [200, { link }, { tags: ['a'] }];
    });
    expect(await open(`${host}/app`).tags()).toEqual(['a', ...full, 'z']);
    const endless = await mock(() => [200, { link: '<list>; rel=next' }, { tags: null }]);
    await expect(open(`${endless.host}/app`).tags()).rejects.toThrow("pages that don't end");
  });

  it('wants a token gets one from its realm, and a new one when that has run out', async () => {
    let valid = 'one';
    const realm = await mock(({ authorization }) =>
      authorization === BASIC ? [200, {}, { access_token: valid }] : [401],
    );
    const challenge = `Basic realm="x", Bearer realm="http://${realm.host}/token",service="a, b",scope="repository:app:pull,push other"`;
    const { host, seen } = await mock(({ authorization }) =>
      authorization === `Bearer ${valid}`
        ? [200, {}, { tags: ['1'] }]
        : [401, { 'www-authenticate': challenge }],
    );
    const app = open(`${host}/app`, { credential });
    expect([await app.tags(), await app.tags()]).toEqual([['1'], ['1']]);
    expect(realm.seen.map(({ url }) => decodeURIComponent(url))).toEqual([
      '/token?service=a,+b&scope=repository:app:pull,push&scope=other',
    ]);
    valid = 'two';
    expect(await app.tags()).toEqual(['1']);
    expect(seen.map(({ authorization }) => authorization)).not.toContain(BASIC);
    await expect(open(`${host}/app`).tags()).rejects.toMatchObject(
      fault('CREDENTIAL_REFUSED', /wants a credential for a token/),
    );
  });

  it("redirects keeps the credential from the target, and from the target's realm", async () => {
    const realm = await mock(() => [200, {}, { token: 'anonymous' }]);
    const storage = await mock(({ authorization }) =>
      authorization
        ? [200, {}, 'chart']
        : [401, { 'www-authenticate': `Bearer realm="http://${realm.host}"` }],
    );
    const { host } = await mock(({ url, authorization }) => {
      if (authorization !== BASIC) return [401, { 'www-authenticate': 'Basic realm="r"' }];
      if (url.includes('blobs')) return [307, { location: `http://${storage.host}/blob` }];
      return [200, {}, chartOf('chart')];
    });
    expect(String(await open(`${host}/app`, { credential }).pullChart('1', 99))).toBe('chart');
    const sent = [...storage.seen, ...realm.seen].map(({ authorization }) => authorization);
    expect(sent).toEqual([undefined, 'Bearer anonymous', undefined]);
    const wrong = open(`${host}/app`, { credential: { password: 'other' } });
    await expect(wrong.tags()).rejects.toThrow('refused the credential');
  });

  it('limits the rate is waited for briefly, and a long wait is handed on', async () => {
    const answers = [
      [429, { 'retry-after': '0' }],
      [200, {}, { tags: ['1'] }],
      [429, { 'retry-after': '600' }, { errors: [{ message: 'slow\ndown' }] }],
    ];
    const app = open(`${(await mock(() => answers.shift())).host}/app`);
    expect(await app.tags()).toEqual(['1']);
    await expect(app.tags()).rejects.toMatchObject({
      ...fault('RATE_LIMITED', /HTTP 429: slow down.*wait 600 s/),
      retryAfterMs: 600_000,
    });
  });

  it('tells no digest has its manifest hashed, and an image is dated by its config', async () => {
    const config = { created: '2023-01-02T03:04:05Z' };
    const image = { config: { digest: digestOf(config), size: 1 } };
    const attestation = { digest: digestOf('other'), size: 1, platform: { os: 'unknown' } };
    const index = { manifests: [attestation, { digest: digestOf(image), size: 1 }] };
    const { host } = await mock(({ url }) => [
      200,
      {},
      [config, image].find((each) => url.endsWith(digestOf(each))) ?? index,
    ]);
    expect(await open(`${host}/app`).digestOf('1')).toBe(digestOf(index));
    expect(await open(`${host}/app`).createdAt('1')).toEqual(new Date(config.created));
  });

  it.each([
    ['hangs', undefined, 'UNREACHABLE', /took more than 0.5 s to give the chart app:1/],
    ['fails', [502, {}, '<html>'], 'UNREACHABLE', /HTTP 502/],
    ['gives other bytes', [200, {}, 'other'], 'BAD_ANSWER', /doesn't have the digest/],
    ['gives too much', [200, {}, 'x'.repeat(2000)], 'TOO_LARGE', /more than the 1 KiB/],
    ['redirects in a circle', [302, { location: 'blobs' }], 'BAD_ANSWER', /redirects too often/],
    ['redirects to no web address', [302, { location: 'x:y' }], 'BAD_ANSWER', /x: address/],
  ])('%s has that named', async (_, blob, code, message) => {
    const { host } = await mock(({ url }) =>
      url.includes('blobs') ? blob : [200, {}, chartOf('chart')],
    );
    const app = open(`${host}/app`, { timeoutMs: blob ? 20_000 : 500, plainHttp: true });
    await expect(app.pullChart('1', 1024)).rejects.toMatchObject(fault(code, message));
  });
});
