import { expect, it } from 'vitest';
import { POD, podFiles, useStudio } from './studio.js';
import type { Web } from './world.js';

export function conflicts(web: Web): void {
  const { publish, draft, change, textOf, open } = useStudio(web, 'conflicts');
  const edited = (priority: number, hostname: string, mode: string) => (text: string) =>
    text
      .replace('priority: 1', `priority: ${priority}`)
      .replace('first', hostname)
      .replace('0644', mode);

  it('shows what the draft holds, lets a choice be changed, and tells of a failed render', async () => {
    await publish('base', { files: podFiles() });
    const copy = await draft('copy', { clone: { upstream: 'conflicts/base' } });
    const { id: own } = await change(copy.id, edited(2, 'ours', '0600'));
    await web.server.client.call('proposeRevision', { id: own });
    await web.server.client.call('approveRevision', { id: own });
    await publish('base', { files: podFiles(edited(3, 'theirs', '0440')(POD)) });
    const { id } = await draft('copy', { rebase: {} });
    await change(id, (text) => text.replace('ours', 'by-hand'));

    const user = await open(`/revisions/${id}/merge`);
    const at = (field: string) =>
      user.page.getByRole('region', { name: new RegExp(`^Conflict at .*${field}$`) });
    const press = (field: string, name: string) => at(field).getByRole('button', { name }).click();
    const type = async (field: string, value: string) => {
      await press(field, 'Use another value');
      await at(field).getByLabel('Value').fill(value);
      await press(field, 'Use this value');
    };
    await at('hostname')
      .locator('.side', { hasText: /^In the draft nowby-hand/ })
      .waitFor();
    expect(await at('defaultMode').locator('pre').allTextContents()).toEqual([
      '0644',
      '0440',
      '0600',
    ]);
    await user.checkAccessibility();
    await user.press('Keep local for the other 2');
    await press('hostname', 'Keep this');
    await user.sees(/^Every conflict is settled$/);
    expect(await textOf(id)).toMatch(/priority: 2.*hostname: by-hand.*0600/s);

    await type('priority', 'high');
    await user.sees('Every conflict is settled, but its render fails');
    await at('priority').getByText('Fails the render').waitFor();
    expect(await at('priority').locator('[data-stands], [data-tone=success]').count()).toBe(0);
    await press('priority', 'Replace with upstream');
    await user.sees(/^Every conflict is settled$/);
    await type('defaultMode', '0400');
    await at('defaultMode').locator('[data-stands]', { hasText: '0400' }).waitFor();
    expect(await textOf(id)).toMatch(/priority: 3.*hostname: by-hand.*defaultMode: 0400/s);
  });
}
