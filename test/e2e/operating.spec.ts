import pg from 'pg';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { Cluster } from '../../bench/support/postgres.js';
import { SERVING } from '../../bench/support/processes.js';
import { configMap, KPTFILE } from '../service/harness.js';
import { describeWith } from '../support/components.js';
import { eventually } from '../support/receiver.js';
import { TestServer } from '../support/server.js';

const statusOf = async (url: string) => (await fetch(url)).status;
const scrape = async (url: string) => (await fetch(`${url}/metrics`)).text();

const PIPELINE = `pipeline:
  mutators:
    - image: set-labels
      configMap: {team: payments}
`;

describeWith('postgres', 'an API and a worker', () => {
  const server = new TestServer('postgres', {
    STEMMA_LOG_LEVEL: 'debug',
    STEMMA_WORKER_PORT: '0',
    STEMMA_WORKER_TIMEOUT_SECONDS: '2',
  });
  const repository = 'undisclosed-team';
  // A database of this suite's own, since it is stopped.
  let cluster: Cluster;
  beforeAll(async () => {
    cluster = await Cluster.create(['fsync=off']);
    server.databaseUrl = cluster.url;
    await server.start();
    await server.client.call('createRepository', { name: repository });
  });
  afterAll(() => server.remove().finally(() => cluster.remove()));

  const workerUrl = async () => (await server.worker!.printed(/metrics are at (\S+)/))[1]!;
  const write = (name: string, source: object, headers?: Record<string, string>) =>
    server.rest('POST', '/revisions', { repository, package: name, ...source }, headers);

  /** Starts a write, and returns once its job waits for a lock that the test holds. */
  async function heldWrite(name: string) {
    const db = new pg.Client(cluster.url).on('error', () => undefined);
    onTestFinished(() => db.end());
    await db.connect();
    await db.query('BEGIN; LOCK revisions IN SHARE MODE');
    const reply = write(name, { files: [KPTFILE] }, { 'idempotency-key': name });
    const waiting = `SELECT FROM pg_locks WHERE NOT granted AND relation = 'revisions'::regclass`;
    await eventually(async () => expect((await db.query(waiting)).rowCount).toBe(1));
    return { reply, release: () => db.query('ROLLBACK') };
  }

  it("log a write's request and job under one id, with no token, name or content", async () => {
    const files = [KPTFILE, configMap({ password: 'hunter2' })];
    await write('undisclosed-app', { files }, { 'x-request-id': 'trace-1' });
    const traced = (log: Record<string, unknown>[]) =>
      log.filter(({ requestId }) => requestId === 'trace-1');
    await eventually(() => {
      expect(traced(server.api!.log)).toMatchObject([
        { method: 'POST', route: '/api/v1/revisions', status: 201, caller: 'admin' },
      ]);
      expect(traced(server.worker!.log)).toMatchObject([{ job: 'write', msg: 'job done' }]);
    });
    const logs = server.api!.stderr + server.worker!.stderr;
    for (const secret of [server.token, 'hunter2', 'undisclosed']) {
      expect(logs).not.toContain(secret);
    }
  });

  it('count requests, renders, functions and conflicts, and name nothing', async () => {
    const { client } = server;
    const publish = async (name: string, source: object) => {
      const { id } = (await write(name, source)).body;
      await client.call('proposeRevision', { id });
      await client.call('approveRevision', { id });
    };
    const kptfile = { ...KPTFILE, content: KPTFILE.content + PIPELINE };
    await publish('base', { files: [kptfile, configMap({ a: 'one' })] });
    const { id, version } = (await write('site', { clone: { upstream: `${repository}/base` } }))
      .body;
    const { files } = await client.call('getFiles', { id });
    const edited = files.map((file) => ({
      ...file,
      content: file.content.replace('a: one', 'a: mine'),
    }));
    await client.call('replaceFiles', { id, version, files: edited });
    await client.call('proposeRevision', { id });
    await client.call('approveRevision', { id });
    await publish('base', { files: [kptfile, configMap({ a: 'two' })] });
    expect((await write('site', { rebase: {} })).body.conflicts).toHaveLength(1);
    await server.graphql('{ getPackage(ref: "undisclosed-team/absent") { ref } }');
    await server.rest('GET', '/undisclosed-route');

    const [api, worker] = [await scrape(server.url), await scrape(await workerUrl())];
    expect(api.split('\n')).toEqual(
      expect.arrayContaining([
        'stemma_operations_total{operation="approveRevision",status="200"} 3',
        'stemma_operations_total{operation="getPackage",status="404"} 1',
        'stemma_requests_total{method="GET",route="unknown",status="404"} 1',
        'stemma_database_up 1',
      ]),
    );
    expect(worker).toContain('stemma_conflicts_total 1\n');
    expect(worker).toContain('stemma_renders_total{task="clone",outcome="succeeded"} 1\n');
    expect(worker).toMatch(/function_runs_total{function="set-labels",outcome="succeeded"} [1-9]/);
    expect(api + worker).not.toContain('undisclosed');
  });

  it('answer 503 while the database is away, and finish the write that it cut short', async () => {
    const { reply } = await heldWrite('interrupted');
    await cluster.stop();
    const refusals = [
      await reply,
      await server.rest('GET', '/packages'),
      await server.graphql('{ whoami { name } }'),
      await server.request('GET', '/readyz'),
    ];
    for (const { status, headers } of refusals) {
      expect([status, headers.get('retry-after')]).toEqual([503, '1']);
    }
    expect(await statusOf(`${server.url}/healthz`)).toBe(200);
    expect(await statusOf(`${await workerUrl()}/readyz`)).toBe(503);
    expect(await scrape(server.url)).toContain('stemma_database_up 0');

    await cluster.start();
    await eventually(async () => expect(await statusOf(`${server.url}/readyz`)).toBe(200));
    const again = await write(
      'interrupted',
      { files: [KPTFILE] },
      { 'idempotency-key': 'interrupted' },
    );
    expect(again).toMatchObject({ status: 201, body: { package: 'interrupted' } });
    expect(await statusOf(`${await workerUrl()}/readyz`)).toBe(200);
  });

  it('finish a request and its job when they are told to stop', async () => {
    const { reply, release } = await heldWrite('in-flight');
    const probes = await workerUrl();
    const ended = Promise.all([server.api!.stop(), server.worker!.stop()]);
    await eventually(async () => expect(await statusOf(`${probes}/readyz`)).toBe(503));
    await eventually(() => expect(fetch(`${server.url}/healthz`)).rejects.toThrow());
    await release();
    expect(await reply).toMatchObject({ status: 201, body: { package: 'in-flight' } });
    expect(await ended).toMatchObject([{ code: 0 }, { code: 0 }]);
  });

  it('show the queue with no worker left, and serve on unready for the shutdown delay', async () => {
    server.api = server.spawn(['serve', '--no-worker'], { STEMMA_SHUTDOWN_DELAY_SECONDS: '600' });
    onTestFinished(async () => void (await server.api!.stop('SIGKILL')));
    server.url = (await server.api.printed(SERVING))[1]!;
    await write('queued', { files: [KPTFILE] }, { prefer: 'respond-async' });
    const metrics = await scrape(server.url);
    expect(metrics).toContain('stemma_queue_jobs{job="write",state="waiting"} 1\n');
    expect(Number(/queue_age_seconds{job="write"} (.+)/.exec(metrics)?.[1])).toBeGreaterThan(0);

    void server.api.stop();
    await eventually(async () => expect(await statusOf(`${server.url}/readyz`)).toBe(503));
    expect((await server.rest('GET', '/packages')).status).toBe(200);
  });
});
