import { expect, it } from 'vitest';
import type { Visitor } from '../support/browser.js';
import { KPTFILE } from '../service/harness.js';
import type { Web } from './world.js';

async function expectRefused(user: Visitor, button = 'Save') {
  user.expectRefusal(409);
  await user.press(button);
  await user.sees(/Read it again/);
}

export function openForms({ server, visit }: Web): void {
  it('saves nothing over a change that was made while a form was open', async () => {
    const { client } = server;
    const name = 'overtaken';
    await client.call('createUser', { name });
    await client.call('createRepository', { name });
    const place = { repository: name, package: 'app' };
    const { id } = await client.call('createRevision', { ...place, files: [KPTFILE] });
    await client.call('proposeRevision', { id });
    await client.call('approveRevision', { id });
    const set = { repository: name, name, upstream: `${name}/app` };
    await client.call('saveVariantSet', { ...set, targets: [] });

    const user = await visit();
    await user.signIn(server.token, '/admin/users');
    await user.press(`Actions for ${name}`);
    await user.page.getByRole('menuitem', { name: 'Edit or disable' }).click();
    await client.call('updateUser', { name, disabled: true });
    await expectRefused(user);
    expect((await client.call('getUser', { name })).disabled).toBe(true);

    await user.open(`/admin/repositories/${name}`);
    await user.press('Edit the approval rule');
    await client.call('updateRepository', { name, approval: { count: 2 } });
    await expectRefused(user);
    expect((await client.call('getRepository', { name })).approval.count).toBe(2);

    await user.open(`/variant-sets/${name}/${name}/edit`);
    await user.fill('Targets', '[]');
    const targets = [{ list: [{ repository: name, package: 'theirs' }] }];
    await client.call('saveVariantSet', { ...set, targets });
    await user.press('Save');
    await expectRefused(user, 'Save the set');
    const { spec } = await client.call('getVariantSet', { repository: name, name });
    expect(spec).toMatchObject({ targets });
  });
}
