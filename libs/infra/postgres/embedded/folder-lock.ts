/**
 * Keeps a second process out of a data folder. The lock is a listening socket, so the system drops
 * it however the holder dies; a file with a process id would mistake a reused id for the holder.
 */
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, readdir, realpath, rm } from 'node:fs/promises';
import { connect, createServer, type Server } from 'node:net';
import path from 'node:path';
import { StartupError } from '../../settings.js';

/** A socket's path is cut at about 100 bytes, and this leaves room for its name. */
const LONGEST_FOLDER = 80;

async function listen(address: string): Promise<Server> {
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(address), 'listening');
  return server;
}

function isHeld(address: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(address, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on('error', ({ code }: NodeJS.ErrnoException) => {
      resolve(code !== 'ECONNREFUSED' && code !== 'ENOENT');
    });
  });
}

/** Each claims first and looks for others after, so two that start together can't both win. */
async function claim(folder: string): Promise<Server | undefined> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const own = randomBytes(6).toString('hex');
  const server = await listen(path.join(folder, own));
  for (const name of (await readdir(folder)).filter((each) => each !== own)) {
    if (await isHeld(path.join(folder, name))) {
      server.close();
      return undefined;
    }
    await rm(path.join(folder, name), { force: true });
  }
  return server;
}

async function claimFor(dataDir: string): Promise<Server | undefined> {
  const inside = path.join(await realpath(dataDir), 'locks');
  const name = `stemma-${createHash('sha256').update(inside).digest('hex').slice(0, 24)}`;
  // A named pipe can be opened by one process only.
  if (process.platform === 'win32') return listen(`\\\\.\\pipe\\${name}`).catch(() => undefined);
  // Not TMPDIR, on which two processes may disagree.
  return claim(Buffer.byteLength(inside) <= LONGEST_FOLDER ? inside : path.join('/tmp', name));
}

/** Gives the way to unlock it. */
export async function lockFolder(dataDir: string): Promise<() => Promise<void>> {
  let server: Server | undefined;
  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    server = await claimFor(dataDir);
  } catch (error) {
    const why = error instanceof Error ? error.message : String(error);
    throw new StartupError(`Can't use ${dataDir} as STEMMA_DATA_DIR: ${why}`);
  }
  if (!server) {
    throw new StartupError(
      `Another Stemma process is using ${dataDir}. Stop it, or set STEMMA_DATA_DIR to another folder.`,
    );
  }
  return async () => void (await once(server.close(), 'close'));
}
