import { afterAll, beforeAll } from 'vitest';
import { GitHost } from '../../bench/support/git-host.js';
import { describeWith } from '../support/components.js';
import { useProduct } from './product.js';
import { accessSuite } from './remotes/access.js';
import { importSuite } from './remotes/import.js';
import { pushSuite } from './remotes/push.js';
import { Remotes } from './remotes/support.js';

describeWith('git', 'git remotes', () => {
  const host = new GitHost();
  beforeAll(() => host.start());
  afterAll(() => host.remove());
  const remotes = new Remotes(useProduct(), host);
  importSuite(remotes);
  pushSuite(remotes);
  accessSuite(remotes);
});
