import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';

export interface TestRegistry {
  /** It is `127.0.0.1:PORT`, and speaks plain HTTP. */
  readonly host: string;
  crane(...args: string[]): Promise<string>;
  /** Pushes a small image that no other has the digest of, and gives that digest. */
  pushImage(nameAndTag: string): Promise<string>;
  /** Pushes a packaged chart below `oci://HOST/charts`. */
  pushChart(archive: string): Promise<void>;
  stop(): Promise<void>;
}

/** Debian's `docker-registry` on loopback. Its suite needs that program, and `crane` or `helm` to push. */
export async function startRegistry(): Promise<TestRegistry> {
  const folder = mkdtempSync(path.join(tmpdir(), 'stemma-registry-'));
  const config = path.join(folder, 'config.json');
  const storage = { filesystem: { rootdirectory: path.join(folder, 'data') } };
  writeFileSync(config, JSON.stringify({ version: '0.1', storage, http: { addr: '127.0.0.1:0' } }));
  const env = { PATH: process.env.PATH, HOME: folder };
  const child = spawn('docker-registry', ['serve', config], {
    env,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const ended = once(child, 'close');
  const host = await new Promise<string>((resolve, reject) => {
    let log = '';
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      const found = /listening on (127\.0\.0\.1:\d+)/.exec((log = (log + text).slice(-4000)));
      if (found) resolve(found[1]!);
    });
    ended.then(() => reject(new Error(`docker-registry ended:\n${log}`)), reject);
  });
  const run = async (program: string, args: string[]) =>
    (await promisify(execFile)(program, args, { env })).stdout.trim();
  const crane = (...args: string[]) => run('crane', args);
  let count = 0;
  return {
    host,
    crane,
    async pushImage(nameAndTag) {
      // An archive of nothing but zeros is empty, whatever its length.
      const layer = path.join(folder, `layer-${++count}.tar`);
      writeFileSync(layer, Buffer.alloc(1024 + 512 * count));
      const pushed = await crane('append', '-f', layer, '-t', `${host}/${nameAndTag}`);
      return pushed.split('@')[1]!;
    },
    async pushChart(archive) {
      await run('helm', ['push', '--plain-http', archive, `oci://${host}/charts`]);
    },
    async stop() {
      child.kill();
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
