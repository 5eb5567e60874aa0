/**
 * Publishes a fleet to a git remote through the real API, worker and database, beside single
 * `git push` calls to the same host. It fails unless Stemma is done before a quarter as many.
 *
 *   node dist/bench/git-push.js [--sites 1000]
 */
import assert from 'node:assert/strict';
import { parseArgs } from 'node:util';
import type { Client } from '#client/client.js';
import { finished, setUp } from './fleet/run.js';
import { GitHost } from './support/git-host.js';
import { runGit } from './support/git.js';
import { Cluster } from './support/postgres.js';
import { settled } from './support/remotes.js';
import { report, timed } from './support/timing.js';
import { StemmaServer } from './support/server.js';
import { blueprintTexts } from './workload.js';

async function synced(client: Client, name: string): Promise<void> {
  const { state, error, problems } = await settled(client, name);
  assert.deepEqual({ state, error, problems }, { state: 'Synced', error: null, problems: 0 });
}

/** From the first approval until the remote has the last tag. */
async function timeStemma({ client }: StemmaServer, host: GitHost, sites: number): Promise<number> {
  const remote = await host.create('sites');
  const git = { url: remote.url, credential: host.credential };
  await client.call('updateRepository', { name: 'sites', git: { ...git, mode: 'push' } });
  report(
    'First push, to an empty remote',
    `${(await timed(() => synced(client, 'sites'))).seconds.toFixed(2)} s`,
  );

  const set = {
    select: { kind: 'Deployment' },
    path: 'metadata.annotations.release',
    value: 'next',
  };
  const { id } = await finished(
    client,
    await client.call('startBulkUpdate', {
      select: { repository: 'sites' },
      operation: { set },
      until: 'Proposed',
    }),
  );
  const groups = await client.all('listBulkGroups', { id });
  host.pushes = 0;
  const { seconds } = await timed(async () => {
    for (const { key, version } of groups)
      await client.call('approveBulkGroup', { id, key, version });
    await synced(client, 'sites');
  });
  report(
    `Stemma, ${sites} publishes`,
    `${seconds.toFixed(2)} s, approvals included, in ${host.pushes} push(es)`,
  );
  assert.equal((await remote.inspect('tag', '--merged', 'main', '*/v2')).split('\n').length, sites);
  assert.equal(
    (await remote.inspect('grep', '-l', 'release: next', 'main')).split('\n').length,
    sites,
  );

  await client.call('createRepository', { name: 'mirror', git });
  const imported = await timed(() => settled(client, 'mirror'));
  assert.equal(
    (await client.all('listRevisions', { repository: 'mirror', limit: 1000 })).length,
    2 * sites,
  );
  report(`Importing all ${2 * sites} again`, `${imported.seconds.toFixed(2)} s`);
  return seconds;
}

/** git at its best: a remote that starts empty, the commits made beforehand, and no challenge for the password. */
async function timeGit(host: GitHost, pushes: number): Promise<number> {
  const remote = await host.create('single');
  const { username, password } = host.credential;
  const config = { 'http.extraHeader': `Authorization: Basic ${btoa(`${username}:${password}`)}` };
  let total = 0;
  for (let site = 0; site < pushes; site++) {
    const files = Object.entries(blueprintTexts('v1')).map(
      ([file, text]) => [`site-${site}/${file}`, text] as const,
    );
    await remote.commit({ ...Object.fromEntries(files), [`site-${site}/name`]: String(site) });
    const refs = ['main', `main:refs/tags/site-${site}/v1`];
    total += (await timed(() => runGit(remote.work, ['push', remote.url, ...refs], { config })))
      .seconds;
  }
  report(`git, ${pushes} single pushes`, `${total.toFixed(2)} s`);
  return total;
}

const { values } = parseArgs({ options: { sites: { type: 'string', default: '1000' } } });
const sites = Number(values.sites);
assert(Number.isInteger(sites) && sites >= 4, '--sites must be 4 or more');

const cluster = await Cluster.create();
const [server, host] = [new StemmaServer(cluster.url), new GitHost()];
try {
  await host.start();
  await setUp(server, sites);
  await server.start();
  const ratio =
    (await timeStemma(server, host, sites)) / (await timeGit(host, Math.floor(sites / 4)));
  report("Stemma's time over git's", ratio.toFixed(2));
  if (ratio >= 1) process.exitCode = 1;
} finally {
  await server.remove().finally(() => Promise.all([host.remove(), cluster.remove()]));
}
