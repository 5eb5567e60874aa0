/**
 * Imports every package in a folder from a git remote, and edited `kpt pkg get` copies from a second.
 * Then checks the served trees and the lineage, and rebases the copies. Needs git and kpt.
 * Usage: node dist/scripts/try-remotes.js FOLDER
 */
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { joinPath, KPTFILE } from '#core/package/files.js';
import { nameOf } from '#core/package/resource.js';
import type { MapNode } from '#core/yaml/node.js';
import { readFolder } from '../apps/cli/folder.js';
import { GitHost, type HostedRepository } from '../bench/support/git-host.js';
import { gitEnvironment, runGit } from '../bench/support/git.js';
import { settled } from '../bench/support/remotes.js';
import { StemmaServer } from '../bench/support/server.js';
import { annotated, expectKept, LOCAL_EDIT, UPSTREAM_CHANGE } from './trials.js';

const [host, server] = [new GitHost(), new StemmaServer()];

// Some pipelines splice a site's name between dashes, and never settle on one that has its own.
const copyOf = (name: string): string => `${name}/site`;

/** The rebase is a copy's first render, and a pipeline may rename what it renders. */
const kindOf = (root: MapNode): string => nameOf(root).kind;

async function annotateAll(
  remote: HostedRepository,
  folders: readonly string[],
  key: string,
): Promise<void> {
  const files = folders.flatMap((folder) =>
    [...annotated(readFolder(path.join(remote.work, folder)), key)].map(
      ([file, { bytes }]) => [joinPath(folder, file), bytes] as const,
    ),
  );
  await remote.commit(Object.fromEntries(files));
  await remote.push();
}

/** kpt writes the catalog's URL, but reads its folder, and can reach no host that a Kptfile names. */
async function getCopies(
  catalog: HostedRepository,
  sites: HostedRepository,
  names: readonly string[],
): Promise<void> {
  const config = {
    [`url.${catalog.bare}.insteadOf`]: catalog.url.replace(/\.git$/, ''),
    'protocol.allow': 'never',
    'protocol.file.allow': 'always',
  };
  const env = { ...gitEnvironment(config), KPT_CACHE_DIR: path.join(host.folder, 'kpt') };
  for (const name of names) {
    mkdirSync(path.join(sites.work, name));
    await promisify(execFile)('kpt', ['pkg', 'get', `${catalog.url}/${name}@main`, copyOf(name)], {
      cwd: sites.work,
      env,
    });
  }
}

async function sync(name: string): Promise<void> {
  await server.client.call('syncRepository', { name });
  const { state, error } = await settled(server.client, name);
  assert.deepEqual({ name, state, error }, { name, state: 'Synced', error: null });
}

async function checkServed(name: string, remote: HostedRepository): Promise<void> {
  const config = { 'http.extraHeader': `Authorization: Bearer ${server.token}` };
  await runGit(remote.work, ['fetch', '--no-tags', `${server.url}/git/${name}.git`, 'main'], {
    config,
  });
  assert.equal(
    await remote.git('rev-parse', 'FETCH_HEAD^{tree}'),
    await remote.inspect('rev-parse', 'main^{tree}'),
  );
  console.log(`${name}: the served tree has the id of the remote's`);
}

async function checkLineage(names: readonly string[], version: string): Promise<void> {
  const packages = await server.client.all('listPackages', { repository: 'sites' });
  assert.deepEqual(
    new Map(packages.map(({ name, upstream }) => [name, upstream?.ref])),
    new Map(names.map((name) => [copyOf(name), `catalog/${name}@${version}`])),
  );
  console.log(`sites: each of the ${names.length} copies comes from its package's ${version}`);
}

async function rebaseAll(): Promise<void> {
  const { client } = server;
  let update = await client.call('startBulkUpdate', {
    select: { repository: 'sites' },
    operation: { rebase: {} },
    until: 'Published',
  });
  while (update.state === 'Running')
    update = await sleep(100).then(() => client.call('getBulkUpdate', { id: update.id }));
  const targets = await client.all('listBulkTargets', { id: update.id });
  assert.deepEqual(
    targets.filter(({ lifecycle }) => lifecycle !== 'Published'),
    [],
  );
}

async function tryRemotes(folder: string): Promise<void> {
  const names = readdirSync(folder).filter((name) => existsSync(path.join(folder, name, KPTFILE)));
  assert(names.length > 0, `${folder} holds no package`);
  const [catalog, sites] = [await host.create('catalog'), await host.create('sites')];
  for (const name of names)
    cpSync(path.join(folder, name), path.join(catalog.work, name), { recursive: true });
  await catalog.commit({});
  await catalog.push();
  await getCopies(catalog, sites, names);
  await annotateAll(sites, names.map(copyOf), LOCAL_EDIT);
  const edited = names.map(
    (name) => [name, readFolder(path.join(sites.work, copyOf(name)))] as const,
  );

  for (const [name, { url }, mode] of [
    ['sites', sites, 'push'],
    ['catalog', catalog, 'mirror'],
  ] as const) {
    await server.client.call('createRepository', {
      name,
      git: { url, mode, credential: host.credential },
    });
    await sync(name);
  }
  await checkServed('catalog', catalog);
  await checkServed('sites', sites);
  await checkLineage(names, 'v1');
  for (const problem of await server.client.all('listRemoteProblems', { name: 'catalog' })) {
    console.log(`catalog: ${problem.package}: ${problem.message}`);
  }

  await annotateAll(catalog, names, UPSTREAM_CHANGE);
  await sync('catalog');
  await rebaseAll();
  await checkLineage(names, 'v2');
  await sync('sites');
  await sites.pull();
  for (const [name, before] of edited) {
    const after = readFolder(path.join(sites.work, copyOf(name)));
    expectKept(LOCAL_EDIT, before, after, kindOf);
    expectKept(UPSTREAM_CHANGE, readFolder(path.join(catalog.work, name)), after, kindOf);
  }
  console.log(`sites: the remote holds all ${names.length} rebased, with both sides' edits`);
}

const [folder] = process.argv.slice(2);
if (folder === undefined) {
  console.error('Usage: node dist/scripts/try-remotes.js FOLDER');
  process.exitCode = 2;
} else {
  try {
    await Promise.all([host.start(), server.start()]);
    await tryRemotes(folder);
  } finally {
    await server.remove().finally(() => host.remove());
  }
}
