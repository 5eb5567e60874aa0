import { destination, pino, type Logger } from 'pino';
import { bootstrapAdminToken } from '#application/access/authentication.js';
import type { Dependencies } from '#application/context.js';
import { createExecutor, type Executor } from '#application/executor.js';
import { jobHandlers, tidyUp } from '#application/jobs.js';
import { ThreadedEngine } from './engine/pool.js';
import { oidcProvider } from './oidc/provider.js';
import { openDatabase } from './postgres/database.js';
import { Listener } from './postgres/listener.js';
import { createStore } from './postgres/store.js';
import { OPERATIONS_CHANNEL } from './postgres/tables/operations.js';
import { runJobs } from './queue/runner.js';
import { openSecretBox } from './secrets.js';
import type { Settings } from './settings.js';

/** Everything behind the API and the worker, wired together. Inject it with `SERVICE`. */
export interface Service {
  readonly executor: Executor;
  readonly dependencies: Dependencies;
  /** JSON lines on standard error. */
  readonly logger: Logger;
  /** Whether the database answers. */
  isReady(): Promise<boolean>;
  /** Stores `STEMMA_ADMIN_TOKEN`. With none set or stored, makes one and returns it, this once. */
  bootstrapAdminToken(): Promise<string | undefined>;
  /** Runs jobs in this process until it closes. */
  startJobs(): Promise<void>;
  /** Lets running jobs finish. The Nest module calls it at shutdown. */
  close(): Promise<void>;
}

/** Opens the database and migrates it. Throws `StartupError` where the operator must act. */
export async function openService(settings: Settings): Promise<Service> {
  // A failed query's parameters are users' files, which may hold secrets.
  const redact = { paths: ['err.parameters'], remove: true };
  const logger = pino({ level: settings.logLevel, redact }, destination({ dest: 2, sync: true }));
  const database = await openDatabase(settings, logger);
  const finishedOperations = new Listener(database.connection, OPERATIONS_CHANNEL, logger);
  await finishedOperations.start();
  const store = createStore(database.dataSource, finishedOperations, openSecretBox(settings));
  const engine = new ThreadedEngine(settings.threads, logger);
  const { publicUrl, writeWaitMs } = settings;
  const identityProvider = settings.oidc && oidcProvider(settings.oidc, logger);
  const dependencies = { store, engine, identityProvider, publicUrl, writeWaitMs };
  let stopJobs: (() => Promise<void>) | undefined;

  return {
    executor: createExecutor(dependencies),
    dependencies,
    logger,
    isReady: () =>
      database.dataSource.query('SELECT 1').then(
        () => true,
        () => false,
      ),
    bootstrapAdminToken: () => bootstrapAdminToken(store, settings.adminToken),
    async startJobs() {
      engine.start();
      const work = { handlers: jobHandlers(dependencies), tidyUp: () => tidyUp(dependencies) };
      stopJobs ??= await runJobs(database, work, settings, logger);
    },
    async close() {
      await stopJobs?.();
      await Promise.all([engine.close(), finishedOperations.close()]);
      await database.close();
    },
  };
}
