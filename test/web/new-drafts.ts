import { expect, it } from 'vitest';
import { binding, portSpec, service, yamlFile } from '../support/bindings.js';
import { exampleFolder, KPTFILE, textFiles } from '../support/examples.js';
import { IS_THOROUGH } from '../support/thorough.js';
import { POD, podFiles, useStudio } from './studio.js';
import { publisher, submit, type Web } from './world.js';

const INPUTS = `  inputs:
    - {key: team, pattern: '^[a-z]+$'}
    - {key: region, default: north}
`;

export function newDrafts(web: Web): void {
  const { server } = web;
  const { editor, publish, draft, textOf, open } = useStudio(web, 'starts');
  const version = (number: number) => ({ files: podFiles(POD.replace('first', `host-${number}`)) });
  const revisionsOf = (repository: string, name?: string) =>
    server.client.all('listRevisions', { repository, package: name });

  it('refuses a new package whose name is taken', async () => {
    await publish('taken', version(1));
    const user = await open('/packages?repository=starts');
    await user.press('New package');
    await user.fill('Name', 'taken');
    user.expectRefusal(409);
    await submit(user, 'Create');
    await user.sees('starts/taken exists already');
    expect(await revisionsOf('starts', 'taken')).toHaveLength(1);
  });

  it('drafts from an older revision, and names the open draft in Edit and Rebase', async () => {
    await publish('base', version(1));
    const first = await publish('copy', { clone: { upstream: 'starts/base' } });
    const { id } = await draft('copy', { copy: { revision: first.id } });
    const files = [{ path: 'later.txt', content: 'Later' }];
    await server.client.call('patchFiles', { id, version: 1, files });
    await server.client.call('proposeRevision', { id });
    await server.client.call('approveRevision', { id });

    const user = await open(`/revisions/${first.id}`);
    await user.press('Edit');
    await user.sees('v2 is the latest revision');
    await submit(user, 'Start a new draft');
    await user.page.waitForURL(/\/files/);
    const [made] = await revisionsOf('starts', 'copy');
    expect(made).toMatchObject({ lifecycle: 'Draft', parent: { id: first.id }, authors: [editor] });

    await user.open('/packages/starts/copy');
    const link = user.page.getByRole('dialog').getByRole('link', { name: made!.workspace });
    await user.press('Rebase');
    await link.waitFor();
    await user.press('Cancel');
    await user.press('Edit');
    await user.checkAccessibility();
    await link.click();
    await user.page.waitForURL(new RegExp(made!.id));
    expect(await revisionsOf('starts', 'copy')).toHaveLength(3);
  });

  it.runIf(IS_THOROUGH)('rebases onto a revision that is older than those it lists', async () => {
    await publish('long', version(1));
    await publish('behind', { clone: { upstream: 'starts/long' } });
    for (let number = 2; number <= 33; number++) await publish('long', version(number));
    const user = await open('/packages/starts/behind');
    await user.press('Rebase');
    await user.page.getByLabel('Onto').selectOption('An older revision…');
    await user.fill('Revision', 'v2');
    await submit(user, 'Rebase');
    await user.sees('Rebased on starts/long@v2');
  });

  it("refuses a clone's bad input or namespace in the form, and writes no cleared input", async () => {
    await server.client.call('createRepository', { name: 'started', deployment: true });
    await server.client.call('createGrant', {
      user: editor,
      role: 'editor',
      repository: 'started',
    });
    const files = textFiles(exampleFolder('v1')).map((file) =>
      file.path === 'policy.yaml' ? { ...file, content: file.content + INPUTS } : file,
    );
    await publish('webapp', { files });
    const user = await open('/packages/starts/webapp');
    const faults = user.page.getByRole('dialog').locator('.fault');
    await user.press('Clone');
    await user.fill('Repository', 'started');
    await user.fill('Name', 'My_Shop');
    await user.fill('team (optional)', 'Team 7');
    user.expectRefusal(400);
    await submit(user, 'Clone');
    await faults.first().waitFor();
    expect(await faults.allTextContents()).toEqual([
      expect.stringContaining('My_Shop becomes the namespace'),
      expect.stringContaining('The input team must match ^[a-z]+$'),
    ]);
    expect(await user.page.getByText('becomes the namespace').count()).toBe(1);
    expect(await revisionsOf('started')).toEqual([]);

    await user.fill('Name', 'shop ');
    await user.fill('team (optional)', '');
    await user.fill('region (optional)', '');
    await submit(user, 'Clone');
    await user.page.waitForURL(/\/files/);
    const context = await textOf((await revisionsOf('started'))[0]!.id, 'package-context.yaml');
    expect(context).toContain('region: north');
    expect(context).not.toContain('team');

    // Where the name becomes no namespace, any will do.
    await publish('plain', version(1));
    await publisher(server)('started/My_Pod', { clone: { upstream: 'starts/plain' } });
  });

  it("leads from a binding's source to its consumers and their values", async () => {
    const settings = (port: string) => ({
      files: [
        KPTFILE,
        yamlFile('settings.yaml', {
          apiVersion: 'v1',
          kind: 'ConfigMap',
          metadata: { name: 'settings' },
          data: { port },
        }),
      ],
    });
    for (const name of ['db', 'cache']) {
      await publish(name, settings('5432'));
      const files = [KPTFILE, service(), binding(portSpec({ package: `starts/${name}` }))];
      await publish(`${name}-user`, { files });
    }
    const { id } = await draft('db', settings('6543'));
    await server.client.call('proposeRevision', { id });
    const user = await open(`/revisions/${id}`);
    await user.sees('Other packages read values from this one');
    await user.follow('See the consumers');
    const rows = user.page.getByRole('table', { name: 'Consumers' }).locator('tbody tr');
    await rows.getByText('data.port: "5432"').waitFor();
    expect(await rows.allTextContents()).toEqual([expect.stringContaining('starts/db-user')]);
    await user.checkAccessibility();
    await user.open('/bindings?repository=starts');
    await user.follow(/in starts\/cache$/);
    await rows.getByText('cache-user').waitFor();
  });

  it('offers no button that the user may not use there', async () => {
    const { client } = server;
    await client.call('createRepository', { name: 'shared' });
    await client.call('createRepository', { name: 'hidden' });
    await publisher(server)('hidden/base', version(1));
    for (const name of ['ours', 'theirs'])
      await publisher(server)(`shared/${name}`, { clone: { upstream: 'hidden/base' } });
    const grant = { user: editor, repository: 'shared' };
    await client.call('createGrant', { ...grant, role: 'viewer' });
    await client.call('createGrant', { ...grant, role: 'editor', path: 'ours' });
    const user = await open('/packages/shared/theirs');
    const buttons = async () => {
      await user.page.getByRole('table', { name: 'Revisions' }).waitFor();
      return user.page.getByRole('button', { name: /^(Edit|Rebase)/ }).allTextContents();
    };
    expect(await buttons()).toEqual([]);
    await user.open('/packages/shared/ours');
    await user.page.getByRole('button', { name: 'Edit', exact: true }).waitFor();
    expect(await buttons()).toEqual(['Edit']);
  });
}
