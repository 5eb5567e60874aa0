/** Promotes the blueprint's upgrade, and an edit that was made in dev, to every site. */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { BulkUpdate } from '#contract/bulk-updates.js';
import { withConnection } from '../support/postgres.js';
import type { StemmaServer } from '../support/server.js';
import { Dev } from './dev.js';
import type { Fleet } from './fleet.js';
import { finished, verifyAll, type Job } from './run.js';

const STAGE = { name: 'fleet', stage: 'production' };
const POLL_MS = 10;
const SETTLING_LIMIT_MS = 5 * 60 * 1000;

function trackSettled(databaseUrl: string | undefined): Promise<void> {
  assert(databaseUrl, "Only PostgreSQL shows a track's jobs");
  const signal = AbortSignal.timeout(SETTLING_LIMIT_MS);
  const waiting = "SELECT FROM graphile_worker.jobs WHERE task_identifier = 'track'";
  return withConnection(databaseUrl, async (db) => {
    while ((await db.query(waiting)).rowCount) await sleep(POLL_MS, undefined, { signal });
  });
}

async function promote({ client, databaseUrl }: StemmaServer): Promise<BulkUpdate> {
  const { update } = await client.call('promoteStage', STAGE);
  assert(update, 'There was nothing to promote');
  const done = await finished(client, update);
  await trackSettled(databaseUrl);
  return done;
}

/** It adds a track from dev to the sites of a seeded server, and gives the job of promoting them. */
export async function setUpPromotion(
  server: StemmaServer,
  fleet: Fleet,
  sites: number,
): Promise<Job> {
  await server.start();
  const dev = await Dev.create(server.client, fleet, sites);
  const select = { repository: 'sites', upstream: `blueprints/${fleet.name}` };
  const stages = [{ name: STAGE.stage, select }];
  await server.client.call('saveTrack', { name: STAGE.name, source: dev.ref, stages });
  await dev.edit(server.client);
  await dev.upgrade(server.client);
  await trackSettled(server.databaseUrl);
  await server.stop();
  const promoted: Fleet = { ...fleet, verify: (site, files) => dev.verify(site, files) };
  return {
    run: promote,
    async verify(client, update) {
      await verifyAll(client, promoted, update, sites);
      const { changed: Proposed, conflicted: Conflicted } = update.counts;
      const track = await client.call('getTrack', { name: STAGE.name });
      assert.deepEqual({ Conflicted: 0, ...track.stages[1]?.counts }, { Proposed, Conflicted });
    },
  };
}
