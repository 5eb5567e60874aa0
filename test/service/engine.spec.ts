import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { ThreadPool } from '#platform/engine/pool.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { runTasks } from '#revisions/writes/tasks.js';
import { describeOnADatabase } from '../support/postgres.js';
import { Fleet, PATIENTLY, setting } from './fleet/support.js';
import { configMap, KPTFILE, problem, useStemma, type Stemma } from './harness.js';

const SERVICES = { STEMMA_FUNCTION_REGISTERED_SERVICES: 'on' };
const GATE = { image: 'example.com/fn/gate' };

function withStep(step: object) {
  const content = `${KPTFILE.content}pipeline: ${JSON.stringify({ mutators: [step] })}\n`;
  return { path: 'Kptfile', content };
}

/** A function that holds each package that says `a: wait`, by its `site`, until it is let go. */
function useGate(stemma: Stemma) {
  const held = new Map<string, () => void>();
  let isOpen = false;
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const site = /site: (\w+)/.exec(body)![1]!;
    if (body.includes('a: wait') && !isOpen) held.set(site, () => response.end(body));
    else response.end(body);
  });
  const pass = (site: string) => {
    held.get(site)!();
    held.delete(site);
  };
  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    await stemma.call('registerFunctionService', { name: 'gate', ...GATE, url });
  });
  beforeEach(() => void (isOpen = false));
  afterAll(() => void server.close().closeAllConnections());
  return {
    holds: (site: string) => expect.poll(() => held.has(site), PATIENTLY).toBe(true),
    pass,
    open() {
      isOpen = true;
      [...held.keys()].forEach(pass);
    },
  };
}

async function sitesOf(fleet: Fleet, steps: Record<string, object>) {
  const repository = await fleet.stemma.repository();
  for (const [site, step] of Object.entries(steps))
    await fleet.put(`${repository}/${site}`, { a: 'one', site }, [withStep(step)]);
  const request = { select: { repository }, operation: setting('wait'), until: 'Draft' } as const;
  return { repository, start: () => fleet.stemma.call('startBulkUpdate', request) };
}

async function metric(stemma: Stemma, name: string): Promise<number> {
  const all = await stemma.service.metrics.scrape();
  return Number(new RegExp(`^stemma_${name}_total (.*)`, 'm').exec(all)![1]);
}

async function expectToFailAlone(fleet: Fleet, step: object, message: RegExp) {
  const [sound, changed] = [{ image: 'no-op' }, { outcome: 'changed' }];
  const { start } = await sitesOf(fleet, { a: sound, b: step, c: sound });
  expect(await fleet.targets(await fleet.rested(start()))).toMatchObject({
    a: changed,
    b: { outcome: 'failed', reason: problem('LIMIT_EXCEEDED', message) },
    c: changed,
  });
  expect(await metric(fleet.stemma, 'engine_lost_threads')).toBe(1);
}

describeOnADatabase("the engine's pool", (kind) => {
  const stemma = useStemma(kind, { ...SERVICES, STEMMA_THREAD_HEAP_MIB: '96' });
  const [fleet, gate] = [new Fleet(stemma), useGate(stemma)];

  it('stores the progress of slow packages, and has a write wait for none of them', async () => {
    const { repository, start } = await sitesOf(fleet, { a: GATE, b: GATE, c: GATE });
    const { id } = await start();
    await gate.holds('a');
    await stemma.draft(repository, 'interactive');
    await sleep(2000);
    gate.pass('a');
    const update = await fleet.when(id, ({ counts }) => counts.changed > 0);
    expect(update.counts).toMatchObject({ changed: 1, pending: 2 });
    gate.open();
    expect((await fleet.rested(update)).counts).toMatchObject({ changed: 3, pending: 0 });
  });

  it("lets a write in between a batch's packages while another has the writes' thread", async () => {
    const { repository, start } = await sitesOf(fleet, { a: GATE, b: GATE });
    const files = [withStep(GATE), configMap({ a: 'wait', site: 'slow' })];
    const slow = stemma.call('createRevision', { repository, package: 'slow', files });
    await gate.holds('slow');
    const update = await start();
    await gate.holds('a');
    const run = vi.spyOn(ThreadPool.prototype, 'run');
    onTestFinished(() => run.mockRestore());
    const quick = stemma.draft(repository, 'quick');
    await expect.poll(() => run.mock.calls.length, PATIENTLY).toBe(1);
    gate.pass('a');
    expect((await quick).render.status).toBe('Succeeded');
    await gate.holds('b');
    gate.open();
    expect((await slow).render.status).toBe('Succeeded');
    expect((await fleet.rested(update)).counts.changed).toBe(2);
  });

  it('fails only the package that runs out of memory', async () => {
    const source = `all = []
while any([it.get("data", {}).get("a") == "wait" for it in ctx.resource_list["items"]]):
  all.append([len(all)] * 100000)`;
    const greedy = { image: 'starlark', configMap: { source } };
    await expectToFailAlone(fleet, greedy, /96 MiB \(STEMMA_THREAD_HEAP_MIB\)/);
  });
});

describeOnADatabase("the engine's threads", (kind) => {
  const stemma = useStemma(kind, { STEMMA_THREADS: '2' });

  it.each([
    ['small files to each thread once', 1, 2],
    ['large files to one thread', 6, 1],
  ])('read what batches share once, and copy %s', async (_, count, copies) => {
    const { storage, engines } = stemma.service;
    const notes = Array.from({ length: count }, (_, at) => ({
      path: `${at}.txt`,
      content: `line ${count} ${at}\n`.repeat(100_000),
    }));
    const { id } = await new Fleet(stemma).put(
      `${await stemma.repository()}/a`,
      { a: 'one' },
      notes,
    );
    const files = (await revisionStore(storage.db).files([id]))[0]!.manifest;
    const { hash, size } = files[0]!;
    const task = { name: 'test', trees: { files }, values: { expression: 'true' } } as const;
    const run = vi.spyOn(engines.bulk, 'run');
    onTestFinished(() => run.mockRestore());
    storage.db.blobCache.clear();
    const before = await metric(stemma, 'engine_sent_bytes');
    const batches = [1, 2, 3, 4].map(() =>
      runTasks<'test'>({ db: storage.db, engine: engines.bulk }, [{ task }]),
    );
    for (const { outputs } of await Promise.all(batches))
      expect(outputs).toEqual([{ passed: true }]);
    expect(new Set(run.mock.calls.map(([{ contents }]) => contents.get(hash))).size).toBe(1);
    const sent = (await metric(stemma, 'engine_sent_bytes')) - before;
    expect(sent / (size * count)).toBeCloseTo(copies, 1);
  });
});

describeOnADatabase("the engine's time limit", (kind) => {
  const stemma = useStemma(kind, { ...SERVICES, STEMMA_RENDER_TIMEOUT_SECONDS: '3' });
  useGate(stemma);

  it('fails only the package that reaches it', () =>
    expectToFailAlone(new Fleet(stemma), GATE, /3 seconds \(STEMMA_RENDER_TIMEOUT_SECONDS\)/));
});
