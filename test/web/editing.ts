import { beforeAll, expect, it } from 'vitest';
import { exampleFolder, textFiles } from '../support/examples.js';
import { BIG, numbered } from '../support/numbers.js';
import { retype, submit, type Web } from './world.js';

const INPUTS = `  inputs:\n    - {key: team, required: true}\n`;
const MARKUP = '<img src=x onerror=alert(1)> **as typed**';

export function editing({ server, visit }: Web): void {
  const tokens = { ada: '', grace: '' };
  const tall = { viewport: { width: 1366, height: 1500 } };
  const textOf = async (id: string, path: string) =>
    (await server.client.call('getFiles', { id })).files.find((file) => file.path === path)
      ?.content ?? '';

  async function release(version: 'v1' | 'v2'): Promise<void> {
    const files = textFiles(exampleFolder(version)).map((file) =>
      file.path === 'policy.yaml'
        ? { ...file, content: file.content + INPUTS }
        : file.path === 'package-context.yaml'
          ? { ...file, content: `${file.content}  team: platform\n` }
          : file,
    );
    const { id } = await server.client.call('createRevision', {
      repository: 'platform',
      package: 'webapp',
      files,
    });
    await server.client.call('proposeRevision', { id });
    await server.client.call('approveRevision', { id });
  }

  async function replaceIn(id: string, path: string, from: string, to: string): Promise<void> {
    const { version } = await server.client.call('getRevision', { id });
    const files = [{ path, content: (await textOf(id, path)).replace(from, to) }];
    await server.client.call('patchFiles', { id, version, files });
  }

  beforeAll(async () => {
    const { client } = server;
    await client.call('createRepository', { name: 'platform' });
    await client.call('createRepository', {
      name: 'shops',
      deployment: true,
      approval: { allowSelf: false },
    });
    for (const [user, role] of [
      ['ada', 'editor'],
      ['grace', 'approver'],
    ] as const) {
      await client.call('createUser', { name: user });
      await client.call('createGrant', { user, role });
      tokens[user] = (await client.call('createToken', { name: 'web', user })).secret ?? '';
    }
    await release('v1');
  });

  it('clones, edits, meets a refusal, fixes it, proposes, approves, and resolves a conflict', async () => {
    const [ada, grace] = [await visit(tall), await visit({ colorScheme: 'dark' })];
    await Promise.all([
      ada.signIn(tokens.ada, '/packages/platform/webapp'),
      grace.signIn(tokens.grace),
    ]);
    await ada.press('Clone');
    await ada.fill('Repository', 'shops');
    await ada.fill('Name', 'oslo');
    await ada.fill('team', 'nordics');
    await ada.checkAccessibility();
    await submit(ada, 'Clone');

    await ada.follow('deployment.yaml');
    await ada.page.locator('[data-mark="locked"]', { hasText: 'runAsUser' }).waitFor();
    await ada.page
      .locator('[data-mark="hard · set-namespace"]', { hasText: 'namespace: oslo' })
      .waitFor();
    await retype(ada, 'memory: 512Mi', '512Mi', '1Gi');
    await retype(ada, 'containerPort', 'Port: 8080', 'Prt: 8080');
    await ada.page.locator('.cm-lintRange-error', { hasText: 'containerPrt' }).waitFor();
    await retype(ada, 'containerPrt', 'Prt: 8080', 'Port: 8080');
    await retype(ada, 'namespace: oslo', 'oslo', 'nordic');
    ada.expectRefusal(422);
    await ada.press('Save');
    const refusal = ada.page.getByRole('alert');
    expect(await refusal.textContent()).toMatch(/package-context\.yaml.*metadata\.namespace/s);
    await ada.checkAccessibility();

    await retype(ada, 'namespace: nordic', 'nordic', 'oslo');
    await ada.follow('package-context.yaml');
    await retype(ada, 'name: oslo', 'oslo', 'nordic');
    await ada.sees('The pipeline then makes these changes');
    // She is quicker than the page, which has yet to read what she saved.
    const letThrough = await ada.holdBack(/\/api\/v1\/revisions\/[\w-]+(\/diff)?(\?|$)/);
    await ada.page.keyboard.press('Control+s');
    await ada.sees(/^Saved$/);
    await ada.press('Propose');
    letThrough();
    await ada.fill('Title', 'Open the Oslo shop');
    await submit(ada, 'Propose');

    await grace.sees('Open the Oslo shop');
    await grace.checkAccessibility();
    await grace.follow(/^shops\/oslo/);
    const change = (path: string) => grace.page.locator('.change-row', { hasText: path }).first();
    await change('limits.memory').getByText('Person: ada').waitFor();
    await change('metadata.namespace').getByText('Function: set-namespace').waitFor();
    await grace.fill('Your comment', MARKUP);
    await grace.press('Comment');
    await ada.sees(MARKUP);
    await grace.checkAccessibility();
    expect(await ada.page.getByRole('button', { name: 'Approve' }).count()).toBe(0);
    await grace.press('Approve');
    await submit(grace, 'Approve');
    await ada.sees('Published by grace');
    expect(await textOf('shops/oslo@v1', 'deployment.yaml')).toMatch(
      /namespace: nordic.*memory: 1Gi/s,
    );
    expect(await textOf('shops/oslo@v1', 'package-context.yaml')).toContain('team: nordics');

    await release('v2');
    await ada.follow('oslo');
    await ada.sees('Behind its upstream');
    await ada.press('Rebase');
    await submit(ada, 'Rebase');
    const conflict = ada.page.getByRole('region', { name: /^Conflict at .*memory$/ });
    expect(await conflict.textContent()).toMatch(/Base512MiUpstream768Mi.*Local.*1Gi/);
    await ada.checkAccessibility();
    await ada.press('Take upstream');
    await ada.sees('Every conflict is settled');
    const id = /revisions\/([^/]+)/.exec(ada.page.url())?.[1] ?? '';
    expect(await textOf(id, 'deployment.yaml')).toMatch(/namespace: nordic.*memory: 768Mi/s);
  });

  it('shows the numbers of a conflict as written, and takes one as typed', async () => {
    await server.client.call('createRepository', { name: 'numbers' });
    const { conflicted, textOf } = numbered(server, 'numbers');
    const { id } = await conflicted('sized');
    const admin = await visit();
    await admin.signIn(server.token, `/revisions/${id}/merge`);
    const conflict = admin.page.getByRole('region', { name: 'Conflict at spec.size' });
    expect(await conflict.locator('pre').first().textContent()).toBe('1.10');
    expect(await conflict.locator('pre').allTextContents()).toEqual(['1.10', BIG, '2.50']);
    await admin.press('Use another value');
    await admin.fill('Value', `[${BIG}1, 3.10]`);
    await admin.press('Use this value');
    await admin.sees('Every conflict is settled');
    expect(await textOf(id)).toMatch(new RegExp(`- ${BIG}1\n *- 3.10\n`));
  });

  it("loses nothing to a colleague's write, and approves only what was seen", async () => {
    const { client } = server;
    const clone = { upstream: 'platform/webapp' };
    const { id } = await client.call('createRevision', {
      repository: 'shops',
      package: 'rome',
      clone,
    });
    const ada = await visit(tall);
    await ada.signIn(tokens.ada, `/revisions/${id}/files?file=deployment.yaml`);
    await retype(ada, 'value: info', 'info', 'debug');
    await replaceIn(id, 'deployment.yaml', 'replicas: 2', 'replicas: 7');
    await ada.sees('deployment.yaml changed while you were editing');
    ada.page.once('dialog', (leaving) => void leaving.accept());
    await ada.page.reload();
    await ada.press('Merge their changes');
    await ada.press('Save');
    await ada.sees(/^Saved$/);
    expect(await textOf(id, 'deployment.yaml')).toMatch(/replicas: 7.*value: debug/s);

    await client.call('proposeRevision', { id });
    const grace = await visit();
    await grace.signIn(tokens.grace, `/revisions/${id}`);
    await grace.sees('spec.replicas');
    await client.call('withdrawRevision', { id });
    await replaceIn(id, 'deployment.yaml', 'replicas: 7', 'replicas: 700');
    await client.call('proposeRevision', { id });
    await grace.sees('This revision has changed since you opened it');
    grace.expectRefusal(409);
    await grace.press('Approve');
    await submit(grace, 'Approve');
    await grace.sees('Review it again');
    expect(await client.call('getRevision', { id })).toMatchObject({
      lifecycle: 'Proposed',
      approvals: [],
    });

    await grace.press('Cancel');
    await grace.press('Show the latest');
    await grace.sees(/^700$/);
    await grace.press('Reject');
    await grace.fill('Reason', 'Too many');
    await submit(grace, 'Reject');
    await grace.sees('grace rejected this');
  });
}
