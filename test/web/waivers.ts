import { expect, it } from 'vitest';
import { BLUEPRINT, filesOf } from '../service/governed.js';
import { publisher, retype, submit, type Web } from './world.js';

export function waivers({ server, visit }: Web): void {
  it('asks for a waiver at a locked field, grants it from Home, uses it and revokes it', async () => {
    await server.client.call('createRepository', { name: 'fenced' });
    const blueprint = await publisher(server)('fenced/base', { files: filesOf(BLUEPRINT) });
    const site = await publisher(server)('fenced/site', { clone: { upstream: blueprint.id } });
    const { id } = await server.client.call('createRevision', {
      repository: 'fenced',
      package: 'site',
      copy: { revision: site.id },
    });
    const files = `/revisions/${id}/files?file=deployment.yaml`;
    const user = await visit();
    await user.signIn(server.token, files);
    await user.page.locator('.cm-line', { hasText: 'runAsUser' }).click();
    await user.press('Ask for a waiver');
    await user.fill('Value', '0');
    await user.fill('Reason', 'A legacy image');
    await submit(user, 'Ask');
    await user.sees('have been asked');

    await user.follow('Home');
    await user.follow('fenced/site: spec.template.spec.securityContext.runAsUser');
    await user.sees('Set by the platform team');
    await user.checkAccessibility();
    await user.press('Grant');
    await submit(user, 'Grant');
    await user.page.getByRole('button', { name: 'Revoke' }).waitFor();

    await user.open(files);
    await retype(user, 'runAsUser', '1000', '0');
    await user.press('Save');
    await user.page.locator('.cm-line[data-mark=waived]').waitFor();
    await server.client.call('proposeRevision', { id });
    await server.client.call('approveRevision', { id });

    await user.open('/packages/fenced/base?tab=waivers');
    await user.follow('spec.template.spec.securityContext.runAsUser');
    await user.press('Revoke');
    await user.fill('Reason', 'The image is mended');
    await submit(user, 'Revoke');
    await user.follow(/^waiver-/);
    await user.sees(/^Waiver revoked: return/);
    expect(user.page.url()).toContain('/revisions/');
  });
}
