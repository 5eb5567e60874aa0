import { Inject, Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { Logger } from 'pino';
import { Watches } from '#kernel/events/watches.js';
import { Executor } from '#kernel/operations/executor.js';
import { Storage } from '#kernel/storage.js';
import type { Database } from '#platform/database/connections.js';
import { FullDisk } from '#platform/database/full-disk.js';
import { Engines } from '#platform/engine/engines.js';
import { Metrics } from '#platform/monitoring/metrics.js';
import { probe } from '#platform/monitoring/probe.js';
import { Jobs } from '#platform/queue/jobs.js';
import { DATABASE, LOGGER } from '#platform/tokens.js';

/** The adapters and probes reach a running server through this. */
@Injectable()
export class Service implements OnApplicationShutdown {
  private isShuttingDown = false;
  private readonly ping: () => Promise<unknown>;

  constructor(
    @Inject(Executor) readonly executor: Executor,
    @Inject(Watches) readonly watches: Watches,
    @Inject(Storage) readonly storage: Storage,
    @Inject(LOGGER) readonly logger: Logger,
    @Inject(Metrics) readonly metrics: Metrics,
    @Inject(Jobs) readonly jobs: Jobs,
    @Inject(Engines) readonly engines: Engines,
    @Inject(FullDisk) private readonly disk: FullDisk,
    @Inject(DATABASE) { queuePool }: Database,
  ) {
    this.ping = probe(queuePool, 'SELECT 1');
  }

  /** It gives nothing if this process should be given work. */
  async whyNotReady(): Promise<string | undefined> {
    if (this.isShuttingDown) return 'the process is shutting down';
    const answers = await this.ping();
    if (await this.disk.isFull()) return "the database's disk is full";
    return answers ? undefined : 'the database does not answer';
  }

  /** From now on it isn't ready, though it works as before. */
  announceShutdown(): void {
    this.isShuttingDown = true;
    this.logger.info('Shutting down');
  }

  async startJobs(): Promise<void> {
    await Promise.all([this.engines.start(), this.jobs.start()]);
  }

  /** Nest calls this before it closes the modules that the jobs use. */
  onApplicationShutdown(): Promise<void> {
    return this.jobs.stop();
  }
}
