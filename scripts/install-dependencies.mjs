// Runs `npm ci` unless node_modules already matches the lock file. It needs nothing but Node.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const packagesOf = (file) =>
  existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {};

const installed = packagesOf('node_modules/.package-lock.json');
const isCurrent = Object.entries(packagesOf('package-lock.json')).every(
  ([folder, { version, optional }]) =>
    folder === '' || optional || installed[folder]?.version === version,
);

if (!isCurrent) {
  // Under `npm pack --dry-run`, npm's flags come along in the environment.
  const command = 'npm ci --include=dev --no-dry-run';
  const { status } = spawnSync(command, { stdio: 'inherit', shell: true });
  process.exitCode = status ?? 1;
}
