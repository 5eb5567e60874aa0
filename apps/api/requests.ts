import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';

/** The caller's own id is kept where it is safe to log and to store. */
export function requestIdOf({ headers }: IncomingMessage): string {
  const given = headers['x-request-id'];
  return typeof given === 'string' && /^[\w.:-]{1,100}$/.test(given) ? given : randomUUID();
}

/** Gives each request its log and its common headers, and logs its end. */
export function traceRequests(fastify: FastifyInstance, logger: Logger): void {
  fastify.addHook('onRequest', (request, reply, done) => {
    request.log = logger.child({ requestId: request.id });
    reply.headers({
      'x-request-id': request.id,
      'x-content-type-options': 'nosniff',
      'cache-control': 'no-store',
    });
    done();
  });
  fastify.addHook('onResponse', (request, reply, done) => {
    const { method, caller, routeOptions } = request;
    const ms = Math.round(reply.elapsedTime);
    const entry = {
      method,
      route: routeOptions.url,
      status: reply.statusCode,
      caller: caller?.name,
      ms,
    };
    request.log.debug(entry, 'request');
    done();
  });
}

/** Else a connection that was busy when shutdown began would hold it up until it timed out. */
export function endConnectionsOnClose(fastify: FastifyInstance): void {
  let isClosing = false;
  fastify.addHook('preClose', (done) => {
    isClosing = true;
    done();
  });
  fastify.addHook('onSend', (_request, reply, _payload, done) => {
    if (isClosing) reply.header('connection', 'close');
    done();
  });
}
