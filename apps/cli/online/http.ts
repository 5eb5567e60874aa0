/** The client's requests over `node:http`. The built-in `fetch` takes a third of a second to start. */
import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import type { Fetch, Reply } from '#client/transport.js';

const SILENCE_MS = 300_000;

function replyOf(message: IncomingMessage): Reply {
  const status = message.statusCode ?? 0;
  return {
    status,
    ok: status >= 200 && status < 300,
    headers: { get: (name) => message.headers[name]?.toString() ?? null },
    text: async () => Buffer.concat((await message.toArray()) as Buffer[]).toString(),
    get body() {
      return Readable.toWeb(message) as Reply['body'];
    },
  };
}

export const nodeFetch: Fetch = async (url, { method, headers, body, signal }) => {
  const { request } = await (url.startsWith('https:') ? import('node:https') : import('node:http'));
  return new Promise((resolve, reject) => {
    const sent = request(url, { method, headers, signal, timeout: SILENCE_MS }, (message) =>
      resolve(replyOf(message)),
    );
    sent.on('timeout', () => sent.destroy(new Error('it stayed silent for five minutes')));
    sent.on('error', (error: NodeJS.ErrnoException) =>
      // With several addresses tried, the error has a code and no message.
      reject(error.message ? error : new Error(error.code)),
    );
    sent.end(body);
  });
};
