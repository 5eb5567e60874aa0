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
    await admin.sees('55 copies, 55 behind, 49 unpublished');
    await admin.sees('52 more');
    const copies = admin.page.getByRole('list', { name: 'Copies of many/base@v1' });
    await admin.page.getByRole('button', { name: /^Show 17/ }).focus();
    await admin.page.keyboard.press('Enter');
    await copies.getByRole('link', { name: 'copy-29 many · unpublished Behind' }).waitFor();
    await admin.sees('35 more');
    await admin.page.setViewportSize({ width: 390, height: 844 });
    expect(
      await admin.page.locator('.lineage').evaluate((it) => it.scrollWidth - it.clientWidth),
    ).toBe(0);
    await admin.page.setViewportSize({ width: 1366, height: 850 });
    await admin.page.keyboard.press('Enter');
    await admin.sees('52 more');
    const rebase = admin.page.getByRole('link', { name: 'Rebase the copies' });
    expect(await rebase.getAttribute('href')).toBe('/updates/new?upstream=many%2Fbase');
    await admin.checkAccessibility();
    await admin.follow(/^List all/);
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

    for (let version = 1; version <= 7; version++) {
      const { id } = await publish('old', { files: packageFiles(`take-${version}`) });
      const clone = { upstream: id };
      await client.call('createRevision', { repository, package: `on-${version}`, clone });
    }
    await admin.open('/packages/many/old?tab=lineage');
    await admin.press('Show 2 older revisions');
    await admin.press('Copies of many/old@v1');
    await admin.page.getByRole('link', { name: 'on-1 many · unpublished Behind' }).waitFor();
    // No bulk update would find a published copy to rebase.
    expect(await rebase.count()).toBe(0);
  });
}
