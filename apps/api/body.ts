import type { FastifyInstance, FastifyRequest } from 'fastify';
import { ProblemError } from '#contract/errors.js';

/** Room for a 64 MiB package whose every character takes an escape of two, and for its paths. */
export const BODY_LIMIT_MIB = 144;

const utf8 = new TextDecoder('utf-8', { fatal: true });

function parseJson(body: Buffer): unknown {
  try {
    return body.length === 0 ? undefined : JSON.parse(utf8.decode(body));
  } catch (error) {
    const cause = error instanceof SyntaxError ? error.message : 'it is not UTF-8';
    throw new ProblemError('INVALID_INPUT', `the body is not JSON: ${cause}`);
  }
}

/** Fastify's own parser refuses an empty body and a `__proto__` key, and alters bad UTF-8. */
export function acceptJsonBodies(fastify: FastifyInstance): void {
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser(
    'application/json',
    { parseAs: 'buffer' },
    (_request: FastifyRequest, body: Buffer) => Promise.resolve(body).then(parseJson),
  );
}
