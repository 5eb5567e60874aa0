import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { withConnection } from '../../bench/support/postgres.js';
import { runCli } from '../../bench/support/processes.js';
import { describeWith } from '../support/components.js';
import { runGit } from '../support/git.js';
import { createDatabase } from '../support/postgres.js';
import { scratchFolder } from '../support/scratch.js';
import { TestServer } from '../support/server.js';

const KPTFILE = 'apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: odd\n';
const ODD_FILES = [
  { path: 'Kptfile', content: KPTFILE },
  { path: 'é\u2028.txt', content: 'a\u2028b\r\n\\x00 "{}"' },
  {
    path: 'logo.bin',
    content: Buffer.from([0, 255, 10, 13]).toString('base64'),
    encoding: 'base64',
  },
];

/** Everything that a user can read of the revisions. */
async function everything(server) {
  const { client, url, token, folder } = server;
  const revisions = await client.all('listRevisions', {});
  const config = { 'http.extraHeader': `Authorization: Bearer ${token}` };
  const refs = async (name) =>
    (await runGit(folder, ['ls-remote', `${url}/git/${name}.git`], { config })).stdout;
  const each = (name) => Promise.all(revisions.map(({ id }) => client.call(name, { id })));
  return {
    revisions,
    files: await each('getFiles'),
    blame: await each('getBlame'),
    audit: await client.all('listAuditRecords', {}),
    git: [await refs('demo-blueprints'), await refs('demo-sites')],
  };
}

async function startOn(databaseUrl) {
  const server = new TestServer('postgres');
  server.databaseUrl = databaseUrl;
  onTestFinished(() => server.remove());
  await server.start();
  return server;
}

describeWith(['postgres', 'git'], 'a backup', () => {
  const demo = new (class extends TestServer {
    spawn(args) {
      return super.spawn([...args, '--demo']);
    }
  })('embedded');
  let file, before;
  const onDemo = (...args) => runCli(args, { STEMMA_DATA_DIR: demo.dataDir });

  beforeAll(async () => {
    await demo.start();
    await demo.api.printed(/Still serving/);
    const isLent = async () =>
      (await demo.client.all('listTokens', {})).some((it) => it.name === 'demo' && !it.revokedAt);
    await vi.waitUntil(async () => !(await isLent()), 60_000);
    const odd = { repository: 'demo-sites', package: 'odd', files: ODD_FILES };
    await demo.client.call('createRevision', odd);
    const hook = { name: 'paused', url: `${demo.url}/healthz`, paused: true };
    await demo.client.call('createWebhook', hook);
    before = await everything(demo);
    file = path.join(demo.folder, 'demo.backup');
    expect(await onDemo('backup', file)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Packages: 3\. Revisions: 5\.[^]*Encrypted credentials: 1\./),
    });
  });
  afterAll(() => demo.remove());

  it('of the embedded demo, taken while it serves, restores into PostgreSQL as it was', async () => {
    expect(statSync(file).mode & 0o077).toBe(0);
    const DATABASE_URL = await createDatabase();
    expect(await runCli(['restore', file], { DATABASE_URL })).toMatchObject({ code: 0 });
    const server = await startOn(DATABASE_URL);
    const after = await everything(server);
    expect(before.git[0]).toMatch(/refs\/heads\/main\n[^]*refs\/tags\/webapp\/v2/);
    expect(after).toEqual(before);

    // Counters go on from where they were, and the credential opens.
    const copy = {
      repository: 'demo-blueprints',
      package: 'webapp',
      copy: { revision: 'demo-blueprints/webapp' },
    };
    const { id } = await server.client.call('createRevision', copy);
    await server.client.call('proposeRevision', { id });
    expect(await server.client.call('approveRevision', { id })).toMatchObject({ number: 3 });
    expect((await server.client.all('listRevisions', {}))[0].id).toBe(id);
    expect(await runCli(['verify'], { DATABASE_URL })).toMatchObject({ code: 0 });
    expect(await runCli(['restore', file], { DATABASE_URL })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('The database is not empty'),
    });
  });

  it('replaces no file, and leaves none when it fails', async () => {
    expect(await onDemo('backup', file)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--force'),
    });
    const folder = scratchFolder();
    const failed = await runCli(['backup', 'out'], {}, folder);
    expect(failed).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('There is no database in'),
    });
    expect(readdirSync(folder)).toEqual([]);
  });

  it('restores nothing when it is cut short, altered or from a newer release', async () => {
    const whole = readFileSync(file);
    const text = gunzipSync(whole).toString();
    const badChecksum = Buffer.from(whole);
    badChecksum[whole.length - 6] ^= 1;
    const DATABASE_URL = await createDatabase();
    const given = path.join(scratchFolder(), 'given');
    for (const [bytes, message] of [
      [badChecksum, 'incorrect data check'],
      [gzipSync(text.replace('{"kind":"end"}\n', '')), 'its end is missing'],
      [gzipSync(text.replace('"migrations":[', '"migrations":["Later1",')), 'from a newer release'],
    ]) {
      writeFileSync(given, bytes);
      expect(await runCli(['restore', given], { DATABASE_URL })).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(message),
      });
    }
    const tables = await withConnection(DATABASE_URL, (db) =>
      db.query(`SELECT FROM pg_tables WHERE schemaname = 'public'`),
    );
    expect(tables.rowCount).toBe(0);
  });

  it('of the first release opens whole, with the commits that its Kptfiles name', async () => {
    const DATABASE_URL = await createDatabase();
    const fixture = path.join(import.meta.dirname, '../fixtures/releases/first.backup');
    expect(await runCli(['restore', fixture], { DATABASE_URL })).toMatchObject({ code: 0 });
    const server = await startOn(DATABASE_URL);
    const { revisions, files, git } = await everything(server);
    expect(revisions.map(({ ref }) => ref)).toContain('demo-sites/edge@v1');
    const locks = files.flatMap(
      (each) => /commit: (\w{40})/.exec(each.files[0].content)?.[1] ?? [],
    );
    expect(new Set(locks).size).toBe(2);
    for (const commit of locks) expect(git[0]).toContain(commit);
    expect(await server.client.all('listBulkUpdates', {})).not.toEqual([]);
    expect(await server.client.all('listVariantSets', {})).toHaveLength(1);
    expect(await runCli(['verify'], { DATABASE_URL })).toMatchObject({ code: 0 });
  });
});
