import { expect, it } from 'vitest';
import { kptfile, stepsOn } from '../support/secrets.js';
import { publishUpgrade } from '../support/upgrade.js';
import { submit, type Web } from './world.js';

export function summaries({ server, visit }: Web): void {
  const { call, draft } = stepsOn(server);

  it('shows what to decide on the first screen of a long review, and leads to the rest', async () => {
    await call('createRepository', { name: 'long' });
    await publishUpgrade(server, 'long');
    const { id } = await draft('long/site', { rebase: {} });
    const range = { id, firstFile: 'role-shop.yaml', lastFile: 'service-shop.yaml' };
    const filesOf = (items: { file: string }[]) => [...new Set(items.map(({ file }) => file))];
    const { fromUpstream, conflicts } = await call('getMergeReport', range);
    expect(filesOf([...fromUpstream, ...conflicts]).sort()).toEqual([
      'role-shop.yaml',
      'secret-old.yaml',
      'service-shop.yaml',
    ]);
    expect(filesOf((await call('getBlame', range)).items)).toEqual([
      'role-shop.yaml',
      'service-shop.yaml',
    ]);

    const admin = await visit();
    const { page } = admin;
    await admin.signIn(server.token, `/revisions/${id}`);
    const line = (name: RegExp) => page.locator('.summary-topic').getByRole('button', { name });
    for (const decision of [
      /^Pod\/ ?shop .*upstream .*shop:2 local .*shop:1-patched/,
      /^Secret\/ ?old removed/,
      /^Pod\/ ?agent .*"privileged":true/,
      /^Role\/ ?shop .*\+\sdelete/,
      /^Service\/ ?shop spec. ?type ClusterIP → LoadBalancer/,
    ]) {
      const { y, height } = (await line(decision).boundingBox())!;
      expect(y + height, String(decision)).toBeLessThan(page.viewportSize()!.height);
    }
    await page.setViewportSize({ width: 390, height: 850 });
    const heading = page.getByRole('heading', { name: 'Summary' });
    expect((await heading.boundingBox())!.height).toBeLessThan(30);
    await page.setViewportSize({ width: 1366, height: 850 });
    await line(/^16 resources .*version v1 → v2/).click();
    await page.getByRole('link', { name: 'ConfigMap/page-11' }).waitFor();
    await admin.checkAccessibility();
    expect(await page.content()).not.toContain('field79');

    await line(/80 changes/).click();
    await admin.follow('CustomResourceDefinition/carts.example.com');
    await admin.sees('field79');
    await admin.press('Show all changes');
    await line(/^Secret\/ ?old removed/).waitFor();

    await admin.follow(/^Conflicts/);
    await admin.sees('Taken from upstream');
    await line(/^Pod\/ ?agent .*"privileged":true/).waitFor();
  });

  it('reads a long diff a page at a time, and approves only the content that was shown', async () => {
    await call('createRepository', { name: 'paged' });
    const files = [
      kptfile(),
      { path: 'a.txt', content: 'short\n' },
      { path: 'b.txt', content: `${'long '.repeat(200)}\n`.repeat(1100) },
      { path: 'c.txt', content: 'seen\n' },
    ];
    const { id } = await draft('paged/texts', { files });
    await call('proposeRevision', { id });
    const { files: whole, reviewDigest } = await call('diffRevision', { id });
    const pages = [];
    for await (const page of server.client.pages('listFileDiffs', { id })) pages.push(page);
    expect(pages.map(({ items }) => items.length)).toEqual([2, 1, 1]);
    expect(pages.flatMap(({ items }) => items)).toEqual(whole);
    expect(pages[2]).toMatchObject({ reviewDigest, total: 4 });

    const admin = await visit();
    let received = 0;
    admin.page.on('response', (it) => {
      if (it.url().includes('/diff')) received += Number(it.headers()['content-length']);
    });
    await admin.signIn(server.token, `/revisions/${id}`);
    await admin.sees('4 files differ, and this page has 2.');
    expect(received).toBeLessThan(10_000);

    const { version } = await call('withdrawRevision', { id });
    await call('patchFiles', { id, version, files: [{ path: 'c.txt', content: 'unseen\n' }] });
    await call('proposeRevision', { id });
    // A page that failed is asked for again at each event.
    for (let call = 0; call < 8; call++) admin.expectRefusal(409);
    await admin.press('Next');
    await admin.sees('has changed since the first page');
    await admin.press('Approve');
    await submit(admin, 'Approve');
    await admin.page.getByRole('dialog').getByRole('alert').waitFor();
    expect((await call('getRevision', { id })).lifecycle).toBe('Proposed');
  });
}
