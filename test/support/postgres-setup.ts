// Vitest's global set-up: one PostgreSQL for the run, started when a test first asks for it.
import { execFile, execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import type { TestProject } from 'vitest/node';
import { freePort } from './ports.js';
import { findProgram } from './programs.js';

declare module 'vitest' {
  interface ProvidedContext {
    /** A GET of this address starts PostgreSQL if need be, and answers with its URL. */
    postgresStarter: string;
  }
}

/** PostgreSQL refuses to run as root. */
function unprivileged(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

function whenReady(server: ChildProcess): Promise<void> {
  let log = '';
  return new Promise((resolve, reject) => {
    server.stderr?.on('data', (chunk) => {
      log = (log + chunk).slice(-4000);
      if (log.includes('ready to accept connections')) resolve();
    });
    server.once('error', reject).once('exit', () => reject(new Error(`postgres stopped: ${log}`)));
  });
}

class Cluster {
  private folder?: string;
  private server?: ChildProcess;

  async start(): Promise<string> {
    const postgres = realpathSync(findProgram('postgres') ?? 'postgres');
    const folder = (this.folder = mkdtempSync(path.join(tmpdir(), 'stemma-postgres-')));
    const user = unprivileged();
    if (user) chownSync(folder, user.uid, user.gid);
    const options = { ...user, cwd: folder, env: { ...process.env, LC_ALL: 'C' } };
    const initdb = path.join(path.dirname(postgres), 'initdb');
    const layout = ['-D', folder, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync'];
    await promisify(execFile)(initdb, layout, options);
    const port = await freePort();
    const settings = [
      `port=${port}`,
      'listen_addresses=127.0.0.1',
      'unix_socket_directories=',
      'max_connections=300',
      'fsync=off',
    ].flatMap((setting) => ['-c', setting]);
    this.server = spawn(postgres, ['-D', folder, ...settings], options);
    await whenReady(this.server);
    return `postgres://postgres@127.0.0.1:${port}/postgres`;
  }

  async stop(): Promise<void> {
    if (this.server?.kill('SIGQUIT')) await once(this.server, 'exit');
    if (this.folder) rmSync(this.folder, { recursive: true, force: true });
  }
}

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const cluster = new Cluster();
  let started: Promise<string> | undefined;
  const starter = createServer((_request, response) => {
    (started ??= cluster.start()).then(
      (url) => response.end(url),
      (error) => response.writeHead(500).end(String(error)),
    );
  }).listen(0, '127.0.0.1');
  await once(starter, 'listening');
  project.provide('postgresStarter', `http://127.0.0.1:${(starter.address() as AddressInfo).port}`);
  return async () => {
    starter.close();
    starter.closeAllConnections();
    await cluster.stop();
  };
}
