import type { useBrowser, Visitor } from '../support/browser.js';
import type { TestServer } from '../support/server.js';

/** What the stories share: one server, and one browser. */
export interface Web {
  readonly server: TestServer;
  readonly visit: ReturnType<typeof useBrowser>;
}

/** Publishes the next revision of `repo/package`, as the admin. */
export function publisher(server: TestServer) {
  return async (ref: string, source: object) => {
    const [repository = '', name = ''] = ref.split('/');
    const { id } = await server.client.call('createRevision', {
      repository,
      package: name,
      ...source,
    });
    await server.client.call('proposeRevision', { id });
    return server.client.call('approveRevision', { id });
  };
}

/** Retypes the end of the editor's line that holds `text`. */
export async function retype(
  { page }: Visitor,
  text: string,
  old: string,
  typed: string,
): Promise<void> {
  await page.locator('.cm-line', { hasText: text }).click();
  await page.keyboard.press('End');
  for (let left = old.length; left > 0; left--) await page.keyboard.press('Shift+ArrowLeft');
  await page.keyboard.insertText(typed);
}

export function submit({ page }: Visitor, name: string): Promise<void> {
  return page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
}
