/** These steps follow an update: its review in groups, and writes beside another update. */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '#client/client.js';
import type { BulkUpdate } from '#contract/bulk-updates.js';
import { report, timed } from '../support/timing.js';
import type { Fleet } from './fleet.js';
import { finished, rebaseAll } from './run.js';
import { blueprintFiles } from './seed.js';

const WRITE_PAUSE_MS = 25;
const IDLE_WRITES = 100;

/** Sites that differ only in their own values must be one group, and those in conflict another. */
export async function review(client: Client, { id, counts }: BulkUpdate): Promise<void> {
  const groups = await client.all('listBulkGroups', { id });
  const sizes = groups.map(({ size }) => size);
  report('Review groups', sizes.join(' and '));
  assert.deepEqual(sizes, [counts.changed, counts.conflicted].filter(Boolean));
  const [clean, conflicted] = groups;
  assert(clean);

  const { key, version } = clean;
  const approval = await timed(() => client.call('approveBulkGroup', { id, key, version }));
  assert.equal(approval.result.published, clean.size);
  report(`Approving ${clean.size} in one call`, `${approval.seconds.toFixed(2)} s`);
  if (!conflicted) return;

  const resolutions = conflicted.conflicts.map((it) => ({ id: it.id, take: 'local' as const }));
  const shown = { id, key: conflicted.key, version: conflicted.version };
  const resolution = await timed(async () =>
    finished(client, (await client.call('resolveBulkGroup', { ...shown, resolutions })).update),
  );
  assert.equal(resolution.result.counts.changed, counts.total);
  report(`Resolving ${conflicted.size} in one call`, `${resolution.seconds.toFixed(2)} s`);
}

/** Edits one draft over and over, and gives the 95th percentile in milliseconds. */
async function writeLatency(
  client: Client,
  id: string,
  goesOn: (writes: number) => boolean,
): Promise<{ p95: number; writes: number }> {
  const deployment = blueprintFiles('v1').find((file) => file.path === 'deployment.yaml');
  assert(deployment);
  let { version } = await client.call('getRevision', { id });
  const times: number[] = [];
  do {
    const content = deployment.content.replace('replicas: 2', `replicas: ${version + 2}`);
    const files = [{ ...deployment, content }];
    const write = await timed(() => client.call('patchFiles', { id, version, files }));
    ({ version } = write.result);
    times.push(write.seconds * 1000);
    await sleep(WRITE_PAUSE_MS);
  } while (goesOn(times.length));
  times.sort((a, b) => a - b);
  return { p95: times[Math.ceil(times.length * 0.95) - 1] ?? NaN, writes: times.length };
}

/** During the way back to v1, so that the writes take nothing from the timed run. */
export async function compareWrites(client: Client, fleet: Fleet): Promise<void> {
  const draft = { repository: 'blueprints', package: 'scratch', files: blueprintFiles('v1') };
  const { id } = await client.call('createRevision', draft);
  await writeLatency(client, id, (writes) => writes < IDLE_WRITES / 5);
  const idle = await writeLatency(client, id, (writes) => writes < IDLE_WRITES);
  let isRunning = true;
  const [busy, { counts }] = await Promise.all([
    writeLatency(client, id, () => isRunning),
    rebaseAll(client, fleet, 'v1').finally(() => (isRunning = false)),
  ]);
  assert.equal(counts.failed, 0);
  report("A draft write's p95, idle", `${idle.p95.toFixed(0)} ms`);
  const ratio = `${(busy.p95 / idle.p95).toFixed(1)} times, over ${busy.writes} writes`;
  report(`... while ${counts.changed} update`, `${busy.p95.toFixed(0)} ms (${ratio})`);
}
