import { expect, it } from 'vitest';
import { packageFiles } from '../../bench/support/seed.js';
import { publisher, type Web } from './world.js';

export function deleting({ server, visit }: Web): void {
  it('shows that deleting the latest revision is a rollback, and what it brings back', async () => {
    await server.client.call('createRepository', { name: 'deleting' });
    await publisher(server)('deleting/app', { files: packageFiles('older') });
    const { id } = await publisher(server)('deleting/app', { files: packageFiles('newer') });
    await server.client.call('proposeDeletion', { id });
    for (const name of 'abcdef') {
      const newer = { repository: 'deleting', package: name, files: packageFiles(name) };
      const { id } = await server.client.call('createRevision', newer);
      await server.client.call('proposeRevision', { id });
    }
    const admin = await visit();
    // The deletion's event may outrun its answer, and have the page read what is gone.
    await admin.holdBack(/\/api\/v1\/watch/);
    await admin.signIn(server.token);
    const waiting = admin.page
      .locator('.card', { hasText: 'Waiting for you' })
      .getByRole('listitem');
    await waiting.filter({ hasText: /deleting\/app.*Deletion proposed/ }).waitFor();
    await admin.open(`/revisions/${id}?view=text`);
    await admin.sees('deleting/app@v1 becomes the latest');
    await admin.page.locator('[data-kind=added]', { hasText: 'older' }).first().waitFor();
    await admin.press('Approve deletion');
    const dialog = admin.page.getByRole('dialog');
    await dialog.getByText('Deleting it is a rollback').waitFor();
    await dialog.getByRole('button', { name: 'Approve deletion' }).click();
    await admin.page.waitForURL(/\/packages/);
    expect((await server.client.call('getRevision', { id: 'deleting/app' })).number).toBe(1);
  });
}
