import type { FastifyRequest } from 'fastify';
import {
  assertValidSchema,
  GraphQLError,
  GraphQLObjectType,
  GraphQLSchema,
  getNullableType,
  type GraphQLFieldConfig,
} from 'graphql';
import type { Executor } from '#application/executor.js';
import type { Operation } from '#contract/operation.js';
import type { OperationName } from '#contract/operations.js';
import { catalog } from '#contract/reflection/catalog.js';
import { fieldOf } from '#contract/reflection/field.js';
import { callOf } from '../authentication.js';
import { subscriptionType } from '../watch/subscription.js';
import { capitalized, TypeConverter, withoutNulls } from './types.js';

export interface Context {
  readonly request: FastifyRequest;
  readonly executor: Executor;
}

function rootField(
  name: OperationName,
  operation: Operation,
  types: TypeConverter<Context>,
): GraphQLFieldConfig<unknown, Context> {
  const input = fieldOf(operation.input, 'input');
  return {
    description: operation.summary,
    args: types.inputFields(operation.input, capitalized(name)),
    // Nullable, so that one refusal doesn't erase the answers of the fields beside it.
    type: getNullableType(
      types.output(fieldOf(operation.output, 'output'), `${capitalized(name)}Result`),
    ),
    async resolve(_source, args, { request, executor }, { path }) {
      const call = callOf(request);
      // A request has one key, and may hold several mutations.
      const idempotencyKey = call.idempotencyKey && `${call.idempotencyKey}/${path.key}`;
      const outcome = await executor.execute(name, withoutNulls(args, input), {
        ...call,
        idempotencyKey,
      });
      if (outcome.done) return outcome.output;
      const { id } = outcome.operation;
      throw new GraphQLError(`the write goes on: follow it with getOperation(id: "${id}")`, {
        extensions: { code: 'PENDING', operation: id },
      });
    },
  };
}

/** Throws where an operation has a shape that GraphQL can't express. */
export function buildSchema(): GraphQLSchema {
  const types = new TypeConverter<Context>();
  const root = (kind: Operation['kind']): GraphQLObjectType => {
    const fields = catalog
      .filter(([, operation]) => operation.kind === kind)
      .map(([name, operation]) => [name, rootField(name, operation, types)] as const);
    return new GraphQLObjectType({ name: capitalized(kind), fields: Object.fromEntries(fields) });
  };
  const schema = new GraphQLSchema({
    query: root('query'),
    mutation: root('mutation'),
    subscription: subscriptionType(types),
  });
  assertValidSchema(schema);
  return schema;
}
