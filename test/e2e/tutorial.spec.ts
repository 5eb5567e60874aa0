import { execFile } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { describeWith } from '../support/components.js';
import { CLI } from '../../bench/support/processes.js';
import { useServer } from '../support/server.js';

describeWith('bash', 'the walk-through in docs/cli.md', () => {
  const server = useServer('embedded');

  it('runs as it is written', async () => {
    const [, script] = /```sh\n([^]*?)```/.exec(readFileSync('docs/cli.md', 'utf8'))!;
    const { folder, url, token } = server;
    cpSync('examples', path.join(folder, 'examples'), { recursive: true });
    const { stdout } = await promisify(execFile)(
      'bash',
      ['-ec', `stemma() { "$NODE" "$CLI" "$@"; }\n${script}`],
      {
        cwd: folder,
        env: {
          PATH: process.env.PATH,
          HOME: folder,
          NODE: process.execPath,
          CLI,
          STEMMA_URL: url,
          STEMMA_TOKEN: token,
        },
      },
    );
    expect(stdout).toContain('blueprints/webapp@v2 (Published)\n└─ sites/edge@v2 (Published) *');
  });
});
