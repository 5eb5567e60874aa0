import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { uniqueName, type TestCluster } from '../../support/cluster.js';
import { FaultProxy } from '../../support/fault-proxy.js';
import { receiver } from '../../support/receiver.js';
import { problem, type Stemma } from '../harness.js';
import { watchWarnings, workerMetrics } from '../product.js';
import {
  deployment,
  eventually,
  filesOf,
  install,
  object,
  refreshed,
  register,
  widgets,
} from './support.js';

const CHECK = 'cluster-dry-run';
const approval = { requiredChecks: [CHECK] };

export function checkTests(stemma: Stemma, cluster: TestCluster): void {
  describe(`the check ${CHECK}`, () => {
    let name: string;
    let repository: string;

    beforeAll(async () => {
      name = await register(stemma, cluster.kubeconfig);
      await refreshed(stemma, name);
      repository = await stemma.repository({ cluster: name, approval });
    });

    const draft = (objects: object[], more = {}) => {
      const files = filesOf(...objects);
      return stemma.call('createRevision', {
        repository,
        package: uniqueName('app'),
        files,
        ...more,
      });
    };
    async function approved(objects: object[], more = {}) {
      return stemma.publish(draft(objects, more));
    }
    const finished = ({ id }) =>
      eventually(async () => {
        const result = await stemma.call('getDryRunCheck', { id });
        expect(result.status).not.toBe('Pending');
        return { ...result, revision: await stemma.call('getRevision', { id }) };
      });

    /** A cluster behind a proxy. Its OpenAPI is kept back, which saves reading it. */
    async function proxied(repositories = [repository]) {
      const proxy = await FaultProxy.start(cluster);
      onTestFinished(() => proxy.close());
      proxy.inject(/openapi/, { status: 200, body: {} }, Infinity);
      const { name } = await refreshed(
        stemma,
        await register(stemma, proxy.kubeconfig, { repositories }),
      );
      return { proxy, name, labels: { 'stemma.dev/cluster': name } };
    }

    it('blocks a proposal, and lists an immutable field, an unknown field and a quota', async () => {
      const namespace = await cluster.namespace();
      await cluster.client.apply(deployment('web', namespace, 'old'));
      const hard = { configmaps: '0' };
      const quota = await cluster.put(
        object('ResourceQuota', 'none', namespace, { spec: { hard } }),
      );
      await cluster.setStatus(quota, { hard, used: hard });
      // Newer than the schemas that were read, so only the API server can know what it takes.
      const kind = widgets({ size: { type: 'integer' } });
      await install(cluster, kind);
      const extra = object('ConfigMap', 'extra', namespace);
      await eventually(() =>
        expect(cluster.client.apply(extra, { dryRun: true })).rejects.toThrow(),
      );

      const hook = await receiver();
      await stemma.call('createWebhook', {
        name: 'failures',
        url: hook.url,
        filter: { action: ['revision.dry-run-failed'] },
      });
      onTestFinished(async () => void (await stemma.call('deleteWebhook', { name: 'failures' })));
      const logged = watchWarnings(stemma, 'dry run failed');
      const proposal = await approved([
        deployment('web', namespace, 'new'),
        kind.widget('w', namespace, { sise: 1 }),
        extra,
      ]);
      const { results, revision } = await finished(proposal);
      const failures = [
        { resource: `ConfigMap/${namespace}/extra`, code: 'CLUSTER_FORBIDDEN' },
        { resource: `Deployment/${namespace}/web`, path: 'spec.selector' },
        { resource: `Widget/${namespace}/w`, path: 'spec.sise' },
      ];
      expect(results).toMatchObject(failures);
      expect(results.map(({ message }) => message).join()).toMatch(
        /exceeded quota.*immutable.*not declared/,
      );
      expect(revision).toMatchObject({
        lifecycle: 'Proposed',
        blockers: [{ code: 'CHECK_FAILED' }],
      });

      const forged = {
        id: revision.id,
        digest: revision.digest,
        name: CHECK,
        status: 'Passed',
      } as const;
      await expect(stemma.call('postCheck', forged)).rejects.toMatchObject(
        problem('APPROVAL_NOT_ALLOWED'),
      );

      await eventually(() => expect(hook.requests).toHaveLength(1));
      expect(hook.requests[0]!.body).toContain('spec.selector');
      await eventually(() => expect(logged()).toMatchObject(failures));
      expect(await workerMetrics(stemma)).toContain(
        'stemma_dry_run_failures_total{code="CLUSTER_INVALID"} 2',
      );
    });

    it('publishes one with a new CRD, a resource of it and a new Namespace, and creates none', async () => {
      const namespace = uniqueName('new');
      const kind = widgets({ size: { type: 'integer' } });
      const objects = [kind.definition, object('Namespace', namespace)];
      const inside = [
        kind.widget('w', namespace, { size: 1 }),
        deployment('web', namespace, 'web'),
      ];
      await stemma.call('updateCluster', { name, delivery: 'external' });
      const { summary, revision } = await finished(await approved([...objects, ...inside]));
      expect(summary).toBe(`${name}: 2 to create, 2 not checked by the server`);
      expect(revision.lifecycle).toBe('Published');
      for (const { apiVersion, kind, metadata } of objects) {
        expect(await cluster.client.get({ apiVersion, kind, ...metadata })).toBeUndefined();
      }

      const { id, reviewDigest: digest } = await stemma.call('proposeDeletion', {
        id: revision.id,
      });
      expect((await stemma.call('approveDeletion', { id, digest })).lifecycle).toBe('Deleted');
    });

    it('fails while its cluster refuses us, and runs again when the cluster is back', async () => {
      const { proxy, name, labels } = await proxied();
      proxy.inject(/\/api$/, { status: 401 });
      const proposal = await approved([object('ConfigMap', 'a', 'default')], { labels });
      expect(await finished(proposal)).toMatchObject({
        status: 'Failed',
        summary: expect.stringMatching(/credentials were refused/),
      });
      await stemma.call('refreshCluster', { name });
      await eventually(async () =>
        expect((await finished(proposal)).revision.lifecycle).toBe('Published'),
      );
    });

    it('is not held up by another cluster, and drops a result for content that has changed', async () => {
      const { proxy, labels } = await proxied();
      proxy.inject(/^PATCH/, 'hang');
      const stuck = await approved([object('ConfigMap', 'a', 'default')], { labels });
      await eventually(() => expect(proxy.requests(/^PATCH/)).toHaveLength(1));
      expect((await finished(await approved([object('ConfigMap', 'b', 'default')]))).status).toBe(
        'Passed',
      );

      const { id, version } = await stemma.call('withdrawRevision', { id: stuck.id });
      const files = filesOf(object('ConfigMap', 'a', 'no-such-namespace'));
      await stemma.publish(stemma.call('replaceFiles', { id, version, files }));
      proxy.cut();
      expect(await finished(stuck)).toMatchObject({
        status: 'Failed',
        revision: { lifecycle: 'Proposed' },
      });
    });

    it('uses no cluster that the repository was not given', async () => {
      const { proxy, name, labels } = await proxied([]);
      const objects = [object('ConfigMap', 'a', 'default')];
      const proposal = await approved(objects, { labels });
      const notGiven = problem('NOT_FOUND', /is given to the repository/);
      expect(await finished(proposal)).toMatchObject({
        status: 'Failed',
        summary: notGiven.message,
      });
      for (const call of [
        () => stemma.call('rerunDryRunCheck', { id: proposal.id }),
        () => stemma.call('dryRunRevision', { id: proposal.id }),
        () => stemma.call('dryRunFiles', { repository, cluster: name, files: filesOf(...objects) }),
      ]) {
        await expect(call()).rejects.toMatchObject(notGiven);
      }
      expect(proxy.requests(/configmaps/)).toEqual([]);

      await stemma.call('updateCluster', { name, repositories: [repository] });
      expect((await finished(proposal)).revision.lifecycle).toBe('Published');
    });

    it('leaves the name to an outside system, until the repository is given a cluster', async () => {
      const own = await stemma.repository({ approval });
      const post = ({ id, reviewDigest: digest }) =>
        stemma.call('postCheck', { id, digest, name: CHECK, status: 'Passed' });
      const namespace = uniqueName('late');
      const objects = [object('ConfigMap', 'a', namespace)];
      const first = await stemma.publish(post(await draft(objects, { repository: own })));
      expect(first.lifecycle).toBe('Published');

      const made = await draft(objects, {
        repository: own,
        labels: { 'stemma.dev/cluster': name },
      });
      await post(await stemma.call('proposeRevision', { id: made.id }));
      await stemma.call('updateCluster', { name, repositories: [repository, own] });
      expect((await stemma.call('approveRevision', { id: made.id })).lifecycle).toBe('Proposed');
      expect(await finished(made)).toMatchObject({ cluster: name, status: 'Failed' });
      await expect(post(made)).rejects.toMatchObject(problem('APPROVAL_NOT_ALLOWED'));
      await cluster.put(object('Namespace', namespace));
      await stemma.call('rerunDryRunCheck', { id: made.id });
      expect((await finished(made)).revision.lifecycle).toBe('Published');

      await stemma.call('proposeDeletion', { id: first.id });
      const deletion = await stemma.call('approveDeletion', { id: first.id });
      expect(deletion.blockers).toMatchObject([{ name: CHECK }]);
      expect((await post(deletion)).lifecycle).toBe('Deleted');
    });

    it("doesn't let one cluster's pass stand for another", async () => {
      const own = await stemma.repository({ cluster: name, approval });
      const made = await draft([object('ConfigMap', 'a', 'default')], { repository: own });
      expect((await finished(await stemma.call('proposeRevision', { id: made.id }))).status).toBe(
        'Passed',
      );
      const other = await proxied([own]);
      other.proxy.inject(/^PATCH/, { status: 403 });
      await stemma.call('updateRepository', { name: own, cluster: other.name });
      await stemma.call('approveRevision', { id: made.id });
      expect(await finished(made)).toMatchObject({
        cluster: other.name,
        status: 'Failed',
        revision: { lifecycle: 'Proposed' },
      });
    });

    it('tries a draft that does not render, and files that are not stored', async () => {
      const objects = [object('ConfigMap', 'a', 'default', { dta: {} })];
      const { id, render } = await draft(objects);
      expect(render.status).toBe('Failed');
      const refused = { status: 'Failed', results: [{ path: 'dta', code: 'CLUSTER_INVALID' }] };
      expect(await stemma.call('dryRunRevision', { id })).toMatchObject(refused);
      const files = filesOf(...objects).slice(1);
      expect(await stemma.call('dryRunFiles', { repository, files })).toMatchObject(refused);
    });
  });
}
