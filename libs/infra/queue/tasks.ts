import type { Task, TaskList } from 'graphile-worker';
import type { Logger } from 'pino';
import type { JobHandlers } from '#application/jobs.js';
import type { Metrics } from '../monitoring/metrics.js';

export interface Tasks {
  readonly list: TaskList;
  /** Resolves once the jobs that are running have ended. */
  finished(): Promise<unknown>;
}

/** The handlers as the queue calls them, each logged under the request that asked for it. */
export function tasksOf(handlers: JobHandlers, logger: Logger, metrics: Metrics): Tasks {
  const runs = metrics.counter('jobs', 'Attempts at jobs', ['job', 'outcome']);
  const durations = metrics.timer('job', 'How long jobs took', ['job']);
  const running = new Set<Promise<void>>();

  const taskOf =
    (job: string, handler: JobHandlers[keyof JobHandlers]): Task =>
    async (payload, { job: { attempts: attempt } }) => {
      const { requestId } = payload as { requestId?: string };
      const stopTimer = durations.startTimer({ job });
      const ended = (outcome: string): object => {
        runs.inc({ job, outcome });
        return { requestId, job, attempt, ms: Math.round(stopTimer() * 1000) };
      };
      const run = handler(payload as never, attempt);
      running.add(run);
      try {
        await run;
        logger.debug(ended('succeeded'), 'job done');
      } catch (error) {
        logger.error({ ...ended('failed'), err: error }, 'job failed');
        throw error;
      } finally {
        running.delete(run);
      }
    };

  const entries = Object.entries(handlers).map(([job, run]) => [job, taskOf(job, run)] as const);
  return { list: Object.fromEntries(entries), finished: () => Promise.allSettled(running) };
}
