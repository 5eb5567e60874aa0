import type { DynamicModule } from '@nestjs/common';
import { GraphQLModule } from '@nestjs/graphql';
import { MercuriusDriver, type MercuriusDriverConfig } from '@nestjs/mercurius';
import type { FastifyRequest } from 'fastify';
import type { Executor } from '#application/executor.js';
import { EXECUTOR } from '#infra/service.module.js';
import { formatErrors } from './errors.js';
import { buildSchema, type Context } from './schema.js';

export function graphqlModule(): DynamicModule {
  return GraphQLModule.forRootAsync<MercuriusDriverConfig>({
    driver: MercuriusDriver,
    inject: [EXECUTOR],
    useFactory: (executor: Executor) => ({
      schema: buildSchema(),
      context: (request: FastifyRequest): Context => ({ request, executor }),
      errorFormatter: (execution, { reply }) => formatErrors(execution, reply.request),
      graphiql: false,
      queryDepth: 15,
      graphql: { parseOptions: { maxTokens: 10_000 } },
    }),
  });
}
