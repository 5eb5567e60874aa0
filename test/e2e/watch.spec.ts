import { once } from 'node:events';
import { get, request, type IncomingMessage } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { createClient } from 'graphql-ws';
import { expect, it, onTestFinished } from 'vitest';
import WebSocket from 'ws';
import { Client, type Event } from '#client/client.js';
import { StemmaProcess } from '../../bench/support/processes.js';
import { describeWith } from '../support/components.js';
import { eventually, receiver } from '../support/receiver.js';
import { useServer } from '../support/server.js';
import { IS_THOROUGH } from '../support/thorough.js';

const WATCH = `subscription ($from: String) {
  watch(resourceVersion: $from, repository: null) { resourceVersion event { action target } }
}`;

describeWith('postgres', 'watches over the network', () => {
  const server = useServer('postgres', {
    STEMMA_BOOKMARK_SECONDS: '1',
  });
  const authorization = `Bearer ${server.token}`;
  const create = (name: string) => server.client.call('createRepository', { name });
  const now = async () =>
    (await server.client.call('listRepositories', { limit: 1 })).resourceVersion;

  /** It reads nothing until it is asked to. */
  async function stream(query: string, headers = {}, url = server.url) {
    const sent = get(`${url}/api/v1/watch${query}`, { headers: { authorization, ...headers } });
    onTestFinished(() => void sent.destroy());
    sent.on('error', () => undefined);
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    return response;
  }

  function subscribe(
    query: string,
    { from = undefined as string | undefined, token = server.token, url = server.url } = {},
  ) {
    const client = createClient({
      url: `${url.replace('http', 'ws')}/graphql`,
      webSocketImpl: WebSocket,
      connectionParams: { token },
      retryAttempts: 0,
    });
    onTestFinished(() => client.terminate());
    return client.iterate<{ watch: { event: Event | null } }>({ query, variables: { from } });
  }

  async function nextEvent(subscription: ReturnType<typeof subscribe>) {
    for (;;) {
      const { event } = (await subscription.next()).value.data.watch;
      if (event) return event;
    }
  }

  it.runIf(IS_THOROUGH)(
    'shows a watcher that reconnects at random, to either process, each write once and in order',
    async () => {
      const [writes, writers] = [5000, 20];
      const urls = [server.url, (await server.anotherApi()).url];
      const clients = urls.map((url) => new Client({ url, token: server.token }));
      const start = await now();
      const hops = fc.sample(fc.tuple(fc.nat(1), fc.noBias(fc.integer({ min: 1, max: 100 }))), {
        seed: 6,
        numRuns: writes,
      });
      const seen: Event[] = [];
      const watching = async () => {
        for (const [which, length] of hops) {
          const goal = Math.min(seen.length + length, writes);
          const resourceVersion = seen.at(-1)?.resourceVersion ?? start;
          for await (const event of clients[which]!.watch({ resourceVersion })) {
            if (seen.push(event) === goal) break;
          }
          if (goal === writes) return;
        }
      };
      const namesOf = (writer: number) =>
        Array.from({ length: writes / writers }, (_, n) => `w${writer}-${n}`);
      const writing = Array.from({ length: writers }, async (_, writer) => {
        // Each field is a write with its own transaction, at far less cost than a request each.
        for (const names = namesOf(writer); names.length > 0;) {
          const fields = names
            .splice(0, 50)
            .map((name, n) => `w${n}: createRepository(name: "${name}") { name }`);
          const answer = await fetch(`${urls[writer % 2]}/graphql`, {
            method: 'POST',
            headers: { authorization, 'content-type': 'application/json' },
            body: JSON.stringify({ query: `mutation { ${fields.join(' ')} }` }),
          });
          expect(await answer.json()).not.toHaveProperty('errors');
        }
      });
      await Promise.all([watching(), ...writing]);

      expect(seen.map(({ resourceVersion }) => +resourceVersion - +start)).toEqual(
        Array.from({ length: writes }, (_, n) => n + 1),
      );
      expect(await now()).toBe(seen.at(-1)!.resourceVersion);
      const targets = seen.map(({ target }) => target);
      for (let writer = 0; writer < writers; writer++) {
        expect(targets.filter((name) => name.startsWith(`w${writer}-`))).toEqual(namesOf(writer));
      }
    },
    900_000,
  );

  it('resumes from Last-Event-ID, and sends bookmarks while idle', async () => {
    const from = await now();
    await create('resumed');
    const to = await now();
    const response = await stream('?resourceVersion=0', { 'last-event-id': from });
    expect(response.headers['content-type']).toBe('text/event-stream');
    let body = '';
    response.on('data', (chunk) => (body += chunk));
    await eventually(() => expect(body.split('\n\n').length).toBeGreaterThan(3));
    const bookmark = (id: string) =>
      `id: ${id}\nevent: bookmark\ndata: {"resourceVersion":"${id}"}`;
    expect(body.split('\n\n').slice(0, 3)).toEqual([
      bookmark(from),
      expect.stringMatching(`^id: ${to}\nevent: change\ndata: {.*"target":"resumed".*}$`),
      bookmark(to),
    ]);
  });

  it.each([
    ['resourceVersion=99999999', {}, 410, 'RESOURCE_VERSION_EXPIRED'],
    ['resourceVersion=-1', {}, 400, 'INVALID_INPUT'],
    ['action=published', {}, 400, 'INVALID_INPUT'],
    ['repo=a', {}, 400, 'INVALID_INPUT'],
    ['', { authorization: '' }, 401, 'UNAUTHENTICATED'],
  ])('refuses ?%s %j with %i', async (query, headers, status, code) => {
    const answer = await server.rest('GET', `/watch?${query}`, undefined, headers);
    expect(answer).toMatchObject({ status, body: { code } });
  });

  it('serves a GraphQL subscription, and nothing else, on a WebSocket', async () => {
    const from = await now();
    await create('subscribed');
    expect(await nextEvent(subscribe(WATCH, { from }))).toEqual({
      action: 'repository.created',
      target: 'subscribed',
    });
    const refusal = (code: string) => [{ extensions: { code } }];
    await expect(subscribe(WATCH, { from: '99999999' }).next()).rejects.toMatchObject(
      refusal('RESOURCE_VERSION_EXPIRED'),
    );
    for (const query of ['{ whoami { name } }', 'subscription {', 'subscription { other }']) {
      await expect(subscribe(query).next()).rejects.toMatchObject(refusal('INVALID_INPUT'));
    }
    await expect(subscribe(WATCH, { token: 'wrong' }).next()).rejects.toMatchObject({ code: 4403 });
    expect((await server.graphql(WATCH)).body.errors).toMatchObject(refusal('INVALID_INPUT'));
  });

  it('answers a request that offers another upgrade as if it had not', async () => {
    const headers = {
      authorization,
      connection: 'upgrade',
      upgrade: 'h2c',
      'content-type': 'application/json',
    };
    const sent = request(`${server.url}/api/v1/repositories`, { method: 'POST', headers });
    const [response] = await once(sent.end('{"name": "h2c"}'), 'response');
    expect(JSON.parse(await text(response))).toMatchObject({ name: 'h2c' });
  });

  it('ends both kinds of stream when the token is revoked', async () => {
    const { id, secret } = await server.client.call('createToken', { name: 'brief' });
    const subscription = subscribe(WATCH, { token: secret! });
    await subscription.next();
    let revoked: Promise<unknown> | undefined;
    const onBookmark = () => void (revoked ??= server.client.call('revokeToken', { id }));
    const watcher = new Client({ url: server.url, token: secret! });
    await expect(watcher.watch({}, { onBookmark }).next()).rejects.toMatchObject({
      code: 'UNAUTHENTICATED',
    });
    await expect(nextEvent(subscription)).rejects.toMatchObject([
      { extensions: { code: 'UNAUTHENTICATED' } },
    ]);
  });

  it('prints events with `stemma watch`', async () => {
    const from = await now();
    await create('other');
    await create('printed');
    const cli = new StemmaProcess(
      ['watch', 'printed', '--from', from, '--action', 'repository.*', '-o', 'json'],
      {
        STEMMA_URL: server.url,
        STEMMA_TOKEN: server.token,
      },
    );
    onTestFinished(async () => void (await cli.stop()));
    const [line] = await cli.printed(/^.*\n/);
    expect(JSON.parse(line)).toMatchObject({ action: 'repository.created', target: 'printed' });
  });

  it("posts from the worker's process, and keeps the secret out of the database and the logs", async () => {
    const { url, requests } = await receiver();
    const { secret } = await server.cliJson(
      'webhook',
      'create',
      'chat',
      url,
      '--filter-repository',
      'posted',
    );
    await create('posted');
    await eventually(() => expect(requests).toHaveLength(1));
    const stored = await server.sql(
      `SELECT each::text FROM webhooks each UNION ALL SELECT each::text FROM operations each`,
    );
    expect(JSON.stringify(stored) + server.api!.stderr + server.worker!.stderr).not.toContain(
      secret.slice(6),
    );
    await server.client.call('deleteWebhook', { name: 'chat' });
  });

  it('goes on when the connection that listens is lost', async () => {
    const events = server.client.watch({ resourceVersion: await now() });
    onTestFinished(async () => void (await events.return(undefined)));
    await create('before-loss');
    expect((await events.next()).value.target).toBe('before-loss');
    const ended = await server.sql(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
      WHERE datname = current_database() AND query LIKE 'LISTEN "stemma%'`);
    expect(ended).not.toEqual([]);
    await create('after-loss');
    expect((await events.next()).value.target).toBe('after-loss');
  });

  it('drops a reader that takes nothing, and shuts down with streams open', async () => {
    const { api, url } = await server.anotherApi();
    const from = await now();
    // More than the sockets' buffers hold.
    await server.sql(`WITH counter AS (UPDATE event_counter SET last = last + 1000 RETURNING last)
      INSERT INTO events (number, at, actor, action, target, detail)
      SELECT last - n, now(), 'admin', 'test.filled', 'x', to_json(repeat('x', 20000))
      FROM counter, generate_series(0, 999) n`);
    const stalled = await stream(`?resourceVersion=${from}`, {}, url);
    const closed = new Promise((resolve) => stalled.socket.on('close', resolve));
    // A write is how a client that doesn't read learns that the other end has gone.
    const nudge = setInterval(() => stalled.socket.write('\r\n'), 200);
    await closed.finally(() => clearInterval(nudge));

    await stream(`?resourceVersion=${from}`, {}, url);
    const unused = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => undefined);
    await once(unused, 'connect');
    const idle = text(await stream('', {}, url));
    const subscription = subscribe(WATCH, { url });
    await subscription.next();
    expect((await api.stop()).code).toBe(0);
    expect(await idle).toMatch(/event: bookmark/);
    await expect(nextEvent(subscription)).rejects.toMatchObject({ code: 1001 });
  });
});
