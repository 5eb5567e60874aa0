/** The yardstick: real `kpt pkg update` runs over edited copies of a fleet's blueprint, from v1 to v2. */
import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import type { Fleet } from './fleet/fleet.js';
import { WEBAPP } from './fleet/webapp.js';
import { timed } from './support/timing.js';
import { endedChildrenCpuSeconds } from './support/usage.js';
import { readFolder, writeFolder } from './workload.js';

export interface KptRun {
  readonly sites: number;
  /** Of the updates alone: no render, validation or commit. */
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly edits: number;
  readonly editsLost: number;
}

const IDENTITY = ['-c', 'user.name=bench', '-c', 'user.email=bench@example.com'];

async function git(cwd: string, ...args: string[]): Promise<void> {
  await promisify(execFile)('git', [...IDENTITY, ...args], { cwd });
}

async function commitAll(repository: string): Promise<void> {
  await git(repository, 'add', '--all');
  await git(repository, 'commit', '--message', 'Change');
}

/** Processes that run at once can't share a cache, so each lane has its own. kpt leaves folders in TMPDIR. */
async function kpt(root: string, lane: number, cwd: string, ...args: string[]): Promise<void> {
  const env = {
    ...process.env,
    KPT_CACHE_DIR: path.join(root, `cache-${lane}`),
    TMPDIR: path.join(root, 'tmp'),
  };
  await promisify(execFile)('kpt', ['pkg', ...args], { cwd, env });
}

/** Getting v1 in each lane warms its cache, and leaves a copy in `seed-0`. */
async function prepareUpstream(
  root: string,
  { name, releases }: Fleet,
  lanes: number,
): Promise<void> {
  const upstream = path.join(root, 'upstream');
  await mkdir(path.join(root, 'tmp'));
  await git(root, 'init', '--initial-branch=main', upstream);
  for (const [version, texts] of Object.entries(releases)) {
    await rm(path.join(upstream, name), { recursive: true, force: true });
    writeFolder(path.join(upstream, name), texts);
    await commitAll(upstream);
    await git(upstream, 'tag', `${name}/${version}`);
  }
  await inLanes(lanes, (lane) =>
    kpt(root, lane, root, 'get', `file://${upstream}.git/${name}@v1`, `seed-${lane}`),
  );
}

async function prepareSites(root: string, fleet: Fleet, sites: number): Promise<string> {
  const repository = path.join(root, 'fleet');
  await git(root, 'init', '--initial-branch=main', repository);
  const clone = readFolder(path.join(root, 'seed-0'));
  for (let site = 0; site < sites; site++) {
    const files = { ...clone, ...fleet.edit(site, clone) };
    writeFolder(path.join(repository, `site-${site}`), fleet.renderForKpt?.(site, files) ?? files);
  }
  await commitAll(repository);
  return repository;
}

async function inLanes(lanes: number, work: (lane: number) => Promise<void>): Promise<void> {
  await Promise.all(Array.from({ length: lanes }, (_, lane) => work(lane)));
}

/** kpt at its best: a local repository, a warm cache, and `lanes` processes at once. Needs kpt and git. */
export async function timeKptUpdates(
  sites: number,
  lanes = availableParallelism(),
  fleet = WEBAPP,
): Promise<KptRun> {
  const root = await mkdtemp(path.join(tmpdir(), 'stemma-kpt-'));
  try {
    await prepareUpstream(root, fleet, lanes);
    const repository = await prepareSites(root, fleet, sites);
    const cpuBefore = endedChildrenCpuSeconds();
    const { seconds } = await timed(() =>
      inLanes(lanes, async (lane) => {
        for (let site = lane; site < sites; site += lanes)
          await kpt(root, lane, repository, 'update', `site-${site}@v2`);
      }),
    );
    const cpuSeconds = endedChildrenCpuSeconds() - cpuBefore;
    const kept = [...Array(sites).keys()].flatMap((site) =>
      fleet.keptEdits(site, readFolder(path.join(repository, `site-${site}`))),
    );
    const editsLost = kept.filter((isKept) => !isKept).length;
    return { sites, seconds, cpuSeconds, edits: kept.length, editsLost };
  } finally {
    await rm(root, { recursive: true, force: true, maxRetries: 3 });
  }
}
