/**
 * Times a one-field edit and a page of blame through the built server on PostgreSQL, on drafts of
 * 500 and of 5,000 resources.
 *
 *   node dist/bench/edit.js [--rounds 15] [--layout each|few] [--only TEXT]
 */
import assert from 'node:assert/strict';
import { parseArgs } from 'node:util';
import type { Client } from '#client/client.js';
import type { File } from '#contract/revisions.js';
import { Cluster } from './support/postgres.js';
import { StemmaServer } from './support/server.js';
import { median, timed } from './support/timing.js';
import { cpuSeconds } from './support/usage.js';

const SIZES = [500, 5000];
const WARM_UP = 2;
const FEW_FILES = 4;

const KPTFILE = `apiVersion: kpt.dev/v1
kind: Kptfile
metadata:
  name: app
pipeline:
  mutators:
    - image: gcr.io/kpt-fn/set-labels:v0.2.0
      configMap:
        team: storefront
`;

function deployment(index: number): string {
  return `apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-${index}
  namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels:
      app: app-${index}
  template:
    metadata:
      labels:
        app: app-${index}
    spec:
      containers:
        - name: app
          image: registry.example.com/app-${index}:1.0
`;
}

const LAYOUTS: Record<string, { title: string; files: (size: number) => number }> = {
  each: { title: 'A file each', files: (size) => size },
  few: { title: `${FEW_FILES} files`, files: () => FEW_FILES },
};

/** A draft of a clone, and its files as a client holds them. Each edit is to another resource. */
class Draft {
  private edits = 0;

  private constructor(
    readonly client: Client,
    readonly id: string,
    private readonly size: number,
    private version: number,
    private readonly files: File[],
  ) {}

  static async create(client: Client, size: number, fileCount: number): Promise<Draft> {
    const perFile = size / fileCount;
    const files = Array.from({ length: fileCount }, (_, file) => ({
      path: `apps-${file}.yaml`,
      content: Array.from({ length: perFile }, (_, at) => deployment(file * perFile + at)).join(
        '---\n',
      ),
    }));
    const name = `${size}-in-${fileCount}`;
    const blueprint = await client.call('createRevision', {
      repository: 'blueprints',
      package: name,
      files: [{ path: 'Kptfile', content: KPTFILE }, ...files],
    });
    await client.call('proposeRevision', { id: blueprint.id });
    await client.call('approveRevision', { id: blueprint.id });
    const clone = { repository: 'sites', package: name, clone: { upstream: blueprint.id } };
    const { id, version } = await client.call('createRevision', clone);
    return new Draft(client, id, size, version, (await client.call('getFiles', { id })).files);
  }

  /** It makes the next edit in the client's copy. */
  nextEdit(): { name: string; replicas: number; file: File; files: File[]; version: number } {
    const replicas = 2 + this.edits++;
    const name = `app-${(replicas * 37) % this.size}`;
    const file = this.files.find(({ content }) => content.includes(`  name: ${name}\n`));
    assert(file);
    const start = file.content.indexOf(`  name: ${name}\n`);
    const rest = file.content.slice(start).replace(/replicas: \d+/, `replicas: ${replicas}`);
    file.content = file.content.slice(0, start) + rest;
    return { name, replicas, file, files: this.files, version: this.version++ };
  }

  async verify(): Promise<void> {
    assert.deepEqual((await this.client.call('getFiles', { id: this.id })).files, this.files);
  }
}

/** A step does the client's own work, and gives the call to be timed. */
type Step = (draft: Draft) => () => Promise<unknown>;

const STEPS: Record<string, Step> = {
  'Edit: patchFiles'(draft) {
    const { file, version } = draft.nextEdit();
    return () => draft.client.call('patchFiles', { id: draft.id, version, files: [file] });
  },
  'Blame: limit=1': (draft) => () => draft.client.call('getBlame', { id: draft.id, limit: 1 }),
  'Edit: replaceFiles'(draft) {
    const { files, version } = draft.nextEdit();
    return () => draft.client.call('replaceFiles', { id: draft.id, version, files });
  },
  'Blame: default page': (draft) => () => draft.client.call('getBlame', { id: draft.id }),
  'Edit: evalFunction'(draft) {
    const { name, replicas, version } = draft.nextEdit();
    const call = {
      image: 'gcr.io/kpt-fn/search-replace:v0.2.0',
      configMap: { 'by-path': 'spec.replicas', 'put-value': String(replicas) },
      selectors: [{ name }],
    };
    return () => draft.client.call('evalFunction', { id: draft.id, version, ...call });
  },
};

const { values: flags } = parseArgs({
  options: {
    rounds: { type: 'string', default: '15' },
    layout: { type: 'string' },
    only: { type: 'string', default: '' },
  },
});
const rounds = Number(flags.rounds);
assert(Number.isInteger(rounds) && rounds >= 1, '--rounds must be 1 or more');
assert(!flags.layout || flags.layout in LAYOUTS, '--layout is each or few');
const steps = Object.entries(STEPS).filter(([name]) => name.includes(flags.only));
assert(steps.length > 0, `--only matches none of: ${Object.keys(STEPS).join(', ')}`);

interface Sample {
  readonly step: string;
  readonly draft: Draft;
  readonly ms: number;
  /** These are the milliseconds of the API, the worker and PostgreSQL. */
  readonly cpu: readonly number[];
}

async function sample(drafts: readonly Draft[], pids: readonly number[]): Promise<Sample[]> {
  const samples: Sample[] = [];
  for (let round = -WARM_UP; round < rounds; round++) {
    for (const [step, prepare] of steps) {
      for (const draft of drafts) {
        const call = prepare(draft);
        const before = pids.map(cpuSeconds);
        const { seconds } = await timed(call);
        const cpu = pids.map((pid, index) => 1000 * (cpuSeconds(pid) - (before[index] ?? 0)));
        if (round >= 0) samples.push({ step, draft, ms: 1000 * seconds, cpu });
      }
    }
  }
  return samples;
}

function printRow(name: string, cells: readonly string[]): void {
  console.log(name.padEnd(22) + cells.map((cell) => cell.padStart(15)).join(''));
}

function print(title: string, drafts: readonly Draft[], samples: readonly Sample[]): void {
  const heads = (unit: string): string[] => [...SIZES.map((size) => `${size}, ${unit}`), 'ratio'];
  const ratio = ([small = NaN, large = NaN]: number[]): string => (large / small).toFixed(1);
  const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);
  console.log();
  printRow(title, [...heads('ms'), ...heads('CPU')]);
  for (const [step] of steps) {
    const own = drafts.map((draft) =>
      samples.filter((it) => it.step === step && it.draft === draft),
    );
    const times = own.map((some) => median(some.map(({ ms }) => ms)));
    // Linux counts CPU time in steps of 10 ms, so only a mean tells short calls apart.
    const cpu = own.map((some) =>
      [0, 1, 2].map((at) => sum(some.map((it) => it.cpu[at] ?? 0)) / rounds),
    );
    printRow(step, [
      ...times.map((ms) => ms.toFixed(1)),
      ratio(times),
      ...cpu.map((each) => each.map(Math.round).join('+')),
      ratio(cpu.map(sum)),
    ]);
  }
}

const cluster = await Cluster.create();
const server = new StemmaServer(cluster.url);
try {
  await server.start();
  const { client } = server;
  const pids = [server.api, server.worker, cluster].map((each) => each?.pid ?? NaN);
  for (const name of ['blueprints', 'sites']) await client.call('createRepository', { name });
  console.log('Times are medians. CPU is the mean milliseconds of API+worker+PostgreSQL.');
  for (const [layout, { title, files }] of Object.entries(LAYOUTS)) {
    if (flags.layout && flags.layout !== layout) continue;
    const drafts: Draft[] = [];
    for (const size of SIZES) drafts.push(await Draft.create(client, size, files(size)));
    const samples = await sample(drafts, pids);
    for (const draft of drafts) await draft.verify();
    print(title, drafts, samples);
  }
} finally {
  await server.remove().finally(() => cluster.remove());
}
