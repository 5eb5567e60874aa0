import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import pg from 'pg';
import type { Logger } from 'pino';
import type { Server } from '../database.js';
import { Bridge } from './bridge.js';
import { lockFolder } from './folder-lock.js';

const VACUUM_EVERY_MS = 5 * 60 * 1000;

/** A first start that was killed leaves half a database, which the next one makes again. */
async function openBackend(dataDir: string): Promise<PGlite> {
  const folder = path.join(dataDir, 'postgres');
  const unfinished = path.join(dataDir, 'creating');
  if (existsSync(unfinished)) await rm(folder, { recursive: true, force: true });
  if (!existsSync(folder)) await writeFile(unfinished, '');
  const backend = await PGlite.create(folder);
  await rm(unfinished, { force: true });
  return backend;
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
