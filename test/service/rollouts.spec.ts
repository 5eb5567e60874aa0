import { beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { refOf } from '#core/cluster/manifests.js';
import { describeWithCluster, useCluster } from '../support/cluster.js';
import { describeWith } from '../support/components.js';
import { FaultProxy } from '../support/fault-proxy.js';
import {
  configMap,
  convergence,
  deployment,
  kptfile,
  needing,
  rolledOut,
  untilReady,
  yamlOf,
} from '../support/rollouts.js';
import { problem } from './harness.js';
import { useProduct } from './product.js';

const PATIENCE = { timeout: 200_000, interval: 50 };
const REAL_WRITE = /^(PATCH|POST|PUT|DELETE) (?!.*dryRun)/;

describeWithCluster('rollouts', () => {
  const cluster = useCluster();
  const stemma = useProduct({
    STEMMA_ROLLOUT_PROGRAMS: `node=${process.execPath}`,
  });
  /** The name of a Namespace, and of a cluster and a repository that go with it. */
  let ns = '';
  let proxy: FaultProxy;

  async function addSite(name, kubeconfig) {
    await stemma.call('createCluster', { name, kubeconfig });
    await stemma.call('createRepository', { name, cluster: name });
  }

  beforeEach(async () => {
    [ns, proxy] = [await cluster.namespace(), await FaultProxy.start(cluster)];
    // Reading a cluster's schemas is slow, and no part of this.
    proxy.inject(/^GET \/openapi/, { status: 404 }, Infinity);
    onTestFinished(() => proxy.close());
    await addSite(ns, proxy.kubeconfig);
  });

  const live = (name) => cluster.client.get(refOf(configMap(ns, name)));
  const rollout = (name) =>
    stemma.call('getRollout', { id: name.includes('/') ? name : `${ns}/${name}` });
  const until = (name, state, message?) =>
    vi.waitFor(async () => {
      const found = await rollout(name);
      expect(found).toMatchObject({
        state,
        ...(message && { message: expect.stringMatching(message) }),
      });
      return found;
    }, PATIENCE);

  function publish(name, objects, { more = {}, ...rest } = {}) {
    const texts = { Kptfile: kptfile(name), 'all.yaml': yamlOf(...objects), ...more };
    const files = Object.entries(texts).map(([path, content]) => ({ path, content }));
    return stemma.publish(
      stemma.call('createRevision', { repository: ns, package: name, files, ...rest }),
    );
  }

  it('takes three packages in order, and holds the dependants of a failed check', async () => {
    await publish('app', [configMap(ns, 'app'), convergence({ dependsOn: needing('../db') })]);
    await publish('db', [
      configMap(ns, 'db'),
      convergence({ dependsOn: needing(`${ns}/base`), checks: [untilReady(ns, 'signal', '1s')] }),
    ]);
    await until('db', 'Waiting', `rollout of ${ns}/base`);
    expect(await live('db')).toBeUndefined();
    await publish('base', [configMap(ns, 'base')]);
    const failed = await until('db', 'Failed', /did not pass in 1s: .*signal: it does not exist/);
    expect(failed).toMatchObject({
      objects: [{ outcome: 'created' }],
      checks: [{ status: 'Failed' }],
    });
    expect([(await rollout('app')).state, await live('app')]).toEqual(['Waiting', undefined]);

    await cluster.put(configMap(ns, 'signal', { ready: 'yes' }));
    await stemma.call('retryRollout', { id: failed.id });
    await until('app', 'Succeeded');
    await expect(stemma.call('retryRollout', { id: failed.id })).rejects.toMatchObject(
      problem('ILLEGAL_TRANSITION'),
    );
    const { items } = await stemma.call('listAuditRecords', {
      action: 'rollout.succeeded',
      repository: ns,
    });
    expect(items.map((each) => each.package).reverse()).toEqual(['base', 'db', 'app']);

    const writes = proxy.requests(REAL_WRITE).length;
    await stemma.call('startRollout', { ref: `${ns}/app` });
    expect((await until('app', 'Succeeded')).objects).toMatchObject([{ outcome: 'unchanged' }]);
    expect(proxy.requests(REAL_WRITE)).toHaveLength(writes);
  });

  it("applies none of a bad stage, prunes only its own, and leaves a deleted package's objects", async () => {
    await cluster.put(configMap(ns, 'theirs', { a: 'b' }));
    const revisions = [await publish('p', [configMap(ns, 'old')])];
    await until('p', 'Succeeded');
    revisions.push(await publish('p', [configMap(ns, 'new'), configMap(ns, 'theirs', { a: 'c' })]));
    await until('p', 'Failed', /all.yaml:\d+: ConfigMap\/.*\/theirs: data.a: conflict/);
    expect(await live('new')).toBeUndefined();
    revisions.push(await publish('p', [configMap(ns, 'new')]));
    expect((await until('p', 'Succeeded')).objects).toMatchObject([
      { outcome: 'created' },
      { outcome: 'pruned' },
    ]);
    for (const { id } of revisions.reverse()) {
      await stemma.call('proposeDeletion', { id });
      await stemma.call('approveDeletion', { id });
    }
    await expect(rollout('p')).rejects.toMatchObject(problem('NOT_FOUND'));
    expect((await Promise.all(['old', 'new', 'theirs'].map(live))).map(Boolean)).toEqual([
      false,
      true,
      true,
    ]);
  });

  it('waits for a cluster that refuses or hangs, holds up no other, and skips what was superseded', async () => {
    const [slow, other] = [await FaultProxy.start(cluster), `${ns}-slow`];
    onTestFinished(() => slow.close());
    slow.inject(/./, 'hang', Infinity);
    await addSite(other, slow.kubeconfig);
    await publish('p', [configMap(ns, 'slow')], { repository: other });
    await vi.waitUntil(() => slow.requests(/api\/v1/).length > 0, PATIENCE);

    proxy.inject(/./, { status: 401 }, Infinity);
    const versions = [1, 2].map((version) => [configMap(ns, `only-${version}`)]);
    await publish('p', versions[0]);
    const first = await until('p', 'Waiting', `${ns}: the credentials were refused`);
    await publish('p', versions[1]);
    await publish('cancelled', [configMap(ns, 'cancelled')]);
    await stemma.call('cancelRollout', { id: `${ns}/cancelled` });
    proxy.heal();
    expect((await until('p', 'Succeeded')).revision).toBe(`${ns}/p@v2`);
    expect((await stemma.call('getRollout', { id: first.id })).state).toBe('Superseded');
    expect(proxy.requests(/^PATCH .*(only-1|cancelled)\?(?!.*dryRun)/)).toEqual([]);
    expect((await rollout(`${other}/p`)).finishedAt).toBeNull();
  });

  it('writes no further stage once a newer revision is published', async () => {
    proxy.inject(/^PATCH .*\/value\?.*dryRun/, { status: 429 }, Infinity);
    await publish('p', [configMap(ns, 'value', { version: 'one' })]);
    await vi.waitUntil(() => proxy.requests(/^GET .*configmaps\/stemma-/).length > 0, PATIENCE);
    await publish('p', [configMap(ns, 'value', { version: 'two' })]);
    proxy.heal();
    await until('p', 'Succeeded');
    expect([
      (await live('value')).data.version,
      proxy.requests(/^PATCH .*\/value\?(?!.*dryRun)/).length,
    ]).toEqual(['two', 1]);
  });

  it('fails a cycle, and starts a dependency that has had no rollout', async () => {
    await publish('a', [convergence({ dependsOn: needing('../b') })]);
    await publish('b', [convergence({ dependsOn: needing('../a') })]);
    await until('a', 'Failed', `${ns}/a -> ${ns}/b -> ${ns}/a`);

    await stemma.call('updateRepository', { name: ns, cluster: null });
    await publish('early', [configMap(ns, 'early')]);
    await expect(stemma.call('startRollout', { ref: `${ns}/early` })).rejects.toMatchObject(
      problem('NOT_CONFIGURED'),
    );
    await publish('astray', [], { labels: { 'stemma.dev/cluster': 'not-ours' } });
    expect(await rollout('astray')).toMatchObject({ state: 'Failed', cluster: null });
    await stemma.call('updateRepository', { name: ns, cluster: ns });
    await publish('late', [convergence({ dependsOn: needing('../early') })]);
    await until('late', 'Succeeded');
    expect(await live('early')).toBeDefined();
  });

  it("runs only listed programs, and tells no Secret's value", async () => {
    const running = (...command) => convergence({ checks: [{ timeout: '1s', exec: { command } }] });
    await publish('unlisted', [configMap(ns, 'unlisted'), running(process.execPath, '-v')]);
    await until('unlisted', 'Failed', /only the programs in STEMMA_ROLLOUT_PROGRAMS/);
    expect(await live('unlisted')).toBeUndefined();
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 's', namespace: ns },
      stringData: { key: 'open-sesame' },
    };
    const script = `const { NAMESPACE, CONTEXT, KUBECONFIG } = process.env;
      console.error(NAMESPACE, CONTEXT, fs.existsSync(KUBECONFIG), 'open-sesame'); process.exit(1)`;
    await publish('listed', [secret, running('node', '-e', script)]);
    await until('listed', 'Failed', new RegExp(`status 1: ${ns} local true \\*\\*\\*$`));
    expect(JSON.stringify(await stemma.call('listAuditRecords', { repository: ns }))).not.toContain(
      'sesame',
    );
  });

  it('applies nothing where another tool delivers', async () => {
    await stemma.call('updateCluster', { name: ns, delivery: 'external' });
    const value = (version) => configMap(ns, 'value', { ready: 'yes', version });
    const secret = (url) => ({ ...configMap(ns, 'login'), kind: 'Secret', stringData: { url } });
    await cluster.put(value('north-old-1'));
    await cluster.put(secret('db://north'));
    await publish('p', [
      secret('db://${SITE}'),
      value('${SITE}-new-${COUNT:=1}'),
      convergence({ checks: [untilReady(ns, 'value')] }),
    ]);
    await until('p', 'Waiting', /value: it differs/);
    await cluster.put(value('north-new-1'));
    await until('p', 'Succeeded');
    expect(proxy.requests(REAL_WRITE)).toEqual([]);
  });

  it('starts the next wave only when the last has stayed healthy', async () => {
    for (const name of ['a', 'b']) await publish(name, [deployment(ns, name)]);
    await until('a', 'Succeeded');
    await cluster.setStatus(deployment(ns, 'a'), rolledOut(1));
    const set = { select: { kind: 'Deployment' }, path: 'spec.minReadySeconds', value: 5 };
    const request = (healthyFor) => ({
      select: { repository: ns },
      operation: { set },
      until: 'Proposed',
      waves: [{ count: 1, gate: { healthyFor, manual: true } }],
    });
    await expect(stemma.call('startBulkUpdate', request('long'))).rejects.toMatchObject(
      problem('INVALID_INPUT'),
    );
    const { id } = await stemma.call('startBulkUpdate', request('1s'));
    const update = () => stemma.call('getBulkUpdate', { id });
    const soaking = (soak) =>
      vi.waitFor(async () => expect((await update()).waves[0].soak).toMatchObject(soak), PATIENCE);
    await vi.waitUntil(async () => (await update()).waiting, PATIENCE);
    const [first] = (await stemma.call('listBulkTargets', { id })).items;
    await stemma.call('approveRevision', { id: first.revision.id });

    const unwell = { passed: false, message: expect.stringContaining('is not healthy') };
    await soaking(unwell);
    await cluster.setStatus(deployment(ns, 'a'), rolledOut(2));
    await soaking({ passed: true });
    await cluster.setStatus(deployment(ns, 'a'), rolledOut(2, 0));
    await soaking(unwell);
    expect((await rollout('a')).health.message).toContain('0 of 1 pods are available');
    expect((await stemma.call('openWaveGate', { id, wave: 1 })).waves[1].started).toBe(false);

    const recovered = Date.now();
    await cluster.setStatus(deployment(ns, 'a'), rolledOut(2));
    await vi.waitUntil(async () => (await update()).waves[1].started, PATIENCE);
    expect(Date.now() - recovered).toBeGreaterThanOrEqual(1000);
  });

  it("passes a track's version once its stage is healthy, also where it needed no change", async () => {
    const settings = (level) => ({ ...configMap(ns, 'tracked'), data: { level } });
    const source = { repository: await stemma.repository(), package: 'dev' };
    const more = { Kptfile: kptfile('app') };
    await publish('dev', [settings('1'), deployment(ns, 'tracked')], { ...source, more });
    for (const name of ['staging', 'production'])
      await publish(name, name === 'staging' ? [settings('2'), deployment(ns, 'tracked')] : [], {
        more,
      });
    await until('staging', 'Succeeded');
    const stages = ['staging', 'production'].map((name) => {
      return { name, select: { names: [`${ns}/${name}`] }, gate: { healthyFor: '1s' } };
    });
    await stemma.call('saveTrack', { name: ns, source: `${source.repository}/dev`, stages });
    await publish('dev', [settings('2'), deployment(ns, 'tracked')], { ...source, more });
    await stemma.call('promoteStage', { name: ns, stage: 'staging' });
    const staging = (expected) =>
      vi.waitFor(async () => {
        expect((await stemma.call('getTrack', { name: ns })).stages[1]).toMatchObject(expected);
      }, PATIENCE);

    await staging({
      holds: 'v2',
      passed: null,
      waits: [expect.stringContaining('is not healthy')],
    });
    expect((await rollout('staging')).revision).toBe(`${ns}/staging@v1`);
    const recovered = Date.now();
    await cluster.setStatus(deployment(ns, 'tracked'), rolledOut(1));
    await staging({ passed: 'v2', waits: [] });
    expect(Date.now() - recovered).toBeGreaterThanOrEqual(1000);
  });

  describeWith('kustomize', 'with kustomize', () => {
    it("builds from the package's own files, and fetches nothing", async () => {
      const building = (text) => ({ more: { 'kustomization.yaml': text } });
      await publish(
        'built',
        [configMap(ns, 'a')],
        building('resources: [all.yaml]\nnamePrefix: built-\n'),
      );
      await publish(
        'remote',
        [],
        building(`resources: ["${/http:\S+/.exec(proxy.kubeconfig)}/base.yaml"]\n`),
      );
      await publish(
        'outside',
        [],
        building(`configMapGenerator: [{name: a, files: [${cluster.kubeconfigFile}]}]\n`),
      );
      await until('built', 'Succeeded');
      await until('remote', 'Failed', /only from the package's own files/);
      await until('outside', 'Failed', /is not in or below/);
      expect([Boolean(await live('built-a')), proxy.requests(/base.yaml/)]).toEqual([true, []]);
    });
  });
});
