import { randomBytes } from 'node:crypto';
import { RouteConfig } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { ProblemError } from '#contract/errors.js';
import type { Call, Executor } from '#kernel/operations/executor.js';
import { administrator, type Caller } from '#kernel/rights/caller.js';
import { sha256 } from '#platform/contents/manifest.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    isPublic?: boolean;
    /** The token may also come as the password of Basic authentication, which is all that git asks for. */
    takesPassword?: boolean;
  }
  interface FastifyRequest {
    caller?: Caller;
  }
}

/** An `Idempotency-Key` may be this long. */
export const LONGEST_KEY = 255;

/** It marks a route that needs no token. Every other does, unknown ones included. */
export const Public = (): MethodDecorator => RouteConfig({ isPublic: true });

function tokenOf({
  headers: { authorization = '' },
  routeOptions,
}: FastifyRequest): string | undefined {
  const basic = routeOptions.config.takesPassword && /^Basic +(\S+)$/i.exec(authorization)?.[1];
  if (basic) return /^[^:]*:(\S+)$/.exec(Buffer.from(basic, 'base64').toString())?.[1];
  return /^Bearer +(\S+)$/i.exec(authorization)?.[1];
}

export class Authentication {
  private readonly lent = new Map<string, Caller>();

  constructor(private readonly executor: Executor) {}

  /** This is an `onRequest` hook and not a Nest guard, so that a stranger's body is never parsed. */
  protect(fastify: FastifyInstance): void {
    fastify.decorateRequest('caller');
    fastify.addHook('onRequest', async (request, reply) => {
      if (request.routeOptions.config.isPublic) return;
      const token = tokenOf(request);
      try {
        const borrower = token === undefined ? undefined : this.lent.get(sha256(token));
        request.caller = borrower ?? (await this.executor.authenticate(token));
      } catch (error) {
        const scheme = request.routeOptions.config.takesPassword ? 'Basic' : 'Bearer';
        reply.header('www-authenticate', `${scheme} realm="stemma"`);
        throw error;
      }
    });
  }

  /** It runs `task` with an admin's token that only this process knows, and only for that long. */
  async lendToken<Result>(name: string, task: (token: string) => Promise<Result>): Promise<Result> {
    const token = randomBytes(32).toString('base64url');
    this.lent.set(sha256(token), administrator(name));
    try {
      return await task(token);
    } finally {
      this.lent.delete(sha256(token));
    }
  }
}

export function prefers({ headers }: FastifyRequest, preference: string): boolean {
  const given = String(headers.prefer).toLowerCase().split(',');
  return given.some((each) => each.split(';')[0]?.trim() === preference);
}

export function callOf(request: FastifyRequest): Call {
  if (!request.caller) throw new ProblemError('UNAUTHENTICATED', 'send a bearer token');
  return {
    caller: request.caller,
    requestId: request.id,
    idempotencyKey: request.headers['idempotency-key']?.toString(),
    respondAsync: prefers(request, 'respond-async'),
  };
}
