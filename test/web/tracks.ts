import { expect, it } from 'vitest';
import { packageFiles } from '../../bench/support/seed.js';
import { publisher, type Web } from './world.js';

export function tracks({ server, visit }: Web): void {
  const publish = publisher(server);

  it('makes a track, promotes through a gate, and offers to carry a hotfix back', async () => {
    await server.client.call('createRepository', { name: 'line' });
    for (const name of ['dev', 'staging', 'production'])
      await publish(`line/${name}`, { files: packageFiles('one') });
    const user = await visit({ viewport: { width: 390, height: 800 } });
    await user.signIn(server.token, '/tracks/new');
    await user.fill('Track name', 'new');
    await user.fill('Source package', 'line/dev');
    for (const [index, name] of ['staging', 'production'].entries()) {
      const stage = user.page.getByRole('group', { name: `Stage ${index + 1}` });
      await stage.getByLabel('Packages').fill(`line/${name}`);
      await stage.getByLabel('How far to go').selectOption('Published');
      await stage.getByLabel('Someone must open its gate').check();
    }
    await user.checkAccessibility();
    await user.press('Save');
    await user.sees('No hotfixes');

    await publish('line/dev', { files: packageFiles('two') });
    const hotfix = await publish('line/production', { files: packageFiles('<b>fixed</b>') });
    await user.press('Promote v2');
    await user.press('Promote');
    await user.page.waitForURL(/\/updates\//);
    await user.page.goBack();
    await user.sees('v2 needs its gate opened by hand.');
    await user.press('Open the gate');
    await user.press('Open');
    await user.sees('v2 has passed staging, and waits to be promoted.');
    await user.sees('Conflicts with the source');
    await user.checkAccessibility();
    const link = await user.page.getByRole('link', { name: 'Carry back' }).getAttribute('href');
    expect(link).toBe(`/carry?from=${hotfix.parent!.id}&to=${hotfix.id}&into=line%2Fdev`);
    const shown = await server.cli(['track', 'get', 'new']);
    expect(shown.stdout).toContain('stemma carry line/production@v2 line/dev');
    expect((await server.cli(['track', 'promote', 'new', 'production'])).stdout).toContain(
      '1 conflicted',
    );
  });
}
