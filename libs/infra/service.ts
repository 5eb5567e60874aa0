import type { Logger } from 'pino';
import type { Executor } from '#application/executor.js';
import { StartupError, type Settings } from './settings.js';

/** Everything behind the API and the worker, wired together. Inject it with `SERVICE`. */
export interface Service {
  readonly executor: Executor;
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
export function openService(settings: Settings): Promise<Service> {
  return Promise.reject(new StartupError(`No store can open ${settings.dataDir} yet.`));
}
