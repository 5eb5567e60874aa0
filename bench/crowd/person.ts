import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Client,
  ProblemError,
  type Input,
  type OperationName,
  type Output,
} from '#client/client.js';
import type { Fetch } from '#client/transport.js';

const GIVE_UP_MS = 5 * 60 * 1000;

/** The way to the API processes, as a load balancer would offer it. It counts every answer. */
export class Gateway {
  /** By HTTP status; 0 where no answer came. */
  readonly statuses = new Map<number, number>();
  private turn = 0;

  constructor(readonly urls: readonly string[]) {}

  clientFor(token: string): Client {
    return new Client({ url: 'http://gateway', token, fetch: this.fetch });
  }

  private readonly fetch: Fetch = async (url, request) => {
    const server = this.urls[this.turn++ % this.urls.length] ?? '';
    let status = 0;
    try {
      const response = await fetch(url.replace('http://gateway', server), request);
      status = response.status;
      return response;
    } finally {
      this.statuses.set(status, (this.statuses.get(status) ?? 0) + 1);
    }
  };
}

/** Repeats each call under one idempotency key until the answer is definite, as the manual advises. */
export class Person {
  constructor(readonly client: Client) {}

  async call<K extends OperationName>(name: K, input: Input<K>): Promise<Output<K>> {
    const options = { idempotencyKey: randomUUID(), signal: AbortSignal.timeout(GIVE_UP_MS) };
    for (;;) {
      try {
        return await this.client.call(name, input, options);
      } catch (error) {
        if (!(error instanceof ProblemError) || error.code !== 'UNAVAILABLE') throw error;
        await sleep(250, undefined, options);
      }
    }
  }
}
