import { once } from 'node:events';
import { connect, type AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import Fastify from 'fastify';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { dropSlowClients } from './slow-clients.js';

const fastify = Fastify({ http: { connectionsCheckingInterval: 50 }, forceCloseConnections: true });
let endless: Readable;

beforeAll(async () => {
  dropSlowClients(fastify, { headers: 1, request: 1.5, reading: 0.2 });
  fastify.post('/', () => 'taken');
  fastify.get('/endless', (_request, reply) => reply.send(endless));
  fastify.get('/late', (_request, reply) => {
    const parts = async function* () {
      yield 'first ';
      yield await setTimeout(600, 'second');
    };
    return reply.send(Readable.from(parts()));
  });
  await fastify.listen({ host: '127.0.0.1', port: 0 });
});
afterAll(() => fastify.close());

function send(request: string) {
  const socket = connect((fastify.server.address() as AddressInfo).port, '127.0.0.1');
  onTestFinished(() => void socket.destroy());
  socket.write(request);
  return socket;
}

it('ends requests whose headers or body never come, and names the limits', async () => {
  const requests = [
    'GET / HTTP/1.1\r\nhost: a\r\n',
    'POST / HTTP/1.1\r\nhost: a\r\ncontent-type: text/plain\r\ncontent-length: 9\r\n\r\nabc',
  ];
  for (const answer of await Promise.all(requests.map((each) => text(send(each)))))
    expect(answer).toMatch(/^HTTP\/1.1 408 [^]*1 seconds .* 1.5 for all.*"LIMIT_EXCEEDED"/);
});

it('answers what is not HTTP with a problem', async () => {
  expect(await text(send('hello\r\n\r\n'))).toMatch(/^HTTP\/1.1 400 [^]*"INVALID_INPUT"/);
});

it('drops a client that takes none of its answer, and frees what was being sent', async () => {
  endless = new Readable({ read: () => endless.push(Buffer.alloc(2 ** 20)) });
  send('GET /endless HTTP/1.1\r\nhost: a\r\n\r\n').pause();
  await once(endless, 'close');
  expect(endless.destroyed).toBe(true);
});

it('keeps a client that waits for the server', async () => {
  const answer = await text(send('GET /late HTTP/1.1\r\nhost: a\r\nconnection: close\r\n\r\n'));
  expect(answer).toMatch(/first [^]*second/);
});
