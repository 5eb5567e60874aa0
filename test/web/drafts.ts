import { expect, it } from 'vitest';
import { POD, podFiles, useStudio } from './studio.js';
import { retype, submit, type Web } from './world.js';

export function drafts(web: Web): void {
  const { server } = web;
  const { editor, publish, draft, change, textOf, fileOf, open } = useStudio(web, 'drafts');

  it('credits a removal and a new order to the person who made them', async () => {
    await publish('base', { files: podFiles() });
    await publish('copy', { clone: { upstream: 'drafts/base' } });
    const { id } = await draft('copy', { copy: { revision: 'drafts/copy' } });
    await change(id, (text) =>
      text.replace(/ +- --debug\n/, '').replace(/(.*migrate.*\n)(.*warm.*\n)/, '$2$1'),
    );
    const user = await open(`/revisions/${id}?origin=edit`);
    for (const path of ['args[1]', 'spec.initContainers']) {
      const badges = user.page.locator('.change-row', { hasText: path }).locator('.badge');
      await badges.getByText('Person: admin').waitFor();
      expect(await badges.filter({ hasText: /^Upstream/ }).count()).toBe(0);
    }
  });

  it("undoes only the user's typing, and not a colleague's save", async () => {
    const { id } = await draft('undone', { files: podFiles() });
    const user = await open(`/revisions/${id}/files`);
    const save = async (expected: string) => {
      await user.page.keyboard.press('Control+s');
      await expect.poll(() => textOf(id), { timeout: 30_000 }).toBe(expected);
      await user.page.getByRole('img', { name: 'unsaved' }).waitFor({ state: 'detached' });
    };
    const undo = async () => {
      for (let times = 0; times < 2; times++) await user.page.keyboard.press('Control+z');
    };
    await retype(user, 'hostname: first', 'first', 'mine');
    await save(POD.replace('first', 'mine'));
    const around = (text: string) =>
      text.replace('priority: 1', 'priority: 7').replace('quiet', 'loud');
    await change(id, around);
    await user.sees('--loud');
    await undo();
    await save(around(POD));

    // Once they have rewritten a line, what was typed in it can't be undone.
    await retype(user, 'hostname: first', 'first', 'mine');
    await save(around(POD).replace('first', 'mine'));
    const theirs = await textOf((await change(id, (text) => text.replace('mine', 'theirs'))).id);
    await user.sees('hostname: theirs');
    await retype(user, 'secretName', 'keys', 'typo');
    await undo();
    await retype(user, 'priority', '7', '8');
    await save(theirs.replace('priority: 7', 'priority: 8'));
  });

  it('refuses a file with no valid path, and edits one in UTF-16', async () => {
    const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le').toString('base64');
    const crlf = POD.replaceAll('\n', '\r\n');
    const [kptfile] = podFiles();
    const files = [kptfile, { path: 'pod.yaml', content: utf16(crlf), encoding: 'base64' }];
    const { id } = await draft('paths', { files });
    const user = await open(`/revisions/${id}/files`);
    await user.press('New file');
    for (const [path, reason] of [
      ['  ', 'Give the file a name'],
      ['docs/', 'The path has an empty'],
      ['pod.yaml/more', 'is both a file and a folder'],
    ] as const) {
      await user.fill('Path', path);
      await submit(user, 'Add');
      await user.page.getByRole('dialog').locator('.fault', { hasText: reason }).waitFor();
    }
    await user.fill('Path', ' docs/notes.md ');
    await submit(user, 'Add');
    await user.page.getByRole('heading', { name: 'docs/notes.md' }).waitFor();
    await user.follow('pod.yaml');
    await retype(user, 'hostname', 'first', 'größe');
    await user.press('Save');
    await user.sees(/^Saved/);
    expect(await fileOf(id)).toEqual({
      ...files[1],
      content: utf16(crlf.replace('first', 'größe')),
    });
    expect(await fileOf(id, 'docs/notes.md')).toMatchObject({ content: '' });
  });

  it("proposes after a colleague's save, or offers the latest", async () => {
    const { id } = await draft('raced', { files: podFiles() });
    const user = await open(`/revisions/${id}/files`);
    await user.sees('hostname: first');
    await change(id, (text) => text.replace('first', 'second'));
    await user.sees('hostname: second');
    await user.press('Propose');
    await submit(user, 'Propose');
    await user.sees(/^Proposed drafts/);

    await server.client.call('withdrawRevision', { id });
    await user.press('Propose');
    await user.fill('Title', 'Typed once');
    await change(id, (text) => text.replace('second', 'third'));
    await submit(user, 'Show the latest');
    await user.sees('third');
    await user.press('Propose');
    await submit(user, 'Propose');
    await user.page.getByRole('heading', { name: 'Typed once' }).waitFor();
  });

  it('keeps a half-written comment between tabs, and posts it once', async () => {
    const { id } = await draft('discussed', { files: podFiles() });
    const user = await open(`/revisions/${id}`);
    await user.fill('Your comment', 'Half a thought');
    await user.follow('Files');
    await user.sees('Put the cursor on a field');
    await user.follow('Changes');
    const field = user.page.getByLabel('Your comment');
    expect(await field.inputValue()).toBe('Half a thought');

    // Both come before the page has drawn the button as busy.
    await user.page.evaluate(
      `for (const _ of [1, 2]) document.querySelector('.comment-form form').requestSubmit()`,
    );
    await user.page.locator('.comment', { hasText: 'Half a thought' }).first().waitFor();
    await user.page.locator('.comment-form [aria-disabled]').waitFor({ state: 'detached' });
    await field.fill('Twice clicked');
    await user.page.getByRole('button', { name: 'Comment', exact: true }).dblclick();
    await user.page.locator('.comment', { hasText: 'Twice clicked' }).first().waitFor();
    expect(await server.client.all('listComments', { id })).toHaveLength(2);
  });

  it('says that a deletion is proposed, and by whom', async () => {
    const { id } = await publish('doomed', { files: podFiles() });
    await publish('doomed', { files: podFiles(POD.replace('first', 'second')) });
    const user = await open(`/revisions/${id}`);
    await user.press('More actions');
    await user.page.getByRole('menuitem', { name: 'Propose deletion' }).click();
    await submit(user, 'Propose deletion');
    await user.sees(`${editor} proposes to delete this revision`);
    for (const address of ['/', '/revisions?show=Proposed&repository=drafts']) {
      await user.open(address);
      const row = user.page.locator('li, tr', { hasText: 'drafts/doomed@v1' });
      await row.getByText(`${editor} proposes to delete it`).waitFor();
      await row.getByText('Deletion proposed').waitFor();
    }
    const others = { repository: 'drafts', package: 'doomed', inReview: true, author: 'admin' };
    expect(await server.client.all('listRevisions', others)).toEqual([]);
  });
}
