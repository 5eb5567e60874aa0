import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { freePort } from '../../bench/support/ports.js';
import { findProgram } from '../../bench/support/programs.js';
import { scratchFolder } from './scratch.js';

/** An sshd on loopback, until the current test ends. It lets this user in with one key. */
export async function startSshd() {
  const folder = scratchFolder();
  const file = (name: string) => path.join(folder, name);
  const read = (name: string) => readFileSync(file(name), 'utf8');
  for (const name of ['host', 'user', 'stranger']) {
    await promisify(execFile)('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file(name)]);
  }
  // As root, sshd wants the folder that its service would make.
  if (userInfo().uid === 0) mkdirSync('/run/sshd', { recursive: true });
  const port = await freePort();
  const options = {
    ListenAddress: `127.0.0.1:${port}`,
    HostKey: file('host'),
    AuthorizedKeysFile: file('user.pub'),
    PasswordAuthentication: 'no',
    KexAlgorithms: 'curve25519-sha256',
    StrictModes: 'no',
    PidFile: 'none',
  };
  const flags = Object.entries(options).flatMap(([key, value]) => ['-o', `${key}=${value}`]);
  const sshd = spawn(findProgram('sshd')!, ['-D', '-e', '-f', '/dev/null', ...flags]);
  onTestFinished(() => void sshd.kill());
  const [greeting] = await once(sshd.stderr, 'data');
  if (!String(greeting).includes('listening')) throw new Error(`sshd did not start: ${greeting}`);
  const knownAs = (name: string) => `[127.0.0.1]:${port} ${read(`${name}.pub`)}`;
  return {
    url: `ssh://${userInfo().username}@127.0.0.1:${port}`,
    credential: { sshKey: read('user'), knownHosts: knownAs('host') },
    stranger: { sshKey: read('stranger'), knownHosts: knownAs('stranger') },
  };
}
