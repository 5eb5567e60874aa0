import type { TaskList } from 'graphile-worker';
import type { Logger } from 'pino';
import { refusalIn } from '#application/attempts.js';
import type { JobHandlers } from '#application/jobs.js';
import type { Metrics } from '../monitoring/metrics.js';
import type { Database } from '../postgres/database.js';
import { Session, sql } from '../postgres/sql.js';
import type { Settings } from '../settings.js';
import { queueLogger } from './logger.js';
import { Shift } from './shift.js';
import { tasksOf } from './tasks.js';

const TIDY_EVERY_MS = 10 * 60 * 1000;
/** How many webhooks a worker posts to at once. */
const WEBHOOK_SLOTS = 8;
/** A cluster takes one for each kind of job at most, and they mostly wait. */
const CLUSTER_SLOTS = 32;
/** How many git remotes a worker calls at once. */
const SYNC_SLOTS = 16;
/** What is published within this goes in one push. */
const WAKE_REMOTES_EVERY_MS = 1000;

export interface Work {
  readonly handlers: JobHandlers;
  readonly tidyUp: () => Promise<void>;
  readonly wakeRemotes: () => Promise<void>;
}

type Stop = () => Promise<void>;

/** Runs now, and again after each pause. A failure is logged and ends nothing. */
function repeat(pauseMs: number, logger: Logger, action: () => Promise<void>): Stop {
  let timer: NodeJS.Timeout | undefined;
  const run = async (): Promise<void> => {
    await action().catch((error: unknown) => logger.warn({ err: error }, 'Upkeep failed'));
    timer = setTimeout(() => void (running = run()), pauseMs);
  };
  let running = run();
  return async () => {
    await running;
    clearTimeout(timer);
  };
}

/**
 * The queue would leave a dead worker's jobs locked for hours. One that is only slow loses its jobs
 * too, which does no harm: they are safe to run twice.
 */
async function beat(db: Session, id: string, timeoutMs: number): Promise<void> {
  await db.run(
    sql`INSERT INTO workers (id, alive_until) VALUES (${id}, now() + ${timeoutMs} * interval '1 ms')
        ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until`,
  );
  await db.run(sql`DELETE FROM workers WHERE alive_until < now()`);
  // A second's grace, for a worker that takes a job before its first beat.
  await db.run(
    sql`SELECT graphile_worker.force_unlock_workers(array_agg(DISTINCT locked_by))
        FROM graphile_worker.jobs
        WHERE locked_at < now() - interval '1 s' AND locked_by NOT IN (SELECT id FROM workers)
        HAVING count(*) > 0`,
  );
}

export async function runJobs(
  { dataSource, queuePool }: Database,
  { handlers, wakeRemotes, tidyUp }: Work,
  settings: Settings,
  { logger, metrics }: { logger: Logger; metrics: Metrics },
): Promise<Stop> {
  const db = new Session(dataSource);
  const isEmbedded = settings.databaseUrl === undefined;
  // No other process can have the embedded database open, so its earlier workers are dead.
  if (isEmbedded) await db.run(sql`DELETE FROM workers`);

  const tasks = tasksOf(handlers, logger, metrics);
  const { workerTimeoutMs } = settings;
  const runLane = (list: TaskList, concurrency: number): Stop => {
    const options = {
      concurrency,
      noHandleSignals: true,
      noPreparedStatements: isEmbedded,
      logger: queueLogger(logger),
    };
    let shift = new Shift(options, list, queuePool);
    let isStopping = false;
    const stopBeating = repeat(workerTimeoutMs / 4, logger, async () => {
      await beat(db, shift.id, workerTimeoutMs);
      if (!shift.isBroken || isStopping) return;
      logger.info('The database is back: taking jobs again');
      void shift.end();
      shift = new Shift(options, list, queuePool);
      await beat(db, shift.id, workerTimeoutMs);
    });
    return async () => {
      isStopping = true;
      await shift.end();
      await tasks.finished();
      await stopBeating();
    };
  };
  const {
    bindings,
    sync,
    webhook,
    bulkChunk,
    bulkSelect,
    variantSet,
    clusterRefresh,
    clusterRollouts,
    clusterDryRuns,
    ...others
  } = tasks.list;
  const stops = [
    // Twice the threads, so that they stay busy while other jobs wait for the database.
    runLane(others, settings.threads * 2),
    // Slots of their own, so that a receiver that hangs holds up no write.
    runLane({ webhook }, WEBHOOK_SLOTS),
    runLane({ clusterRefresh, clusterRollouts, clusterDryRuns }, CLUSTER_SLOTS),
    runLane({ sync }, SYNC_SLOTS),
    runLane({ bindings }, settings.threads + 2),
    // Likewise for bulk updates: one for each thread, and two that read or commit meanwhile.
    runLane({ bulkChunk, bulkSelect, variantSet }, settings.threads + 2),
    repeat(WAKE_REMOTES_EVERY_MS, logger, () =>
      wakeRemotes().catch((error: unknown) => {
        // The heartbeat reports an outage, and not once a second.
        if (refusalIn(error)?.code !== 'UNAVAILABLE') throw error;
      }),
    ),
    repeat(TIDY_EVERY_MS, logger, tidyUp),
  ];
  return async () => void (await Promise.all(stops.map((stop) => stop())));
}
