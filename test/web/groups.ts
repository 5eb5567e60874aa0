import { expect, it } from 'vitest';
import { packageFiles } from '../../bench/support/seed.js';
import { mixedSite, seedOwnSites } from '../support/own-sites.js';
import { eventually } from '../support/receiver.js';
import { publisher, type Web } from './world.js';

const LIMIT = 'spec.containers[name=app].resources.limits.memory';

function limited(memory: string) {
  const content = `apiVersion: v1
kind: Pod
metadata:
  name: app
spec:
  containers:
    - name: app
      image: app:1
      resources:
        limits:
          memory: ${memory}
`;
  return [packageFiles('')[0]!, { path: 'pod.yaml', content }];
}

export function groups({ server, visit }: Web): void {
  const publish = publisher(server);

  it("shows each difference and conflict once, and keeps each site's own in one step", async () => {
    const { client } = server;
    await client.call('createRepository', { name: 'own' });
    await seedOwnSites(client.call.bind(client), 'own', [0, 4, 1, 3].map(mixedSite));
    const { id, workspace } = await client.call('startBulkUpdate', {
      select: { upstream: 'own/shop' },
      operation: { rebase: {} },
      until: 'Proposed',
    });
    const user = await visit();
    await user.signIn(server.token, `/updates/${id}`);
    await user.sees('What changes in 4 packages');
    await user.sees('3 distinct changes');
    await user.sees('example.com/shop=mirror-1.example.com/shop');
    const replicas = user.page.getByRole('region', { name: 'Conflict at spec.replicas' });
    await replicas.getByRole('button', { name: "Keep each site's own" }).click();
    await user.checkAccessibility();
    await user.press('Resolve for 2');
    await user.press('Resolve');
    await user.sees('2 resolved');
    await replicas.waitFor({ state: 'detached' });
    await user.page
      .getByRole('button', { name: /spec.replicas settled: local.*each site's own.*2 packages/ })
      .waitFor();
    const { files } = await client.call('getFiles', { id: `own/site-3@${workspace}` });
    expect(files.find(({ path }) => path === 'web.yaml')?.content).toContain('replicas: 13');

    await user.follow(/^1 package Conflicted/);
    await user.sees('How it departs from the largest group');
    await user.press(/^All of its \d+ edits/);
    await user.sees('The whole resource');
  });

  it('tells why a resolution is refused, and counts what is not published', async () => {
    const { client } = server;
    await client.call('createRepository', { name: 'mixed' });
    const { id: upstream } = await publish('mixed/base', { files: limited('128Mi') });
    await Promise.all(
      ['a', 'b', 'c'].map(async (name) => {
        const draft = { repository: 'mixed', package: name, clone: { upstream } };
        const { id, version } = await client.call('createRevision', draft);
        await client.call('patchFiles', { id, version, files: limited('512Mi').slice(1) });
        await client.call('proposeRevision', { id });
        await client.call('approveRevision', { id });
      }),
    );
    await publish('mixed/base', { files: limited('256Mi') });
    const { id, workspace } = await client.call('startBulkUpdate', {
      select: { upstream: 'mixed/base' },
      operation: { rebase: {} },
      until: 'Proposed',
      waves: [{ name: 'canary', count: 1 }],
    });
    const user = await visit();
    await user.signIn(server.token, `/updates/${id}`);
    await user.sees('Has conflicts');
    await user.press('Use another value');
    await user.fill('Value', '900 MB');
    await user.press('Use this value');
    await user.press('Resolve for 3');
    await user.press('Resolve');
    const dialog = user.page.getByRole('dialog');
    await dialog.getByText(/^Not resolved in mixed\/a\. .*memory.*quantity/).waitFor();
    await dialog.getByRole('button', { name: 'Cancel' }).click();
    await user.sees('mixed/a could not be resolved');
    await user.fill('Value', '900Mi');
    await user.press('Use this value');
    await user.press('Resolve for 3');
    await user.press('Resolve');
    await user.sees('3 resolved');
    await user.sees('In review');

    const of = (name: string) => ({ id: `mixed/${name}@${workspace}` });
    await client.call('rejectRevision', { ...of('a'), comment: 'It crashed' });
    await client.call('approveRevision', of('b'));
    await client.call('withdrawRevision', of('c'));
    await client.call('discardRevision', of('c'));
    await user.sees('Its revisions: 1 published, 1 rejected, 1 discarded.');
    await user.sees('Has rejections');
    const waves = user.page.getByRole('list', { name: 'Waves' });
    await waves.getByRole('listitem').first().getByText('1 rejected').waitFor();
    expect(await waves.getByRole('img', { name: 'Published' }).count()).toBe(0);
    await user.follow(/^3 packages Draft 1 published, 1 in draft, 1 discarded/);

    await client.call('proposeRevision', of('a'));
    await client.call('approveRevision', of('a'));
    await user.follow(/^3 packages Partly published 2 published, 1 discarded/);
    expect(await waves.getByRole('img', { name: 'Published' }).count()).toBe(1);
    expect(await user.page.getByText('Done', { exact: true }).count()).toBe(0);

    // Undo keeps a draft that was edited, and names the sides of its conflict for what they are.
    const raise = await client.call('startBulkUpdate', {
      select: { repository: 'mixed', names: ['a', 'b'] },
      operation: { set: { select: { kind: 'Pod' }, path: LIMIT, value: '1Gi' } },
      until: 'Draft',
      workspace: 'raise',
    });
    const { version } = await eventually(() => client.call('getRevision', { id: 'mixed/a@raise' }));
    await client.call('patchFiles', {
      id: 'mixed/a@raise',
      version,
      files: limited('3Gi').slice(1),
    });
    await client.call('proposeRevision', { id: 'mixed/b@raise' });
    await client.call('approveRevision', { id: 'mixed/b@raise' });
    await publish('mixed/b', { files: limited('2Gi') });
    await user.open(`/updates/${raise.id}`);
    await user.press('Undo');
    await dialog.getByRole('button', { name: 'Undo' }).click();
    await user.sees('1 edited by hand, and kept in draft.');
    expect((await client.call('getRevision', { id: 'mixed/a@raise' })).lifecycle).toBe('Draft');
    const sides = user.page.locator('.conflict .side');
    await sides.filter({ hasText: /Before the update.*900Mi/ }).waitFor();
    await sides.filter({ hasText: /Published now.*2Gi/ }).waitFor();

    await publish('mixed/a', { files: limited('4Gi') });
    const { id: stale } = await client.call('refreshRevision', { id: 'mixed/a@raise' });
    await user.open(`/revisions/${stale}/merge`);
    await sides.filter({ hasText: /Published since.*4Gi/ }).waitFor();
    await sides.filter({ hasText: /This draft.*3Gi/ }).waitFor();
  });
}
