// npm builds a package that it packs, or installs from git, only through `prepare`. It needs nothing
// but Node.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const { npm_command: command, npm_config_global: isGlobal } = process.env;

if (isGlobal === 'true' && !existsSync('node_modules')) {
  // From git, npm would go on to link a temporary clone, and delete it (npm/cli issue 6984).
  process.stderr.write(
    'npm cannot build a package while it installs it globally. Make a tarball first:\n' +
      '  npm install --global "$(npm pack --silent <the git URL or folder>)"\n',
  );
  process.exitCode = 1;
} else if (command !== 'ci') {
  // Whoever runs `npm ci` builds next, as `npm start` does, or has left out the tools for it.
  // Standard output belongs to `npm pack`, which prints the tarball's name there.
  const { status } = spawnSync('npm run --silent setup', { stdio: ['ignore', 2, 2], shell: true });
  process.exitCode = status ?? 1;
}
