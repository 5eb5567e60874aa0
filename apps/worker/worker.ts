import 'reflect-metadata';
import { NestFactory } from '@nestjs/core';
import type { Service } from '#infra/service.js';
import { SERVICE, ServiceModule } from '#infra/service.module.js';
import { requirePostgres, type Settings } from '#infra/settings.js';
import { serveProbes, type Probes } from './probes.js';

export interface Worker {
  /** Of its health and metrics, if it serves them. */
  readonly url?: string;
  /** Takes no more jobs, and lets those that run finish. */
  close(): Promise<void>;
}

/** A worker in a process of its own. `serve` calls `startJobs` on the API's service instead. */
export async function startWorker(settings: Settings): Promise<Worker> {
  requirePostgres(settings, 'stemma worker');
  const context = await NestFactory.createApplicationContext(ServiceModule.forRoot(settings), {
    logger: false,
    abortOnError: false,
  });
  const service = context.get<Service>(SERVICE);
  let probes: Probes | undefined;
  const close = async (): Promise<void> => {
    await context.close();
    await probes?.close();
  };
  try {
    const { host, workerPort } = settings;
    if (workerPort !== undefined) probes = await serveProbes(service, host, workerPort);
    await service.startJobs();
  } catch (error) {
    await close();
    throw error;
  }
  return {
    url: probes?.url,
    close() {
      service.announceShutdown();
      return close();
    },
  };
}
