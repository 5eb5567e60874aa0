import 'reflect-metadata';
import type { AddressInfo } from 'node:net';
import { Module, type DynamicModule } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance } from 'fastify';
import type { Service } from '#infra/service.js';
import { SERVICE, ServiceModule } from '#infra/service.module.js';
import { requirePostgres, StartupError, type Settings } from '#infra/settings.js';
import { AuditController } from './audit.controller.js';
import { Authentication } from './authentication.js';
import { acceptJsonBodies, BODY_LIMIT_MIB } from './body.js';
import { graphqlModule } from './graphql/module.js';
import { HealthController } from './health.controller.js';
import { ProblemFilter, sendProblem } from './problems.js';
import { endConnectionsOnClose, requestIdOf, traceRequests } from './requests.js';
import { restControllers } from './rest/controllers.js';

export interface Api {
  /** Where this machine reaches it. */
  readonly url: string;
  /** The admin's token, if this start made it. */
  readonly newToken?: string;
  readonly authentication: Authentication;
  /** Takes no more requests, and lets running requests and jobs finish. */
  close(): Promise<void>;
}

@Module({})
class ApiModule {
  static forRoot(settings: Settings): DynamicModule {
    return {
      module: ApiModule,
      imports: [ServiceModule.forRoot(settings), graphqlModule()],
      controllers: [HealthController, AuditController, ...restControllers()],
    };
  }
}

/**
 * Nest sets its error handler once Mercurius has loaded the routes, too late for what fails in their
 * hooks and body parser. Ours is set before them, and stays.
 */
class Adapter extends FastifyAdapter {
  override setErrorHandler(): FastifyInstance {
    return this.getInstance();
  }
}

function createAdapter(): FastifyAdapter {
  return new Adapter({
    bodyLimit: BODY_LIMIT_MIB * 1024 * 1024,
    // Of receiving a request, so that a stalled upload doesn't hold its memory for ever.
    requestTimeout: 300_000,
    // A ref, with every character escaped.
    routerOptions: { maxParamLength: 1200 },
    genReqId: requestIdOf,
    frameworkErrors: sendProblem,
    return503OnClosing: false,
  });
}

async function listen(app: NestFastifyApplication, { host, port }: Settings): Promise<string> {
  try {
    await app.listen(port, host);
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new StartupError(`${error.message}. Choose another STEMMA_PORT or STEMMA_HOST.`);
  }
  const bound = app.getHttpServer().address() as AddressInfo;
  const address = ['0.0.0.0', '::'].includes(bound.address) ? '127.0.0.1' : bound.address;
  return `http://${address.includes(':') ? `[${address}]` : address}:${bound.port}`;
}

export async function startApi(settings: Settings, { worker }: { worker: boolean }): Promise<Api> {
  if (!worker) requirePostgres(settings, 'stemma serve --no-worker');
  const adapter = createAdapter();
  const app = await NestFactory.create<NestFastifyApplication>(
    ApiModule.forRoot(settings),
    adapter,
    {
      logger: false,
      abortOnError: false,
      bodyParser: false,
    },
  );
  try {
    const service = app.get<Service>(SERVICE);
    const authentication = new Authentication(service.executor);
    const fastify = adapter.getInstance();
    fastify.setErrorHandler(sendProblem);
    traceRequests(fastify, service.logger);
    authentication.protect(fastify);
    acceptJsonBodies(fastify);
    endConnectionsOnClose(fastify);
    app.useGlobalFilters(new ProblemFilter());

    if (worker) await service.startJobs();
    // A given token works from the first request on. A new one is made only once nothing can fail
    // any more, since it is shown once.
    const isTokenGiven = settings.adminToken !== undefined;
    if (isTokenGiven) await service.bootstrapAdminToken();
    const url = await listen(app, settings);
    const newToken = isTokenGiven ? undefined : await service.bootstrapAdminToken();
    return { url, newToken, authentication, close: () => app.close() };
  } catch (error) {
    await app.close();
    throw error;
  }
}
