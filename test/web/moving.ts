import { expect, it, onTestFinished, vi } from 'vitest';
import { packageAddress } from '#contract/web.js';
import { refOf } from '#core/cluster/manifests.js';
import { runCli } from '../../bench/support/processes.js';
import { filesOf } from '../service/clusters/support.js';
import type { TestCluster } from '../support/cluster.js';
import { FaultProxy } from '../support/fault-proxy.js';
import { configMap, volumeClaim } from '../support/rollouts.js';
import { scratchFolder } from '../support/scratch.js';
import { publisher, submit, type Web } from './world.js';

export function moving({ server, visit }: Web, cluster: TestCluster): void {
  it('renames a package, leads there from the old name, and retires it', async () => {
    const [name, proxy] = [await cluster.namespace(), await FaultProxy.start(cluster)];
    onTestFinished(() => proxy.close());
    proxy.inject(/^GET \/openapi/, { status: 404 }, Infinity);
    const { client } = server;
    const [old, ref, folder] = [`${name}/db`, `${name}/eu/sql`, scratchFolder()];
    const environment = {
      STEMMA_URL: server.url,
      STEMMA_TOKEN: server.token,
      XDG_STATE_HOME: scratchFolder(),
    };
    const stemma = async (...args: string[]) => (await runCli(args, environment)).stdout;
    await client.call('createCluster', { name, kubeconfig: proxy.kubeconfig });
    await client.call('createRepository', { name, cluster: name });
    const settings = configMap(name, 'settings');
    await publisher(server)(old, { files: filesOf(settings, volumeClaim(name, 'data')) });
    await stemma('pull', old, folder);
    await vi.waitUntil(
      async () => (await client.call('getRollout', { id: old })).state === 'Succeeded',
      60_000,
    );

    const user = await visit();
    // The move's event may outrun its answer, and have the page read the old name.
    await user.holdBack(/\/api\/v1\/watch/);
    await user.signIn(server.token, packageAddress(old));
    await user.press('More actions');
    await user.page.getByRole('menuitem', { name: 'Move or rename' }).click();
    await user.fill('Name', 'eu/sql');
    await submit(user, 'Check');
    await user.sees('No file changes');
    await user.checkAccessibility();
    await submit(user, 'Move');
    await user.sees(`Moved to ${ref}`);
    user.expectRefusal(404);
    await user.open(packageAddress(old));
    await user.sees(`${old} has moved here`);
    expect(await stemma('pull', folder)).toContain(`Pulled ${ref}@v1`);

    await user.press('More actions');
    await user.page.getByRole('menuitem', { name: 'Retire' }).click();
    await user.sees(`Its objects stay in ${name}`);
    await user.page.getByLabel('Take its objects out').check();
    await user.sees('Its objects are first taken out');
    await submit(user, 'Propose retirement');
    await user.sees('proposes to retire the whole package');
    await user.checkAccessibility();
    expect(await stemma('diff', ref)).toMatch(
      /goes +PersistentVolumeClaim\S+ +it holds data.*confirm-deletions/s,
    );
    await user.press('Confirm deletions');
    await user.press('Confirm deletion');
    await user.sees('It holds data, and has its yes');
    await user.page.close();
    expect(await stemma('approve', ref)).toContain('take the objects out');
    await vi.waitUntil(async () => !(await cluster.client.get(refOf(settings))), 60_000);
  });
}
