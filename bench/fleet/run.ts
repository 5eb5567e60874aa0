import assert from 'node:assert/strict';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '#client/client.js';
import type { BulkUpdate } from '#contract/bulk-updates.js';
import { openService } from '#infra/service.js';
import { readSettings } from '#infra/settings.js';
import type { StemmaServer } from '../support/server.js';
import { seedFleet } from './seed.js';

const POLL_MS = 100;
const TIME_LIMIT_MS = 30 * 60 * 1000;

/** Here, and not in the server, which starts afterwards with every cache cold. */
export async function setUp(server: StemmaServer, sites: number): Promise<void> {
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
    await seedFleet(service, { blueprints: 'blueprints', repository: 'sites', sites });
  } finally {
    await service.close();
  }
}

export async function finished(client: Client, started: BulkUpdate): Promise<BulkUpdate> {
  const signal = AbortSignal.timeout(TIME_LIMIT_MS);
  let update = started;
  while (update.state === 'Running') {
    await sleep(POLL_MS, undefined, { signal });
    update = await client.call('getBulkUpdate', { id: update.id });
  }
  assert.equal(update.state, 'Done');
  return update;
}
