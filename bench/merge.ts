/**
 * The merge: `stemma merge` as a whole process beside `kpt pkg update`, the engine's time for one
 * site's rebase, and how time and memory grow with size. Run it with `node --expose-gc`.
 */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { builtInFunctions } from '#core/functions/built-in.js';
import { mergePackages, readSides } from '#core/merge/merge.js';
import { eachSide, type Three } from '#core/merge/sides.js';
import type { FileTree } from '#core/package/files.js';
import { writePackage } from '#core/package/package.js';
import { engineTasks } from '#core/revision/engine.js';
import { timeKptUpdates } from './kpt.js';
import { runCli } from './support/processes.js';
import { findProgram } from './support/programs.js';
import { blueprintFolder, blueprintTexts, siteEdits } from './workload.js';

type Texts = Record<string, string>;

const engine = engineTasks(builtInFunctions);
const pointer = {
  repo: 'https://example.com/b.git',
  directory: 'webapp',
  ref: 'webapp/v1',
  commit: 'c0ffee',
};

function treeOf(texts: Texts): FileTree {
  return new Map(
    Object.entries(texts).map(([file, text]) => [
      file,
      { bytes: Buffer.from(text), executable: false },
    ]),
  );
}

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
    mkdirSync(local);
    for (const [file, text] of Object.entries(await siteTexts(site)))
      writeFileSync(path.join(local, file), text);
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

/** Upstream changes every 10th item, local every 7th, and each adds one after every 50th. */
function sized(
  size: number,
  write: (name: string, a: string, b: string) => string,
): Three<string[]> {
  return eachSide({ base: 0, upstream: 10, local: 7 }, (every, side) =>
    Array.from({ length: size }, (_, index) => {
      const changed = (by: string): string => (side === by && index % every === 0 ? by : 'base');
      const own = write(`n${index}`, changed('upstream'), changed('local'));
      return side !== 'base' && index % 50 === 0
        ? [own, write(`${side}${index}`, side, side)]
        : own;
    }).flat(),
  );
}

const POD = 'apiVersion: v1\nkind: Pod\nmetadata:\n  name: p\nspec:\n';
const configMap = (name: string, a: string, b: string): string =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  a: ${a}\n  b: ${b}\n`;

const SHAPES: [name: string, small: number, make: (size: number) => Three<Texts>][] = [
  [
    'resources in one file',
    500,
    (size) => eachSide(sized(size, configMap), (all) => ({ 'all.yaml': all.join('---\n') })),
  ],
  [
    'resources, a file each',
    500,
    (size) =>
      eachSide(sized(size, configMap), (all) =>
        Object.fromEntries(all.map((text) => [`${/name: (.*)/.exec(text)?.[1]}.yaml`, text])),
      ),
  ],
  [
    'items of a keyed list',
    1000,
    (size) =>
      eachSide(
        sized(size, (name, a, b) => `  - name: ${name}\n    image: ${a}\n    workingDir: ${b}\n`),
        (all) => ({ 'p.yaml': `${POD}  containers:\n${all.join('')}` }),
      ),
  ],
  [
    'items of a sequence',
    1000,
    (size) =>
      eachSide(
        sized(size, (key, a, b) => `  - key: ${key}\n    value: ${a}\n    effect: ${b}\n`),
        (all) => ({ 'p.yaml': `${POD}  tolerations:\n${all.join('')}` }),
      ),
  ],
];

function heapAfterCollection(): number {
  if (!globalThis.gc) throw new Error('run this with node --expose-gc');
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

/** The mean of several merges from bytes to bytes, and the heap that one holds when it ends. */
function cost(sides: Three<Texts>, runs: number): { milliseconds: number; megabytes: number } {
  const merge = (): unknown => {
    const outcome = mergePackages(readSides(eachSide(sides, treeOf)), {
      standing: 'local',
      mode: 'rebase',
    });
    if (outcome.conflicts.length > 0) throw new Error('the benchmark should merge cleanly');
    return [outcome, writePackage(outcome.package)];
  };
  const held = [merge()];
  const before = heapAfterCollection();
  held.push(merge());
  const megabytes = (heapAfterCollection() - before) / 2 ** 20;
  held.length = 0;
  heapAfterCollection();
  const start = performance.now();
  for (let run = 0; run < runs; run++) merge();
  return { milliseconds: (performance.now() - start) / runs, megabytes };
}

function growth(): void {
  for (const [name, size, make] of SHAPES) {
    // The large one goes first, so that neither pays for compiling the code.
    const [large, small] = [cost(make(size * 10), 4), cost(make(size), 40)];
    const line = (key: keyof typeof small, unit: string): string =>
      `${small[key].toFixed(1)} to ${large[key].toFixed(1)} ${unit} (${(large[key] / small[key]).toFixed(1)} times)`;
    console.log(
      `${size} to ${size * 10} ${name}: ${line('milliseconds', 'ms')}, ${line('megabytes', 'MB')}`,
    );
  }
}

const PARTS = { process: () => wholeProcess(20), rebase: () => oneRebase(2000), growth };
for (const [name, run] of Object.entries(PARTS))
  if ((process.argv[2] ?? name) === name) await run();
