/**
 * Keeps a variant in each of few and of many repositories, and gives each step's CPU time for one
 * target. It exits with 1 if that grows by more than half.
 *
 *   node dist/bench/variant-sets.js [--few 300] [--many 3000]
 */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { Client } from '#client/client.js';
import { slices } from '#platform/slices.js';
import { Cluster, createDatabaseOn } from './support/postgres.js';
import { publishBlueprint } from './support/seed.js';
import { StemmaServer } from './support/server.js';
import { report } from './support/timing.js';
import { cpuSeconds } from './support/usage.js';

const MOST_GROWTH = 1.5;
const POLL_MS = 250;
const SET = { repository: 'blueprints', name: 'fleet' };

/** It holds the milliseconds of CPU for one target, by the step and the process. */
type Costs = Map<string, number>;

async function untilCurrent(client: Client, count: number, upstream: string): Promise<void> {
  for (;;) {
    const set = await client.call('getVariantSet', SET);
    assert.equal(set.problem, null);
    if (!set.reconciling && !set.counts.Updating && set.upstream?.id === upstream)
      return assert.deepEqual(set.counts, { Current: count });
    await sleep(POLL_MS);
  }
}

async function measure(server: StemmaServer, cluster: Cluster, count: number): Promise<Costs> {
  const { client } = server;
  await client.call('createRepository', { name: 'blueprints' });
  const names = Array.from({ length: count }, (_, site) => `site-${site}`);
  for (const some of slices(names, 10)) {
    const labels = { tier: 'edge' };
    await Promise.all(some.map((name) => client.call('createRepository', { name, labels })));
  }
  let upstream = await publishBlueprint(client, 'webapp', 'one');
  const targets = [{ repositorySelector: 'tier=edge' }];
  const spec = { upstream: 'blueprints/webapp', targets, until: 'Published' as const };
  const steps = {
    'Fanning out': () => client.call('saveVariantSet', { ...SET, ...spec }),
    'A new release': async () => (upstream = await publishBlueprint(client, 'webapp', 'two')),
  };
  const processes = Object.entries({ PostgreSQL: cluster.pid, worker: server.worker?.pid });
  const costs: Costs = new Map();
  for (const [step, start] of Object.entries(steps)) {
    const before = processes.map(([, pid = NaN]) => cpuSeconds(pid));
    await start();
    await untilCurrent(client, count, upstream);
    for (const [index, [name, pid = NaN]] of processes.entries())
      costs.set(`${step}, ${name}`, ((cpuSeconds(pid) - (before[index] ?? NaN)) * 1000) / count);
  }
  return costs;
}

async function costsAt(cluster: Cluster, count: number): Promise<Costs> {
  const server = new StemmaServer(await createDatabaseOn(cluster.url));
  try {
    await server.start();
    return await measure(server, cluster, count);
  } finally {
    await server.remove();
  }
}

const { values: flags } = parseArgs({
  options: { few: { type: 'string', default: '300' }, many: { type: 'string', default: '3000' } },
});
const cluster = await Cluster.create();
try {
  const few = await costsAt(cluster, Number(flags.few));
  const many = await costsAt(cluster, Number(flags.many));
  for (const [what, small] of few) {
    const large = many.get(what) ?? NaN;
    const growth = large / small;
    report(what, `${small.toFixed(2)} ms, then ${large.toFixed(2)} ms: ${growth.toFixed(1)} times`);
    if (!(growth <= MOST_GROWTH)) process.exitCode = 1;
  }
} finally {
  await cluster.remove();
}
