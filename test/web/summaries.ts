import { expect, it } from 'vitest';
import { stepsOn } from '../support/secrets.js';
import { publishUpgrade } from '../support/upgrade.js';
import type { Web } from './world.js';

export function summaries({ server, visit }: Web): void {
  const { call, draft } = stepsOn(server);

  it('shows what to decide on the first screen of a long review, and leads to the rest', async () => {
    await call('createRepository', { name: 'long' });
    await publishUpgrade(server, 'long');
    const { id } = await draft('long/site', { rebase: {} });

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
}
