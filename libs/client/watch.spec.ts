import type { ServerResponse } from 'node:http';
import { expect, it } from 'vitest';
import { receiver } from '../../test/support/receiver.js';
import { Client } from './client.js';

type Turn = (response: ServerResponse) => unknown;

const message = (event: string, id: number) =>
  `id: ${id}\nevent: ${event}\ndata: {"resourceVersion":"${id}"}\n\n`;

const streaming = (response: ServerResponse, seconds = 600) =>
  response.writeHead(200, {
    'content-type': 'text/event-stream',
    'stemma-bookmark-seconds': seconds,
  });

const refusing =
  (status: number, code: string, headers = {}): Turn =>
  (response) =>
    response
      .writeHead(status, { 'content-type': 'application/problem+json', ...headers })
      .end(JSON.stringify({ code, detail: code }));

async function serverTaking(...turns: Turn[]) {
  const { url, requests } = await receiver((response, earlier) => turns[earlier]!(response));
  const versions = () =>
    requests.map((each) => new URL(url + each.url).searchParams.get('resourceVersion'));
  return { client: new Client({ url }), versions };
}

it('resumes from the last whole message, whatever ended the connection, until it gets a 410', async () => {
  const unavailable = 'event: error\ndata: {"code":"UNAVAILABLE","message":"down"}\n\n';
  const { client, versions } = await serverTaking(
    refusing(429, 'RATE_LIMITED', { 'retry-after': '0' }),
    (response) => streaming(response).end(message('change', 1) + message('change', 2).slice(0, -1)),
    (response) => response.destroy(),
    (response) =>
      streaming(response).end(message('change', 2) + message('bookmark', 5) + unavailable),
    refusing(410, 'RESOURCE_VERSION_EXPIRED'),
  );
  const seen: string[] = [];
  const onBookmark = (version: string) => seen.push(`bookmark ${version}`);
  const watching = async () => {
    for await (const event of client.watch({}, { onBookmark })) seen.push(event.resourceVersion);
  };
  await expect(watching()).rejects.toMatchObject({ code: 'RESOURCE_VERSION_EXPIRED' });
  expect(seen).toEqual(['1', '2', 'bookmark 5']);
  expect(versions()).toEqual([null, null, '1', '1', '5']);
});

it('leaves a connection that has fallen silent', async () => {
  const { client } = await serverTaking(
    (response) => streaming(response, 0.01).write(message('bookmark', 7)),
    (response) => streaming(response).end(message('change', 8)),
  );
  expect((await client.watch().next()).value).toEqual({ resourceVersion: '8' });
});

it('throws when its first connection fails', async () => {
  const { client } = await serverTaking((response) => response.end('sign in'));
  await expect(client.watch().next()).rejects.toThrow(/not from a Stemma server/);
});

it('ends at its signal', async () => {
  const { client } = await serverTaking((response) =>
    streaming(response).write(message('bookmark', 1)),
  );
  const stop = new AbortController();
  const options = { signal: stop.signal, onBookmark: () => stop.abort(new Error('enough')) };
  await expect(client.watch({}, options).next()).rejects.toThrow('enough');
});
