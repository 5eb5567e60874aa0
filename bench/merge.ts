/**
 * The merge: `stemma merge` as a whole process beside `kpt pkg update`, the engine's time for one
 * site's rebase, and how time and memory grow with size. Run it with `node --expose-gc`.
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { builtInFunctions } from '#core/functions/built-in.js';
import { engineTasks } from '#core/revision/engine.js';
import { timeKptUpdates } from './kpt.js';
import { growth } from './merge/growth.js';
import { runCli } from './support/processes.js';
import { findProgram } from './support/programs.js';
import {
  blueprintFolder,
  blueprintTexts,
  siteEdits,
  treeOf,
  writeFolder,
  type Texts,
} from './workload.js';

const engine = engineTasks(builtInFunctions);
const pointer = {
  repo: 'https://example.com/b.git',
  directory: 'webapp',
  ref: 'webapp/v1',
  commit: 'c0ffee',
};

const [v1, v2] = [treeOf(blueprintTexts('v1')), treeOf(blueprintTexts('v2'))];

async function siteTexts(site: number): Promise<Texts> {
  const setting = { ancestors: [v1], definitions: [], context: {} };
  const { files } = await engine.clone({
    ...setting,
    upstream: v1,
    pointer,
    package: `site-${site}`,
    deployment: true,
  });
  const texts = Object.fromEntries(
    [...files].map(([file, { bytes }]) => [file, Buffer.from(bytes).toString()]),
  );
  for (const { file, from, to } of siteEdits(site))
    texts[file] = texts[file]?.replace(from, to) ?? '';
  return texts;
}

async function wholeProcess(sites: number): Promise<void> {
  const root = mkdtempSync(path.join(tmpdir(), 'stemma-bench-'));
  let milliseconds = 0;
  for (let site = 0; site < sites; site++) {
    const local = path.join(root, `site-${site}`);
    writeFolder(local, await siteTexts(site));
    const start = performance.now();
    const { code, stderr } = await runCli([
      'merge',
      '--base',
      blueprintFolder('v1'),
      '--upstream',
      blueprintFolder('v2'),
      '--local',
      local,
    ]);
    milliseconds += (performance.now() - start) / sites;
    if (code !== 0) throw new Error(stderr);
  }
  rmSync(root, { recursive: true });
  console.log(`stemma merge, whole process: ${milliseconds.toFixed(0)} ms a site`);
  if (!findProgram('kpt')) return console.log('kpt is not on PATH, so there is no ratio');
  const kpt = ((await timeKptUpdates(sites, 1)).seconds * 1000) / sites;
  console.log(
    `kpt pkg update: ${kpt.toFixed(0)} ms a site, ${(kpt / milliseconds).toFixed(2)} times as long`,
  );
}

/** From each site's own bytes to the rendered and validated bytes of its rebase. */
async function oneRebase(sites: number): Promise<void> {
  const locals: Texts[] = [];
  for (let site = 0; site < sites; site++) locals.push(await siteTexts(site));
  const start = process.cpuUsage();
  for (const texts of locals) {
    const local = treeOf(texts);
    const sides = { base: v1, upstream: v2, local, baseline: local, mode: 'rebase' } as const;
    await engine.merge({
      ...sides,
      pointer,
      onConflict: 'local',
      ancestors: [v2],
      definitions: [],
    });
  }
  const { user, system } = process.cpuUsage(start);
  console.log(
    `one site's rebase: ${((user + system) / 1000 / sites).toFixed(2)} ms of CPU, over ${sites} sites`,
  );
}

const PARTS = { process: () => wholeProcess(20), rebase: () => oneRebase(2000), growth };
for (const [name, run] of Object.entries(PARTS))
  if ((process.argv[2] ?? name) === name) await run();
