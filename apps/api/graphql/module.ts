import type { DynamicModule } from '@nestjs/common';
import { GraphQLModule } from '@nestjs/graphql';
import { MercuriusDriver, type MercuriusDriverConfig } from '@nestjs/mercurius';
import type { FastifyRequest } from 'fastify';
import { getOperationAST, parse } from 'graphql';
import { ProblemError } from '#contract/errors.js';
import { Executor } from '#kernel/operations/executor.js';
import { typedVariables } from '../numbers.js';
import type { Context } from './context.js';
import { formatErrors } from './errors.js';
import { checkLimits, checkText, MOST_TOKENS } from './limits.js';
import { buildSchema } from './schema.js';

const PARSE_OPTIONS = { maxTokens: MOST_TOKENS };

/**
 * Mercurius takes text that is JSON for a syntax tree, and expects a GET to hold the operation that
 * it names. It fails on either as if the fault were its own.
 */
function checkSource(source: string, { method, query }: FastifyRequest): void {
  const mayBeJson = /^\s*(\{\s*["}]|["[\d-]|true|false|null)/.test(source);
  if (!mayBeJson && method !== 'GET') return;
  const { operationName } = query as { operationName?: string };
  if (getOperationAST(parse(source, PARSE_OPTIONS), operationName)) return;
  throw new ProblemError('INVALID_INPUT', 'operationName must name an operation of the document');
}

export function graphqlModule(): DynamicModule {
  return GraphQLModule.forRootAsync<MercuriusDriverConfig>({
    driver: MercuriusDriver,
    inject: [Executor],
    useFactory: (executor: Executor) => ({
      schema: buildSchema(),
      context: (request: FastifyRequest): Context => ({ request, executor }),
      errorFormatter: (execution, { reply }) => formatErrors(execution, reply),
      graphiql: false,
      // It would keep a thousand documents whatever their size, and one may hold a package's files.
      cache: false,
      graphql: { parseOptions: PARSE_OPTIONS },
      hooks: {
        preParsing: (_schema, source, { reply }) => {
          checkText(source);
          checkSource(source, reply.request);
        },
        preValidation: (schema, document, { reply }) => {
          checkLimits(schema, document);
          // Mercurius checks the variables before the first hook that may replace them.
          const { variables } = (reply.request.body ?? {}) as { variables?: object | null };
          if (variables) Object.assign(variables, typedVariables(schema, document, variables));
        },
        preExecution: (schema, document, context, variables?: Record<string, unknown> | null) => {
          Object.assign(context, { relationPage: checkLimits(schema, document, variables ?? {}) });
        },
      },
    }),
  });
}
