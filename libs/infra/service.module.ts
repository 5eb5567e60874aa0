import { Inject, Module, type DynamicModule, type OnApplicationShutdown } from '@nestjs/common';
import { openService, type Service } from './service.js';
import type { Settings } from './settings.js';

export const SERVICE = Symbol('Service');
export const EXECUTOR = Symbol('Executor');

/**
 * The composition root of the API and the worker. Create the application with
 * `abortOnError: false`, so that a `StartupError` reaches the command that prints it.
 */
@Module({})
export class ServiceModule implements OnApplicationShutdown {
  constructor(@Inject(SERVICE) private readonly service: Service) {}

  static forRoot(settings: Settings): DynamicModule {
    return {
      module: ServiceModule,
      global: true,
      providers: [
        { provide: SERVICE, useFactory: () => openService(settings) },
        { provide: EXECUTOR, inject: [SERVICE], useFactory: ({ executor }: Service) => executor },
      ],
      exports: [SERVICE, EXECUTOR],
    };
  }

  onApplicationShutdown(): Promise<void> {
    return this.service.close();
  }
}
