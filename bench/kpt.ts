/** The yardstick: real `kpt pkg update` runs over edited copies of examples/webapp, from v1 to v2. */
import { execFile } from 'node:child_process';
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { blueprintFolder, siteEdits } from './workload.js';

export interface KptRun {
  readonly sites: number;
  /** Of the updates alone: no render, validation or commit. */
  readonly seconds: number;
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

/** Processes that run at once can't share a cache, so each lane has its own. */
async function kpt(root: string, lane: number, cwd: string, ...args: string[]): Promise<void> {
  const env = { ...process.env, KPT_CACHE_DIR: path.join(root, `cache-${lane}`) };
  await promisify(execFile)('kpt', ['pkg', ...args], { cwd, env });
}

/** Getting v1 in each lane warms its cache, and leaves a copy in `seed-0`. */
async function prepareUpstream(root: string, lanes: number): Promise<void> {
  const upstream = path.join(root, 'upstream');
  await git(root, 'init', '--initial-branch=main', upstream);
  for (const version of ['v1', 'v2'] as const) {
    await cp(blueprintFolder(version), path.join(upstream, 'webapp'), { recursive: true });
    await commitAll(upstream);
    await git(upstream, 'tag', `webapp/${version}`);
  }
  for (let lane = 0; lane < lanes; lane++)
    await kpt(root, lane, root, 'get', `file://${upstream}.git/webapp@v1`, `seed-${lane}`);
}

async function prepareSites(root: string, fleet: string, sites: number): Promise<void> {
  await git(root, 'init', '--initial-branch=main', fleet);
  for (let site = 0; site < sites; site++) {
    const folder = path.join(fleet, `site-${site}`);
    await cp(path.join(root, 'seed-0'), folder, { recursive: true });
    for (const { file, from, to } of siteEdits(site)) {
      const text = await readFile(path.join(folder, file), 'utf8');
      if (!text.includes(from)) throw new Error(`${file} doesn't hold "${from}"`);
      await writeFile(path.join(folder, file), text.replace(from, to));
    }
  }
  await commitAll(fleet);
}

async function countEdits(fleet: string, sites: number): Promise<Omit<KptRun, 'seconds'>> {
  const kept: boolean[] = [];
  for (let site = 0; site < sites; site++) {
    for (const { file, to } of siteEdits(site))
      kept.push((await readFile(path.join(fleet, `site-${site}`, file), 'utf8')).includes(to));
  }
  return { sites, edits: kept.length, editsLost: kept.filter((isKept) => !isKept).length };
}

/** kpt at its best: a local repository, a warm cache, and `lanes` processes at once. Needs kpt and git. */
export async function timeKptUpdates(
  sites: number,
  lanes = availableParallelism(),
): Promise<KptRun> {
  const root = await mkdtemp(path.join(tmpdir(), 'stemma-kpt-'));
  const fleet = path.join(root, 'fleet');
  try {
    await prepareUpstream(root, lanes);
    await prepareSites(root, fleet, sites);
    const updateLane = async (lane: number): Promise<void> => {
      for (let site = lane; site < sites; site += lanes)
        await kpt(root, lane, fleet, 'update', `site-${site}@v2`);
    };
    const start = performance.now();
    await Promise.all(Array.from({ length: lanes }, (_, lane) => updateLane(lane)));
    const seconds = (performance.now() - start) / 1000;
    return { ...(await countEdits(fleet, sites)), seconds };
  } finally {
    await rm(root, { recursive: true, force: true, maxRetries: 3 });
  }
}
