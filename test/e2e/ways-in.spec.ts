import { createHmac } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { GitHost, type HostedRepository } from '../../bench/support/git-host.js';
import { settled } from '../../bench/support/remotes.js';
import { packageAt } from '../service/remotes/support.js';
import { describeWith } from '../support/components.js';
import { git } from '../support/git.js';
import { QUICKEST_DATABASE } from '../support/postgres.js';
import { useServer } from '../support/server.js';
import { importingSuite } from './importing.js';
import { sourcesSuite } from './sources.js';

const server = useServer(QUICKEST_DATABASE, {
  STEMMA_LOG_LEVEL: 'debug',
  STEMMA_GIT_POLL_SECONDS: '3600',
});

// They share a server, which is slow to start. The last test stops it.
describe('imports and exports', () => importingSuite(server));
describeWith('helm', 'charts, through the CLI', () => sourcesSuite(server));

describeWith('git', 'a git remote, through the CLI and HTTP', () => {
  const host = new GitHost();
  let remote: HostedRepository;
  beforeAll(async () => {
    await host.start();
    remote = await host.create('catalog');
    await remote.commit({ ...packageAt('app', { a: '1' }), ...packageAt('broken', { a: '[' }) });
    await remote.push();
  });
  afterAll(() => host.remove());

  it('ties a repository with a credential from a file, and waits for a sync', async () => {
    writeFileSync(path.join(server.folder, 'credential.json'), JSON.stringify(host.credential));
    await server.cliJson(
      'repo',
      'create',
      'catalog',
      '--git-url',
      remote.url,
      '--git-credential',
      '@credential.json',
    );
    const { code, stdout } = await server.cli(['repo', 'sync', 'catalog', '--wait']);
    expect(stdout).toMatch(
      /state: +Synced[^]*broken +refs\/heads\/main +NOT_IMPORTED +settings.yaml/,
    );
    expect(code).toBe(0);
  });

  it("syncs when a git host calls with the repository's secret", async () => {
    const { url, secret } = await server.client.call('rotateRemoteWebhook', { name: 'catalog' });
    const body = 'payload=%7B%7D';
    const call = async (headers: Record<string, string>, route = new URL(url).pathname) =>
      (await fetch(server.url + route, { method: 'POST', headers, body })).status;
    const signature = (key: string) => createHmac('sha256', key).update(body).digest('hex');
    const proofs = (key: string): Record<string, string>[] => [
      { 'x-hub-signature-256': `sha256=${signature(key)}`, 'content-type': 'application/json' },
      { 'x-gitea-signature': signature(key) },
      { 'x-gitlab-token': key },
    ];
    for (const headers of [{}, ...proofs('guess')]) expect(await call(headers)).toBe(401);
    for (const headers of proofs('')) expect(await call(headers, '/hooks/git/none')).toBe(401);

    await remote.commit(packageAt('app', { a: '2' }));
    await remote.push();
    for (const headers of proofs(secret!)) expect(await call(headers)).toBe(202);
    await settled(server.client, 'catalog');
    expect(await server.client.call('getRevision', { id: 'catalog/app' })).toMatchObject({
      number: 2,
      external: true,
    });
  });

  it('serves what it imported, with tags that are no number', async () => {
    await remote.git('tag', 'app/v3.0.0');
    await remote.push();
    await server.client.call('syncRepository', { name: 'catalog' });
    await settled(server.client, 'catalog');
    const url = `${server.url.replace('//', `//git:${server.token}@`)}/git/catalog.git`;
    await git(server.folder, '-c', 'transfer.fsckObjects=true', 'clone', url, 'served');
    const trees = await git(
      path.join(server.folder, 'served'),
      'rev-parse',
      'main:app',
      'app/v2:app',
      'app/v3.0.0:app',
    );
    expect(new Set(trees.split('\n'))).toEqual(
      new Set([await remote.git('rev-parse', 'HEAD:app')]),
    );
  });

  it.runIf(QUICKEST_DATABASE === 'postgres')(
    'keeps the password out of the database and the logs',
    async () => {
      const rows = await server.sql('SELECT * FROM remotes');
      const ended = await Promise.all([server.api!.stop(), server.worker!.stop()]);
      const kept = JSON.stringify([rows, ended]);
      expect(kept).toContain(remote.url);
      expect(kept).toContain('job done');
      expect(kept).not.toContain(host.credential.password);
    },
  );
});
