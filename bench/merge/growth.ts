/** How a merge's time and memory grow with its size: as a whole process, and inside one. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { mergePackages, readSides } from '#core/merge/merge.js';
import { eachSide, type Three } from '#core/merge/sides.js';
import { writePackage } from '#core/package/package.js';
import { runCli } from '../support/processes.js';
import { treeOf, writeFolder, type Texts } from '../workload.js';

interface Cost {
  readonly milliseconds: number;
  readonly megabytes: number;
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

/** The pause lets go of the last merge's blocks, which the next would otherwise find parsed. */
async function heapAfterCollection(): Promise<number> {
  if (!globalThis.gc) throw new Error('run this with node --expose-gc');
  await setImmediate();
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

/** From bytes to bytes. */
function merge(sides: Three<Texts>): unknown {
  const outcome = mergePackages(readSides(eachSide(sides, treeOf)), {
    standing: 'local',
    mode: 'rebase',
  });
  if (outcome.conflicts.length > 0) throw new Error('the benchmark should merge cleanly');
  return [outcome, writePackage(outcome.package)];
}

/** The heap that a merge holds when it ends. The first one compiles the code. */
async function heldMegabytes(sides: Three<Texts>): Promise<number> {
  merge(sides);
  const before = await heapAfterCollection();
  const held = [merge(sides)];
  const after = await heapAfterCollection();
  held.length = 0;
  return (after - before) / 2 ** 20;
}

async function meanMilliseconds(sides: Three<Texts>, runs: number): Promise<number> {
  let total = 0;
  for (let run = 0; run < runs; run++) {
    await heapAfterCollection();
    const start = performance.now();
    merge(sides);
    total += performance.now() - start;
  }
  return total / runs;
}

const ROUNDS = 4;

/** The sizes take turns, with as many items each, so that the machine's drift weighs on both alike. */
async function inProcess(
  few: Three<Texts>,
  many: Three<Texts>,
): Promise<[small: Cost, large: Cost]> {
  const large = { milliseconds: 0, megabytes: await heldMegabytes(many) };
  const small = { milliseconds: 0, megabytes: await heldMegabytes(few) };
  for (let round = 0; round < ROUNDS; round++) {
    large.milliseconds += (await meanMilliseconds(many, 2)) / ROUNDS;
    small.milliseconds += (await meanMilliseconds(few, 20)) / ROUNDS;
  }
  return [small, large];
}

const PRINT_PEAK = `process.on('exit', () => console.error(process.resourceUsage().maxRSS))`;

/** The best of three runs of `stemma merge`, and its peak resident memory. */
async function asProcess(sides: Three<Texts>): Promise<Cost> {
  const root = mkdtempSync(path.join(tmpdir(), 'stemma-bench-'));
  const flags = (['base', 'upstream', 'local'] as const).flatMap((side) => {
    writeFolder(path.join(root, side), sides[side]);
    return [`--${side}`, path.join(root, side)];
  });
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(PRINT_PEAK)}` };
  let best: Cost = { milliseconds: Infinity, megabytes: Infinity };
  for (let run = 0; run < 3; run++) {
    const start = performance.now();
    const { code, stderr } = await runCli(['merge', ...flags, '--out', `out-${run}`], env, root);
    const milliseconds = performance.now() - start;
    if (code !== 0) throw new Error(stderr);
    if (milliseconds < best.milliseconds) best = { milliseconds, megabytes: Number(stderr) / 1024 };
  }
  rmSync(root, { recursive: true });
  return best;
}

function compare(small: Cost, large: Cost): string {
  const line = (key: keyof Cost, unit: string): string =>
    `${small[key].toFixed(1)} to ${large[key].toFixed(1)} ${unit} (${(large[key] / small[key]).toFixed(1)} times)`;
  return `${line('milliseconds', 'ms')}, ${line('megabytes', 'MB')}`;
}

export async function growth(): Promise<void> {
  for (const [name, size, make] of SHAPES) {
    const [few, many] = [make(size), make(size * 10)];
    console.log(`${size} to ${size * 10} ${name}`);
    console.log(`  whole process: ${compare(await asProcess(few), await asProcess(many))}`);
    console.log(`  inside one:    ${compare(...(await inProcess(few, many)))}`);
  }
}
