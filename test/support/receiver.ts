import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';

export interface Received {
  readonly url?: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}

/** Waits for as long as a loaded machine may need. */
export function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: 120_000, interval: 50 });
}

/** A loopback server for the current test. `answer` is told how many requests came before. */
export async function receiver(
  answer: (response: ServerResponse, earlier: number) => void = (response) => response.end(),
) {
  const requests: Received[] = [];
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    answer(response, requests.push({ url, headers, body: await text(request) }) - 1);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  return { requests, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}
