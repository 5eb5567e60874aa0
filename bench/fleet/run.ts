import assert from 'node:assert/strict';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '#client/client.js';
import type { BulkUpdate } from '#contract/bulk-updates.js';
import { readSettings } from '#platform/settings.js';
import { slices } from '#platform/slices.js';
import { openService } from '#server/server.module.js';
import type { StemmaServer } from '../support/server.js';
import type { BlueprintVersion } from '../workload.js';
import { sitesAtOnce, type Fleet } from './fleet.js';
import { seedFleet } from './seed.js';

const POLL_MS = { least: 25, most: 250 };
const TIME_LIMIT_MS = 30 * 60 * 1000;

/** This is an update of every site, which the benchmark times and then checks. */
export interface Job {
  run(server: StemmaServer): Promise<BulkUpdate>;
  verify(client: Client, update: BulkUpdate): Promise<void>;
}

/** Here, and not in the server, which starts afterwards with every cache cold. */
export async function setUp(server: StemmaServer, sites: number, fleet?: Fleet): Promise<void> {
  server.folder = mkdtempSync(path.join(tmpdir(), 'stemma-bench-'));
  const service = await openService(
    readSettings({
      DATABASE_URL: server.databaseUrl,
      STEMMA_DATA_DIR: server.dataDir,
      STEMMA_PUBLIC_URL: 'https://stemma.example.com',
      STEMMA_LOG_LEVEL: 'error',
      STEMMA_WRITE_WAIT_SECONDS: '120',
    }),
  );
  try {
    await service.startJobs();
    await seedFleet(service, { blueprints: 'blueprints', repository: 'sites', sites, fleet });
  } finally {
    await service.close();
  }
}

/** Half the time that seems to be left: the client takes little of the machine, and still sees the end at once. */
function pauseFor({ counts }: BulkUpdate, elapsedMs: number): number {
  const leftMs = (elapsedMs * counts.pending) / Math.max(1, counts.total - counts.pending);
  return Math.min(Math.max(leftMs / 2, POLL_MS.least), POLL_MS.most);
}

export async function finished(client: Client, started: BulkUpdate): Promise<BulkUpdate> {
  const signal = AbortSignal.timeout(TIME_LIMIT_MS);
  const start = performance.now();
  let update = started;
  while (update.state === 'Running') {
    await sleep(pauseFor(update, performance.now() - start), undefined, { signal });
    update = await client.call('getBulkUpdate', { id: update.id });
  }
  assert.equal(update.state, 'Done');
  return update;
}

export async function rebaseAll(
  client: Client,
  { name }: Fleet,
  version: BlueprintVersion,
): Promise<BulkUpdate> {
  const started = await client.call('startBulkUpdate', {
    select: { repository: 'sites', upstream: `blueprints/${name}` },
    operation: { rebase: { to: `blueprints/${name}@${version}` } },
    until: 'Proposed',
  });
  return finished(client, started);
}

export async function verifyAll(
  client: Client,
  fleet: Fleet,
  { id, counts }: BulkUpdate,
  sites: number,
): Promise<void> {
  const conflicted = [...Array(sites).keys()].filter((site) => fleet.hasConflict(site)).length;
  const none = { pending: 0, unchanged: 0, failed: 0 };
  assert.deepEqual(counts, { total: sites, changed: sites - conflicted, conflicted, ...none });
  const targets = await client.all('listBulkTargets', { id, limit: 1000 });
  assert.equal(new Set(targets.map((target) => target.package)).size, sites);
  for (const some of slices(targets, sitesAtOnce(fleet, 20))) {
    const checks = some.map(async ({ package: name, outcome, lifecycle, revision }) => {
      const site = Number(name.slice('sites/site-'.length));
      const wanted = fleet.hasConflict(site) ? ['conflicted', 'Draft'] : ['changed', 'Proposed'];
      assert.deepEqual([name, outcome, lifecycle], [name, ...wanted]);
      fleet.verify(site, (await client.call('getFiles', { id: revision?.id ?? '' })).files);
    });
    await Promise.all(checks);
  }
}

export function rebaseJob(fleet: Fleet, sites: number): Job {
  return {
    run: ({ client }) => rebaseAll(client, fleet, 'v2'),
    verify: (client, update) => verifyAll(client, fleet, update, sites),
  };
}
