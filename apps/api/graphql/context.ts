import type { FastifyRequest } from 'fastify';
import type { GraphQLResolveInfo } from 'graphql';
import type { Executor } from '#kernel/operations/executor.js';

export interface Context {
  readonly request: FastifyRequest;
  readonly executor: Executor;
  /** It is set where the query fits its cost limit only with smaller default pages. */
  relationPage?: number;
}

/** The fields of one execution share the value. Each execution has its own object of variables. */
export function perExecution<Value>(make: () => Value): (info: GraphQLResolveInfo) => Value {
  const values = new WeakMap<object, Value>();
  return ({ variableValues }) => {
    const value = values.get(variableValues) ?? make();
    values.set(variableValues, value);
    return value;
  };
}
