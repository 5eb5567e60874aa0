import { runMigrations as migrateQueue } from 'graphile-worker';
import pg from 'pg';
import type { Logger } from 'pino';
import { DataSource } from 'typeorm';
import { MIGRATIONS } from '#migrations/migrations.js';
import { queueLogger } from '../queue/logger.js';
import { StartupError, type Settings } from '../settings.js';
import { ENTITIES, PostgresNaming } from './entities.js';

/** A place to connect to. */
export interface Server {
  readonly connection: pg.ClientConfig;
  close(): Promise<void>;
}

export interface Database extends Server {
  readonly dataSource: DataSource;
  /** The queue's own, so that busy requests can't starve it. */
  readonly queuePool: pg.Pool;
}

async function serverFor({ databaseUrl, dataDir }: Settings, logger: Logger): Promise<Server> {
  if (databaseUrl === undefined) {
    return (await import('./embedded/server.js')).startEmbedded(dataDir, logger);
  }
  const connection = {
    connectionString: databaseUrl,
    application_name: 'stemma',
    connectionTimeoutMillis: 30_000,
    keepAlive: true,
    // The planner overrates batched lookups, and would spend seconds compiling what takes milliseconds.
    options: '-c jit=off',
  };
  return { connection, close: () => Promise.resolve() };
}

async function connect(pool: pg.Pool): Promise<pg.PoolClient> {
  try {
    return await pool.connect();
  } catch (error) {
    const causes: unknown[] = error instanceof AggregateError ? error.errors : [error];
    const why = causes.map((cause) => (cause instanceof Error ? cause.message : String(cause)));
    throw new StartupError(`Can't connect to the database at DATABASE_URL: ${why.join('; ')}`);
  }
}

/** Processes that start together take turns, so the first migrates and the rest find it done. */
async function migrate({ dataSource, queuePool }: Database, logger: Logger): Promise<void> {
  const turn = await connect(queuePool);
  try {
    await turn.query(`SELECT pg_advisory_lock(hashtext('stemma migrations'))`);
    await dataSource.initialize();
    await dataSource.runMigrations({ transaction: 'all' });
    await migrateQueue({ pgPool: queuePool, logger: queueLogger(logger) });
  } finally {
    // Closing the connection frees the lock.
    turn.release(true);
  }
}

export async function openDatabase(settings: Settings, logger: Logger): Promise<Database> {
  const server = await serverFor(settings, logger);
  const { connection } = server;
  const warn = (error: unknown): void => logger.warn({ err: error }, 'Lost a database connection');
  const queuePool = new pg.Pool({ ...connection, max: 7 });
  queuePool.on('error', warn).on('connect', (client) => client.on('error', warn));
  const dataSource = new DataSource({
    type: 'postgres',
    driver: pg,
    extra: connection,
    // A bulk update's chunks may hold one for each thread.
    poolSize: 10 + settings.threads,
    poolErrorHandler: warn,
    entities: ENTITIES,
    namingStrategy: new PostgresNaming(),
    migrations: MIGRATIONS,
    installExtensions: false,
  });
  const close = async (): Promise<void> => {
    if (dataSource.isInitialized) await dataSource.destroy();
    await queuePool.end();
    await server.close();
  };
  const database = { connection, dataSource, queuePool, close };
  try {
    await migrate(database, logger);
  } catch (error) {
    await close();
    throw error;
  }
  return database;
}
