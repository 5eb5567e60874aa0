import { describe } from 'vitest';
import { useBrowser } from '../support/browser.js';
import { describeWith } from '../support/components.js';
import { QUICKEST_DATABASE } from '../support/postgres.js';
import { useServer } from '../support/server.js';
import { shell } from './shell.js';

describeWith('chromium', 'the web app', () => {
  const server = useServer(QUICKEST_DATABASE);
  const web = { server, visit: useBrowser(server) };

  describe('shell', () => shell(web));
});
