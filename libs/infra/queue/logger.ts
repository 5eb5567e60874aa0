import { Logger as QueueLogger } from 'graphile-worker';
import type { Logger } from 'pino';

/** The queue tells of every job at `info`, which for us is detail. */
export function queueLogger(logger: Logger): QueueLogger {
  return new QueueLogger(() => (level, message) => {
    const name: string = level;
    logger[name === 'error' ? 'error' : name === 'warning' ? 'warn' : 'debug'](message);
  });
}
