import type { useBrowser } from '../support/browser.js';
import type { TestServer } from '../support/server.js';

/** What the stories share: one server, and one browser. */
export interface Web {
  readonly server: TestServer;
  readonly visit: ReturnType<typeof useBrowser>;
}
