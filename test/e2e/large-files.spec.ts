import { readFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, it, onTestFinished } from 'vitest';
import { runCli } from '../../bench/support/processes.js';
import { describeWith } from '../support/components.js';
import { git } from '../support/git.js';
import { manyResources } from '../support/large-files.js';
import { createDatabase, describeOnADatabase, type DatabaseKind } from '../support/postgres.js';
import { scratchFolder } from '../support/scratch.js';
import { kptfile, secretFile, stepsOn } from '../support/secrets.js';
import { TestServer } from '../support/server.js';

const holding = (password: string) =>
  [manyResources('a', 60), secretFile({ password }).content, manyResources('b', 60)].join('---\n');

const settingsOf = ({ databaseUrl, dataDir }: TestServer) => ({
  DATABASE_URL: databaseUrl,
  STEMMA_DATA_DIR: dataDir,
});

function serverOn(kind: DatabaseKind): TestServer {
  const server = new TestServer(kind);
  server.folder = scratchFolder();
  onTestFinished(() => server.stop());
  return server;
}

/** It gives how often the backup holds a text in some content. */
async function backUp(server: TestServer, file: string) {
  expect(await runCli(['backup', file], settingsOf(server))).toMatchObject({ code: 0 });
  const rows = gunzipSync(readFileSync(file)).toString();
  return (text: string) => rows.split(Buffer.from(text).toString('hex')).length - 1;
}

describeWith('git', 'files that share parts', () => {
  describeOnADatabase('through a purge, a backup and a restore', (kind) => {
    it('lose the purged text, and are still read, searched, cloned and verified', async () => {
      const first = serverOn(kind);
      await first.start();
      const { call, publish } = stepsOn(first);
      await call('createRepository', { name: 'sites' });
      for (const password of ['leaked', 'sound']) {
        const all = { path: 'all.yaml', content: holding(`${password}-password`) };
        await publish(`sites/${password}`, { files: [kptfile(), all] });
      }
      const before = await backUp(first, path.join(first.folder, 'before'));
      expect(['leaked-password', 'name: a-1\n'].map(before)).toEqual([1, 1]);

      const chosen = { package: 'sites/leaked', path: 'all.yaml', holding: 'leaked-password' };
      const { digest } = await call('previewPurge', chosen);
      await call('purgeFile', { ...chosen, digest, reason: 'Published by mistake' });
      const file = path.join(first.folder, 'after');
      const after = await backUp(first, file);
      expect(['leaked-password', 'name: a-1\n'].map(after)).toEqual([0, 1]);

      const second = serverOn(kind);
      if (kind === 'postgres') second.databaseUrl = await createDatabase();
      for (const args of [['restore', file], ['verify']])
        expect(await runCli(args, settingsOf(second))).toMatchObject({ code: 0 });
      await second.start();
      expect(await stepsOn(second).textOf('sites/sound', 'all.yaml')).toBe(
        holding('sound-password'),
      );
      const found = await second.client.call('searchResources', { name: 'b-30' });
      expect(found.items).toMatchObject([{ package: 'sites/sound' }]);
      const folder = scratchFolder();
      const url = `${second.url.replace('//', `//git:${second.token}@`)}/git/sites.git`;
      await git(folder, 'clone', url, '.');
      await git(folder, 'fsck', '--strict');
      expect(readFileSync(path.join(folder, 'sound/all.yaml'), 'utf8')).toBe(
        holding('sound-password'),
      );
    });
  });
});
