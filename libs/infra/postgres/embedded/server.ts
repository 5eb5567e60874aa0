import type { Socket } from 'node:net';
import { setFlagsFromString } from 'node:v8';
import { PGlite } from '@electric-sql/pglite';
import pg from 'pg';
import type { Logger } from 'pino';
import type { Server } from '../database.js';
import { Bridge } from './bridge.js';
import { lockFolder } from './folder-lock.js';
import { databaseFolder } from './folder.js';
import { admitGuest, connectionThrough } from './guests.js';

const VACUUM_EVERY_MS = 5 * 60 * 1000;

async function openBackend(dataDir: string): Promise<PGlite> {
  // By default V8 optimises so much of PostgreSQL that compiling costs more than it saves.
  setFlagsFromString('--wasm-tiering-budget=200000000');
  return PGlite.create(await databaseFolder(dataDir));
}

/** PGlite has no autovacuum, and the planner needs statistics. */
async function vacuum(connection: pg.ClientConfig, logger: Logger): Promise<void> {
  const client = new pg.Client(connection).on('error', () => undefined);
  try {
    await client.connect();
    await client.query('VACUUM (ANALYZE)');
  } catch (error) {
    logger.warn({ err: error }, 'Could not vacuum the embedded database');
  } finally {
    await client.end();
  }
}

export async function startEmbedded(dataDir: string, logger: Logger): Promise<Server> {
  let admit = (socket: Socket): void => void socket.destroy();
  const guests = new Set<Socket>();
  const unlock = await lockFolder(dataDir, (socket) => {
    guests.add(socket.once('close', () => guests.delete(socket)));
    admit(socket);
  });
  const backend = await openBackend(dataDir).catch(async (error: unknown) => {
    await unlock();
    throw error;
  });
  const bridge = new Bridge(backend);
  admit = (socket) => admitGuest(bridge, socket);
  const connection = connectionThrough(bridge.connect);
  const timer = setInterval(() => void vacuum(connection, logger), VACUUM_EVERY_MS).unref();
  return {
    connection,
    async close() {
      clearInterval(timer);
      admit = (socket) => void socket.destroy();
      guests.forEach(admit);
      await bridge.takeTurn();
      await backend.close();
      await unlock();
    },
  };
}
