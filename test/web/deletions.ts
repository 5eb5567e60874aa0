import { expect, it, onTestFinished, vi } from 'vitest';
import { refOf } from '#core/cluster/manifests.js';
import { revisionAddress } from '#contract/web.js';
import { runCli } from '../../bench/support/processes.js';
import { filesOf } from '../service/clusters/support.js';
import type { TestCluster } from '../support/cluster.js';
import { FaultProxy } from '../support/fault-proxy.js';
import { configMap, volumeClaim } from '../support/rollouts.js';
import { publisher, type Web } from './world.js';

export function deletions({ server, visit }: Web, cluster: TestCluster): void {
  it('lists in the review what a revision prunes, and takes the yes there', async () => {
    const [name, proxy] = [await cluster.namespace(), await FaultProxy.start(cluster)];
    onTestFinished(() => proxy.close());
    proxy.inject(/^GET \/openapi/, { status: 404 }, Infinity);
    const { client } = server;
    await client.call('createCluster', { name, kubeconfig: proxy.kubeconfig });
    await client.call('createRepository', { name, cluster: name });
    const publish = (...objects) => publisher(server)(`${name}/db`, { files: filesOf(...objects) });
    const rolledOut = (number) =>
      vi.waitFor(async () => {
        const { revision, state } = await client.call('getRollout', { id: `${name}/db` });
        expect([revision, state]).toEqual([`${name}/db@v${number}`, 'Succeeded']);
      }, 60_000);
    const claim = volumeClaim(name, 'data');
    await publish(configMap(name, 'stays'), configMap(name, 'old'), claim);
    await rolledOut(1);
    const { id, ref } = await publish(configMap(name, 'stays'));

    const user = await visit();
    await user.signIn(server.token, revisionAddress(id));
    await user.sees(`It deletes 2 objects in ${name}`);
    await user.sees(`ConfigMap/${name}/old`);
    const environment = { STEMMA_URL: server.url, STEMMA_TOKEN: server.token };
    expect((await runCli(['diff', ref], environment)).stdout).toMatch(
      /pruned +PersistentVolumeClaim\S+data: it holds data.*revision confirm-deletions/s,
    );
    // The yes of the change's own author counts only where the rule allows that.
    await client.call('updateRepository', { name, approval: { allowSelf: false } });
    await user.page
      .getByRole('button', { name: 'Confirm deletions' })
      .waitFor({ state: 'detached' });
    await client.call('updateRepository', { name, approval: { allowSelf: true } });
    await user.press('Confirm deletions');
    await user.sees(`Delete 1 object in ${name}?`);
    await user.checkAccessibility();
    await user.press('Confirm deletion');
    await rolledOut(2);
    expect((await cluster.client.get(refOf(claim)))?.metadata.deletionTimestamp).toBeDefined();
  });
}
