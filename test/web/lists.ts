import { expect, it } from 'vitest';
import { packageFiles } from '../../bench/support/seed.js';
import type { Web } from './world.js';

const COPIES = 55;

export function lists({ server, visit }: Web): void {
  it('fetches one page of a list at a time, and folds a fan-out', async () => {
    const { client } = server;
    const repository = 'many';
    await client.call('createRepository', { name: repository });
    const publish = async (name: string, source: object) => {
      const { id } = await client.call('createRevision', { repository, package: name, ...source });
      await client.call('proposeRevision', { id });
      return client.call('approveRevision', { id });
    };
    const { id: upstream } = await publish('base', { files: packageFiles('one') });
    await Promise.all(
      Array.from({ length: COPIES }, (_, n) => {
        const [name, clone] = [`copy-${10 + n}`, { upstream }];
        return n < 6
          ? publish(name, { clone })
          : client.call('createRevision', { repository, package: name, clone });
      }),
    );
    await publish('base', { files: packageFiles('two') });

    const admin = await visit({ colorScheme: 'dark' });
    const rows = admin.page.locator('tbody tr');
    await admin.signIn(server.token, '/packages/many/base?tab=lineage');
    await admin.sees('6 behind');
    await admin.sees('2 more');
    await admin.sees('6 copies are behind');
    const rebase = admin.page.getByRole('link', { name: 'Rebase the copies' });
    expect(await rebase.getAttribute('href')).toBe('/updates/new?upstream=many%2Fbase');
    await admin.checkAccessibility();
    await admin.follow('2 more');
    await admin.sees('many/copy-59');
    expect(await rows.count()).toBe(50);
    // Before the page is turned, which would excuse having fetched it early.
    expect(admin.greedyCalls).toEqual([]);

    await admin.press('Next');
    await admin.sees('many/copy-64');
    expect(await rows.count()).toBe(COPIES - 50);
    await admin.page.keyboard.press('/');
    await admin.page.keyboard.type('COPY-33');
    await admin.sees('many/copy-33');
    expect(await rows.count()).toBe(1);
  });
}
