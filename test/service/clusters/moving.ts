import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { refOf } from '#core/cluster/manifests.js';
import type { TestCluster } from '../../support/cluster.js';
import { FaultProxy } from '../../support/fault-proxy.js';
import {
  configMap,
  convergence,
  kptfile,
  leftByRelease,
  needing,
  outcomes,
  volumeClaim,
  yamlOf,
} from '../../support/rollouts.js';
import { problem, type Stemma } from '../harness.js';

const PATIENCE = { timeout: 60_000, interval: 50 };

export function movingTests(stemma: Stemma, cluster: TestCluster): void {
  describe('moves and retirements', () => {
    /** The name of a Namespace, and of a cluster and a repository that go with it. */
    let ns = '';
    let proxy: FaultProxy;

    beforeEach(async () => {
      [ns, proxy] = [await cluster.namespace(), await FaultProxy.start(cluster)];
      proxy.inject(/^GET \/openapi/, { status: 404 }, Infinity);
      onTestFinished(() => proxy.close());
      await stemma.call('createCluster', { name: ns, kubeconfig: proxy.kubeconfig });
      await stemma.call('createRepository', { name: ns, cluster: ns });
    });

    const map = (name, data = {}) => configMap(ns, name, data);
    const live = (object) => cluster.client.get(refOf(object));
    const until = (id, state) =>
      vi.waitFor(async () => {
        const found = await stemma.call('getRollout', { id });
        expect(found).toMatchObject({ state });
        return found;
      }, PATIENCE);
    const gone = (ref) =>
      vi.waitFor(
        () =>
          expect(stemma.call('getPackage', { ref })).rejects.toMatchObject(problem('NOT_FOUND')),
        PATIENCE,
      );
    const approve = ({ id, reviewDigest: digest }) =>
      stemma.call('approveDeletion', { id, digest });

    async function rollOut(ref, objects, state = 'Succeeded', more = {}) {
      const [repository, name] = ref.split('/');
      const texts = { Kptfile: kptfile('app'), 'all.yaml': yamlOf(...objects) };
      const files = Object.entries(texts).map(([path, content]) => ({ path, content }));
      await stemma.publish(
        stemma.call('createRevision', { repository, package: name, files, ...more }),
      );
      return until(ref, state);
    }

    it("keeps a moved package's objects its own, and its dependencies met", async () => {
      const [old, moved] = [`${ns}/web`, `${ns}-b/shop`];
      const needs = (name) => convergence({ dependsOn: needing(name) });
      await stemma.call('createRepository', { name: `${ns}-b`, cluster: ns });
      await rollOut(`${ns}/db`, [map('db')]);
      const objects = [map('shared', { a: 'one' }), map('dropped'), needs('../db')];
      await rollOut(old, objects);
      const before = await live(map('shared'));

      await stemma.call('movePackage', { ref: old, to: moved });
      await rollOut(`${ns}/user`, [map('user'), needs('../web')]);
      const rival = await rollOut(`${ns}/rival`, [map('shared', { a: 'two' })], 'Failed');
      expect(rival.message).toContain(old);
      // The namesake holds one of the same objects, which would otherwise win it the inventory.
      const namesake = await rollOut(old, [map('shared', { a: 'one' }), map('new')], 'Succeeded', {
        onlyIfNew: true,
      });
      expect(Object.keys(outcomes(namesake))).toEqual(['shared', 'new']);
      expect(outcomes(await rollOut(old, [map('new')]))).toEqual({
        new: 'unchanged',
        shared: 'kept',
      });

      await stemma.call('startRollout', { ref: moved });
      const again = await until(moved, 'Succeeded');
      expect(outcomes(again)).toEqual({ shared: 'unchanged', dropped: 'unchanged' });
      expect(again.dependsOn).toEqual([`${ns}/db`]);
      expect((await live(map('shared')))?.metadata.uid).toBe(before?.metadata.uid);
      expect(outcomes(await rollOut(moved, [map('shared', { a: 'three' })]))).toEqual({
        shared: 'changed',
        dropped: 'pruned',
      });
      expect(await live(map('new'))).toBeDefined();
    });

    it('takes along an inventory that records no source', async () => {
      const [old, moved] = [`${ns}/web`, `${ns}/shop`];
      const objects = [map('shared'), map('dropped')];
      await stemma.call('updateRepository', { name: ns, cluster: '' });
      await stemma.publish(stemma.draft(ns, 'web'));
      await leftByRelease(cluster, old, objects);
      await stemma.call('updateRepository', { name: ns, cluster: ns });
      await stemma.call('movePackage', { ref: old, to: moved });
      await rollOut(old, [map('shared')], 'Succeeded', { onlyIfNew: true });
      expect(await live(map('dropped'))).toBeDefined();
      expect(outcomes(await rollOut(moved, [map('shared')])).dropped).toBe('pruned');
    });

    it('refuses a move that would leave objects behind, or that another tool would follow', async () => {
      const ref = `${ns}/web`;
      await rollOut(ref, [map('web')]);
      await rollOut(
        `${ns}/late`,
        [map('late'), convergence({ dependsOn: needing('../none') })],
        'Waiting',
      );
      const kinds = async (from, to) =>
        (await stemma.call('previewMove', { ref: from, to })).obstacles.map(({ kind }) => kind);
      expect(await kinds(ref, `${await stemma.repository()}/web`)).toEqual(['cluster']);
      expect(await kinds(`${ns}/late`, `${ns}/later`)).toEqual(['rollout']);
      await stemma.call('updateCluster', { name: ns, delivery: 'external' });
      expect(await kinds(ref, `${ns}/shop`)).toEqual(['delivery']);
      await expect(stemma.call('retirePackage', { ref })).rejects.toMatchObject(
        problem('NOT_RETIRABLE', /may prune what leaves git/),
      );
    });

    it('leaves the objects running, unless the review chose otherwise', async () => {
      const ref = `${ns}/web`;
      await rollOut(ref, [map('web')]);
      const leaving = await stemma.call('retirePackage', { ref });
      expect(leaving.deletion?.retirement).toMatchObject({
        removesObjects: false,
        running: [{ resource: `ConfigMap/${ns}/web` }],
      });
      await stemma.call('withdrawRevision', { id: ref });
      await stemma.call('retirePackage', { ref, removeObjects: true });
      await expect(approve(leaving)).rejects.toMatchObject(problem('STALE_DIGEST'));
      await stemma.call('withdrawRevision', { id: ref });
      expect(await approve(await stemma.call('retirePackage', { ref }))).toMatchObject({
        lifecycle: 'Deleted',
      });
      expect(await live(map('web'))).toBeDefined();
    });

    it('takes the objects out once data has its yes and the freeze has ended', async () => {
      const [ref, claim] = [`${ns}/web`, volumeClaim(ns, 'data')];
      await rollOut(ref, [map('web'), map('shared'), claim]);
      await rollOut(`${ns}/other`, [map('shared'), convergence({ dependsOn: needing('../web') })]);
      const proposed = await stemma.call('retirePackage', { ref, removeObjects: true });
      expect(proposed.deletion?.retirement).toMatchObject({
        neededBy: { count: 1, revisions: [{ ref: `${ns}/other@v1` }] },
        running: [
          { uid: null, stays: `${ns}/other holds it` },
          { holdsData: false, stays: null },
          { resource: `PersistentVolumeClaim/${ns}/data`, holdsData: true, confirmed: false },
        ],
      });
      expect((await approve(proposed)).blockers).toMatchObject([
        { code: 'DELETION_NOT_CONFIRMED' },
      ]);
      await stemma.call('freezeRepository', { name: ns, reason: 'A sale' });
      const confirmed = await stemma.call('confirmDeletions', { id: proposed.id });
      expect(confirmed.blockers).toMatchObject([{ code: 'FROZEN' }]);
      expect(await stemma.call('getRollout', { id: ref })).toMatchObject({ removal: false });

      await stemma.call('liftFreeze', { name: ns });
      await gone(ref);
      expect(await live(map('web'))).toBeUndefined();
      expect((await live(claim))?.metadata.deletionTimestamp).toBeDefined();
      expect(await live(map('shared'))).toBeDefined();
      const query = { apiVersion: 'v1', kind: 'ConfigMap', labelSelector: 'stemma.dev/inventory' };
      expect(
        (await cluster.client.list(query)).items.map(({ data }) => data.package),
      ).not.toContain(ref);
    });

    it("says what it can't see, and deletes nothing unseen without a yes", async () => {
      const ref = `${ns}/web`;
      await rollOut(ref, [map('web')]);
      proxy.inject(/^GET .*\/configmaps\/stemma-/, { status: 401 }, 1);
      const proposed = await stemma.call('retirePackage', { ref, removeObjects: true });
      expect(proposed.deletion?.retirement).toMatchObject({
        unknown: expect.stringContaining(ns),
        running: [],
      });
      expect((await approve(proposed)).blockers).toMatchObject([{ code: 'OBJECTS_REMAIN' }]);
      expect(await until(ref, 'Failed')).toMatchObject({
        removal: true,
        results: [{ code: 'DELETION_NOT_CONFIRMED' }],
      });
      expect(await live(map('web'))).toBeDefined();
      await stemma.call('confirmDeletions', { id: proposed.id });
      await gone(ref);
      expect(await live(map('web'))).toBeUndefined();
    });
  });
}
