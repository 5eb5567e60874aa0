import { expect, it } from 'vitest';
import { packageFiles } from '../../bench/support/seed.js';
import { binding, portSpec, service } from '../support/bindings.js';
import { eventually } from '../support/receiver.js';
import { publisher, type Web } from './world.js';

export function fleets({ server, visit }: Web): void {
  const publish = publisher(server);

  async function tokenOf(user: string, role: 'editor' | 'approver') {
    await server.client.call('createUser', { name: user });
    await server.client.call('createGrant', { user, role, repository: 'fleet' });
    return (await server.client.call('createToken', { name: 'web', user })).secret!;
  }

  it('rebases in waves, reviews by group, resolves a conflict, publishes and undoes', async () => {
    const { client } = server;
    await client.call('createRepository', { name: 'fleet' });
    const [editor, approver] = [await tokenOf('fay', 'editor'), await tokenOf('gus', 'approver')];
    const { id: upstream } = await publish('fleet/base', { files: packageFiles('one') });
    await Promise.all(
      ['a', 'b', 'c'].map((name) => publish(`fleet/${name}`, { clone: { upstream } })),
    );
    const own = await client.call('createRevision', {
      repository: 'fleet',
      package: 'd',
      clone: { upstream },
    });
    const files = packageFiles('<b>mine</b>').slice(1);
    await client.call('patchFiles', { id: own.id, version: own.version, files });
    await client.call('proposeRevision', { id: own.id });
    await client.call('approveRevision', { id: own.id });
    await publish('fleet/base', { files: packageFiles('two') });

    const [fay, gus] = [await visit(), await visit({ colorScheme: 'dark' })];
    await fay.signIn(editor, '/upstreams');
    await fay.sees('4 of 4');
    await fay.checkAccessibility();
    await fay.follow('Rebase');
    await fay.press('Add a wave');
    await fay.fill('Count', '1');
    await fay.page.getByLabel('Someone must open its gate').check();
    await fay.fill('Expect', 'resources.');
    fay.expectRefusal(400);
    await fay.press('Preview');
    await fay.page.locator('textarea[aria-invalid=true]:focus').waitFor();
    await fay.checkAccessibility();
    await fay.fill('Expect', '');
    await fay.press('Preview');
    await fay.sees('2 distinct changes');
    await publish('fleet/base', { files: packageFiles('unseen') });
    await client.call('updateRepository', { name: 'fleet', approval: { allowSelf: false } });
    await fay.press('Start update');
    await fay.press('Start');
    await fay.sees('Wave 1 needs to be published.');
    await fay.follow('See its preview');
    await fay.sees('It makes no revision');
    // The page first shows the preview as it was last read, which is before it was started.
    await fay.sees('See the update that carries it out');
    expect(await fay.page.getByRole('button', { name: 'Start update' }).count()).toBe(0);
    await fay.follow('See the update that carries it out');
    await fay.sees('Wave 1 needs to be published.');
    expect(await fay.page.getByRole('button', { name: /^Approve/ }).count()).toBe(0);

    await gus.signIn(approver, new URL(fay.page.url()).pathname);
    await gus.press('Approve 1');
    await gus.press('Approve');
    await fay.sees('Wave 1 needs its gate opened by hand.');
    await fay.press('Pause');
    await fay.press('Resume');
    await fay.page.getByRole('dialog').getByRole('button', { name: 'Resume' }).click();
    await fay.press('Open the gate');
    await fay.press('Open');

    // At home, the wave's proposals are one row, which leads back here.
    await gus.follow('Home');
    const waiting = gus.page.locator('.card', { hasText: 'Waiting for you' }).getByRole('listitem');
    await waiting.filter({ hasText: 'and others, by fay' }).getByRole('link').click();

    // The dialog covers the two that were shown, and not the one that joins while it is open.
    await gus.press('Approve 2');
    await fay.follow(/^1 package Conflicted/);
    await fay.sees('<b>mine</b>');
    await fay.checkAccessibility();
    await fay.press('Take upstream');
    await fay.press('Resolve for 1');
    await fay.press('Resolve');
    await fay.sees('has no members now');
    await gus.press('Approve');
    await gus.sees('2 approved, 2 published');
    expect((await client.call('getPackage', { ref: 'fleet/d' })).upstream?.ref).toBe(
      'fleet/base@v1',
    );
    await gus.follow(/^1 package Proposed/);
    await gus.checkAccessibility();
    await gus.press('Approve 1');
    await gus.press('Approve');
    await gus.sees('1 approved, 1 published');
    const rebased = await client.call('listPackages', { upstream: 'fleet/base@v2' });
    expect(rebased.items).toHaveLength(4);

    await fay.follow('4 changed');
    await fay.sees('fleet/d');
    await fay.checkAccessibility();
    await fay.press('Undo');
    await fay.page.getByRole('dialog').getByRole('button', { name: 'Undo' }).click();
    await fay.sees('See the update that it reverses');
    await fay.follow('Bulk updates');
    await fay.sees('Undone');
    await fay.checkAccessibility();
  });

  it('keeps a variant set, sets a field on what a search found, and retries a binding', async () => {
    const { client } = server;
    await client.call('createRepository', { name: 'sets' });
    await publish('sets/base', { files: packageFiles('one') });
    const user = await visit({ viewport: { width: 390, height: 800 } });
    await user.signIn(server.token, '/variant-sets/new');
    await user.fill('Repository', 'sets');
    await user.fill('Name', 'shops');
    await user.fill('Upstream', 'sets/base');
    await user.page.getByLabel('How far to go').selectOption('Published');
    await user.fill('Targets', '- list: [{repository: sets, package: shop}');
    await user.page.getByRole('button', { name: 'Save' }).click();
    await user.page.locator('textarea[aria-invalid=true]').waitFor();
    await user.fill('Targets', '- list: [{repository: sets, package: shop}]');
    const save = async (previewed: string) => {
      await user.press('Save');
      await user.sees(previewed);
      await user.press('Save the set');
    };
    await save('1 package will be created');
    await user.sees('1 current');
    await user.checkAccessibility();
    await user.follow('Edit');
    await user.fill('Targets', '- repositorySelector: tier=egde');
    await save('1 package will leave the set, and stay published');
    await user.sees('1 orphaned.');
    await user.follow('Edit');
    await user.fill('Targets', '- list: [{repository: sets, package: shop}]');
    await save('1 package will be taken back');
    await user.sees('1 taken back.');
    await user.sees('1 current');

    // A namesake of the hits, which the test doesn't find, must stay as it is.
    const twin = packageFiles('other')[1]!.content.replace('name: app', 'name: twin');
    const twinned = [...packageFiles('one'), { path: 'twin.yaml', content: twin }];
    await user.open(`/search?repository=sets&test=object.data.value=='one'`);
    await user.sees(/^The test failed on \d resources in the 2 packages$/);
    await user.follow('sets/base');
    await user.sees('Clone');
    await publish('sets/pair', { files: twinned });
    await user.page.goBack();
    await user.sees('sets/pair');
    await user.follow('Update all that match');
    await user.sees('Every hit of this search');
    await user.fill('Field', 'data.value');
    await user.fill('Value', 'three');
    await user.press('Preview');
    await user.sees('3 packages change like this');
    await user.sees('three');
    expect(await user.page.getByText('twin').count()).toBe(0);

    const spec = portSpec(
      { package: 'sets/base', resource: { kind: 'ConfigMap', name: 'app' } },
      { path: 'data.value' },
    );
    await publish('sets/base', { files: packageFiles('"5432"') });
    await publish('sets/db', { files: [packageFiles('')[0]!, binding(spec), service()] });
    await publish('sets/base', { files: packageFiles('"6432"') });
    const bound = () => client.call('getBinding', { ref: 'sets/db', name: 'database' });
    const id = await eventually(async () => (await bound()).proposal!.id);
    await client.call('rejectRevision', { id, comment: 'Not yet' });
    await user.open('/bindings?repository=sets');
    await user.sees('Held');
    await user.checkAccessibility();
    await user.press('Retry');
    await user.sees(/^Proposed$/);

    await client.call('saveVariantSet', {
      repository: 'sets',
      name: 'lost',
      upstream: 'sets/base',
      targets: [{ list: [{ repository: 'nowhere', package: 'shop' }] }],
    });
    await client.call('startBulkUpdate', {
      title: 'Rebase a root',
      select: { repository: 'sets', names: ['base'] },
      operation: { rebase: {} },
      until: 'Draft',
    });
    await user.open('/');
    await user.sees('there is no repository "nowhere"');
    await user.sees('1 of 1 package failed');
    await user.follow('Rebase a root');
    await user.follow('See why 1 failed');
    await user.sees('It has no upstream');
  });
}
