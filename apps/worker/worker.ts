import 'reflect-metadata';
import { NestFactory } from '@nestjs/core';
import type { Service } from '#infra/service.js';
import { SERVICE, ServiceModule } from '#infra/service.module.js';
import { requirePostgres, type Settings } from '#infra/settings.js';

export interface Worker {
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
  try {
    await context.get<Service>(SERVICE).startJobs();
  } catch (error) {
    await context.close();
    throw error;
  }
  return { close: () => context.close() };
}
