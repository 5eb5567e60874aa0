import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { openService } from '#server/server.module.js';
import { seedFleet } from '../../bench/fleet/seed.js';
import { hasConflict, verifySite } from '../../bench/fleet/verify.js';
import { settingsFor } from '../service/harness.js';
import { describeWith } from '../support/components.js';
import { TestServer } from '../support/server.js';
import { IS_THOROUGH } from '../support/thorough.js';

/** More chunks than a worker takes at once. */
const SITES = 160;
const SEED = 7;

describeWith('postgres', 'a fleet on real processes', () => {
  const server = new TestServer('postgres', { STEMMA_WORKER_TIMEOUT_SECONDS: '3' });
  let id = '';
  const current = () => server.client.call('getBulkUpdate', { id });

  beforeAll(async () => {
    const settings = await settingsFor('postgres', undefined, {
      STEMMA_PUBLIC_URL: 'https://stemma.example.com',
    });
    const service = await openService(settings);
    await service.startJobs();
    await seedFleet(service, {
      blueprints: 'blueprints',
      repository: 'sites',
      sites: SITES,
    }).finally(() => service.close());
    server.databaseUrl = settings.databaseUrl;
    await server.start();
  });
  afterAll(() => server.remove());

  it('has exactly one right revision a site after its processes are killed at random', async () => {
    const started = await server.rest('POST', '/bulk-updates', {
      select: { repository: 'sites', upstream: 'blueprints/webapp' },
      operation: { rebase: { to: 'blueprints/webapp@v2', onConflict: 'local' } },
      until: 'Proposed',
      workspace: 'to-v2',
    });
    expect(started.body).toMatchObject({ state: 'Running', counts: { total: SITES } });
    id = started.body.id;

    // The first kill comes while the first chunks run; each later one a little after one has committed.
    const delays = fc.sample(fc.integer({ min: 0, max: 80 }), {
      seed: SEED,
      numRuns: IS_THOROUGH ? 3 : 1,
    });
    let left = Infinity;
    for (const [round, delay] of delays.entries()) {
      const hasMoved = async () => (await current()).counts.pending < Math.max(left, 1);
      await expect.poll(hasMoved, { timeout: 240_000, interval: 10 }).toBe(true);
      await sleep(delay);
      await server.worker!.stop('SIGKILL');
      left = (await current()).counts.pending;
      if (round === 1) await server.api!.stop('SIGKILL');
      await (round === 1 ? server.start() : server.startWorker());
    }
    await expect.poll(async () => (await current()).state, { timeout: 240_000 }).toBe('Done');

    const none = { pending: 0, unchanged: 0, failed: 0 };
    expect((await current()).counts).toEqual({
      total: SITES,
      changed: 152,
      conflicted: 8,
      ...none,
    });
    const revisions = await server.client.all('listRevisions', {
      repository: 'sites',
      limit: 1000,
    });
    const made = revisions.filter(({ number }) => number === null);
    expect([revisions.length, new Set(made.map((it) => it.package)).size]).toEqual([
      2 * SITES,
      SITES,
    ]);
    for (const revision of made) {
      const site = Number(revision.package.slice('site-'.length));
      expect(revision.lifecycle).toBe(hasConflict(site) ? 'Draft' : 'Proposed');
      verifySite(site, (await server.client.call('getFiles', { id: revision.id })).files, 'v2');
    }
  });

  it('is reviewed, approved and resolved from the CLI', async () => {
    const query = 'query ($id: String!) { listBulkGroups(id: $id) { items { key size } } }';
    const [clean, conflicted] = (await server.graphql(query, { id })).body.data.listBulkGroups
      .items;
    expect([clean.size, conflicted.size]).toEqual([152, 8]);
    expect(await server.cli(['bulk', 'approve', id, clean.key])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('you have not seen'),
    });
    const summary = (await server.cli(['bulk', 'review', id])).stdout;
    expect(summary).toMatch(/^What changes in 160:\n\nConflicts:\n.*memory.*\[8 packages\]/);
    expect(summary.match(/min_version = 1\.3/g)).toHaveLength(1);
    const { stdout } = await server.cli(['bulk', 'review', id, '--full']);
    for (const line of [
      '+ min_version = 1.3',
      'namespace: "${name}"',
      'local: "2Gi"',
      'name=site-1',
    ]) {
      expect(stdout).toContain(line);
    }
    expect(await server.cliJson('bulk', 'approve', id, clean.key.slice(0, 8))).toMatchObject({
      published: 152,
    });
    const { items } = await server.client.call('listPackages', { repository: 'blueprints' });
    const { stdout: tree } = await server.cli(['lineage', items[0]!.ref]);
    expect(tree).toContain(`@v2: 8 of ${SITES}.`);
    expect(tree.match(/├─/g)).toHaveLength(10);
    expect(tree).toMatch(/└─ and 150 more in \S+ \(.*\d+ Published.*\): add --full/);
    const { stdout: whole } = await server.cli(['lineage', items[0]!.ref, '--full']);
    expect(whole.match(/[├└]─/g)).toHaveLength(SITES);
    expect(await server.cliJson('bulk', 'resolve', id, '--value', '1Gi')).toMatchObject({
      unresolved: [],
      update: { state: 'Done', counts: { changed: SITES } },
    });
    expect((await server.cli(['bulk', 'review', id])).stdout).toContain(
      'settled (value) [not in the largest group]',
    );
  });

  it('is updated from flags or a file, quietly in a pipe', async () => {
    const set = ['--set', 'spec.replicas', '--value', '1', '--on', 'Deployment/web'];
    expect(
      await server.cli(['bulk', 'start', '-l', 'tier=canary', ...set, '--wave', '25%']),
    ).toMatchObject({
      code: 0,
      stderr: '',
      stdout: expect.stringMatching(/Of 16: 12 pending, 4 changed.\nWave 1 needs to be published/),
    });
    writeFileSync(
      path.join(server.folder, 'update.yaml'),
      'select: {labelSelector: tier=none}\noperation: {rebase: {}}\n',
    );
    expect(await server.cli(['bulk', 'start', '-f', 'update.yaml'])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('The selector matches no package.'),
    });
    expect(
      await server.cli(['bulk', 'start', '--repository', 'blueprints', '--rebase']),
    ).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/failed:\n {2}blueprints\/\S+\n {4}It has no upstream/),
    });
  });

  it('has an image moved from the CLI, which names what stays behind', async () => {
    const move = async (tag: string) => {
      const image = ['--image', `registry.example.com/storefront/web:${tag}`];
      return (await server.cli(['bulk', 'start', '--name', 'blueprints/webapp', ...image])).stdout;
    };
    expect(await move('1.6.0')).toContain('1 changed');
    expect(await move('1.0.0')).toMatch(/Left behind \(1\).*it is at a newer version/s);
  });
});
