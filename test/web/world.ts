import type { useBrowser } from '../support/browser.js';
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
