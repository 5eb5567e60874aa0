import { request } from 'node:http';
import Fastify from 'fastify';
import { expect, it, onTestFinished } from 'vitest';
import { queueLargeBodies } from './large-bodies.js';

const [SMALL, LARGE] = ['a', 'a'.repeat(200_000)];

async function start() {
  const fastify = Fastify({ forceCloseConnections: true, bodyLimit: 300_000 });
  onTestFinished(() => fastify.close());
  queueLargeBodies(fastify, 1000);
  const arrived: string[] = [];
  const answers = new Map<string, () => void>();
  fastify.addHook('onRequest', async ({ url }) => void arrived.push(url.slice(1)));
  fastify.post('/:name', async ({ url, body }) => {
    if (url.includes('held')) await new Promise<void>((go) => answers.set(url.slice(1), go));
    return String((body as string).length);
  });
  const url = await fastify.listen({ host: '127.0.0.1', port: 0 });

  /** With no length given. */
  const send = (name: string, body: string) => {
    const sent = request(`${url}/${name}`, {
      method: 'POST',
      headers: { 'content-type': 'text/plain' },
    });
    sent.on('error', () => undefined).write(body);
    return sent.end();
  };
  const post = async (name: string, body: string) =>
    (await fetch(`${url}/${name}`, { method: 'POST', body })).text();
  return { arrived, answers, send, post };
}

it('reads two large bodies at a time, and small ones meanwhile', async () => {
  const { arrived, answers, send, post } = await start();
  send('held-1', LARGE);
  const second = post('held-2', LARGE);
  await expect.poll(() => answers.size).toBe(2);
  const third = post('held-3', LARGE);
  await expect.poll(() => arrived).toContain('held-3');
  expect([await post('small', SMALL), await post('small', SMALL)]).toEqual(['1', '1']);
  expect(answers.has('held-3')).toBe(false);

  answers.get('held-2')!();
  await expect.poll(() => answers.has('held-3')).toBe(true);
  answers.get('held-3')!();
  expect([await second, await third]).toEqual(['200000', '200000']);
});

it('passes on the turn of a client that left, or was refused', async () => {
  const { arrived, answers, send, post } = await start();
  const holders = [send('held-1', LARGE), send('held-2', LARGE)];
  await expect.poll(() => answers.size).toBe(2);
  const waiting = [send('gone-1', LARGE), send('gone-2', LARGE)];
  await expect.poll(() => arrived).toHaveLength(4);
  for (const each of [...waiting, ...holders]) each.destroy();
  send('over-1', LARGE + LARGE);
  send('over-2', LARGE + LARGE);
  await expect.poll(() => arrived).toHaveLength(6);
  expect(await post('next', LARGE)).toBe('200000');
});
