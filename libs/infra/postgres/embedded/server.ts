import { setFlagsFromString } from 'node:v8';
import { PGlite } from '@electric-sql/pglite';
import pg from 'pg';
import type { Logger } from 'pino';
import type { Server } from '../database.js';
import { Bridge } from './bridge.js';
import { lockFolder } from './folder-lock.js';
import { databaseFolder } from './folder.js';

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
  const unlock = await lockFolder(dataDir);
  const backend = await openBackend(dataDir).catch(async (error: unknown) => {
    await unlock();
    throw error;
  });
  const bridge = new Bridge(backend);
  // All of it is said, so that no PG* variable of the environment has a say.
  const connection = { stream: bridge.connect, user: 'postgres', database: 'postgres', ssl: false };
  const timer = setInterval(() => void vacuum(connection, logger), VACUUM_EVERY_MS).unref();
  return {
    connection,
    async close() {
      clearInterval(timer);
      await bridge.takeTurn();
      await backend.close();
      await unlock();
    },
  };
}
