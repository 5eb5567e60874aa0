import { createHmac } from 'node:crypto';
import { expect, it, onTestFinished } from 'vitest';
import type { Input } from '#contract/operations.js';
import { webhookStore } from '#features/webhooks/store.js';
import { eventStore } from '#kernel/storage/events.js';
import { journalStore } from '#kernel/storage/journal.js';
import { eventually, receiver, type Received } from '../support/receiver.js';
import { as, problem, type Stemma } from './harness.js';
import { burst } from './watches.js';

function isSignedWith(secret: string | null, { headers, body }: Received): boolean {
  const key = Buffer.from(secret!.replace('whsec_', ''), 'base64');
  const signed = [headers['webhook-id'], headers['webhook-timestamp'], body].join('.');
  const signature = createHmac('sha256', key).update(signed).digest('base64');
  return headers['webhook-signature'] === `v1,${signature}`;
}

const targets = (requests: Received[]) => requests.map(({ body }) => JSON.parse(body).data.target);

export function webhookSuite(stemma: Stemma) {
  let count = 0;

  /** Its name is also that of the repository whose events it takes. */
  async function hook(url: string, more: Partial<Input<'createWebhook'>> = {}, call = as('admin')) {
    const name = more.name ?? `hook-${++count}`;
    const input = { name, url, filter: { repository: name }, ...more };
    const created = await stemma.call('createWebhook', input, call);
    onTestFinished(async () => void (await stemma.call('deleteWebhook', { name })));
    return { ...created, input };
  }

  const log = async (name: string) =>
    (await stemma.call('listWebhookDeliveries', { name })).items.toReversed();
  const states = async (name: string) => (await log(name)).map(({ state }) => state);
  const settled = (name: string, ...expected: string[]) =>
    eventually(async () => expect(await states(name)).toEqual(expected));

  it('posts the chosen events, signed, and shows the secret only once', async () => {
    const { url, requests } = await receiver();
    const call = { ...as('admin'), idempotencyKey: 'create a webhook' };
    const filter = { repository: 'signed', action: ['package.*'] };
    const { name, secret, input } = await hook(`${url}/private-path`, { filter }, call);
    await stemma.repository();
    await stemma.call('createRepository', { name: 'signed' });
    await stemma.draft('signed', 'app');
    await settled(name, 'Succeeded');
    const [request] = requests;
    expect(JSON.parse(request!.body)).toMatchObject({
      type: 'package.created',
      data: { target: 'signed/app', actor: 'admin' },
    });
    expect(isSignedWith(secret, request!)).toBe(true);

    const shown = JSON.stringify([
      await stemma.call('createWebhook', input, call),
      await stemma.call('listWebhooks', {}),
      await log(name),
    ]);
    expect(shown).not.toContain(secret!.slice(6));
    expect(JSON.stringify(await stemma.call('listAuditRecords', {}))).not.toMatch(
      /whsec_|private-path/,
    );

    const rotated = await stemma.call('rotateWebhookSecret', { name });
    expect(rotated.secret).not.toBe(secret);
    await eventually(async () => {
      await stemma.call('pingWebhook', { name });
      expect(isSignedWith(rotated.secret, requests.at(-1)!)).toBe(true);
    });
  });

  it('tries again under the same id, and keeps the order', async () => {
    const { url, requests } = await receiver((response, earlier) =>
      response.writeHead(earlier === 0 ? 503 : 204).end('busy\0'),
    );
    const { name } = await hook(url);
    await burst(stemma, name, 2);
    await settled(name, 'Succeeded', 'Succeeded');
    expect(targets(requests)).toEqual([`${name}/p0`, `${name}/p0`, `${name}/p1`]);
    const [first, second] = await log(name);
    expect(requests.map(({ headers }) => headers['webhook-id'])).toEqual(
      [first, first, second].map((each) => each!.messageId),
    );
    expect(first!.attempts).toMatchObject([{ status: 503, response: 'busy\0' }, { status: 204 }]);
  });

  it('waits longer each time, gives up in the end, and can redeliver', async () => {
    let status = 500;
    const { url, requests } = await receiver((response) => response.writeHead(status).end());
    const { name } = await hook(url);
    await burst(stemma, name, 1);
    const waits: number[] = [];
    const failed = await eventually(async () => {
      const [delivery] = await log(name);
      const { attempts, nextAttemptAt, state } = delivery!;
      if (nextAttemptAt && waits[attempts.length] === undefined) {
        waits[attempts.length] = Date.parse(nextAttemptAt) - Date.parse(attempts.at(-1)!.at);
        // An update ends the wait.
        await stemma.call('updateWebhook', { name });
      }
      expect(state).toBe('Failed');
      return delivery!;
    });
    expect(failed.attempts).toHaveLength(9);
    expect(waits.slice(4).map((ms) => Math.floor(ms / 120_000))).toEqual([1, 5, 15, 30, 60]);

    status = 200;
    await stemma.call('redeliverWebhook', { name, id: failed.id });
    await settled(name, 'Failed', 'Succeeded');
    expect(requests.at(-1)).toMatchObject({
      body: requests[0]!.body,
      headers: { 'webhook-id': failed.messageId },
    });
  });

  it('holds events while paused, but not a ping', async () => {
    const { url, requests } = await receiver();
    const { name } = await hook(url, { paused: true });
    await burst(stemma, name, 1);
    await settled(name, 'Pending');
    await stemma.call('pingWebhook', { name });
    await settled(name, 'Pending', 'Succeeded');
    await stemma.call('updateWebhook', { name, paused: false });
    await settled(name, 'Succeeded', 'Succeeded');
    expect(requests.map(({ body }) => JSON.parse(body).type)).toEqual(['ping', 'package.labelled']);
  });

  it('goes on with writes and other webhooks while receivers hang under 10,000 events', async () => {
    const [hanging, healthy] = [await receiver(() => undefined), await receiver()];
    // As many as the worker has slots for writes.
    await hook(hanging.url, { filter: { repository: 'fleet' } });
    await hook(hanging.url, { filter: { repository: 'fleet', package: 'p0' } });
    const repository = await stemma.repository();
    const { name } = await hook(healthy.url, { filter: { repository, action: ['revision.*'] } });
    await burst(stemma, 'fleet', 10_000);
    await eventually(() => expect(hanging.requests).toHaveLength(2));
    await stemma.draft(repository, 'app');
    await settled(name, 'Succeeded');
    expect(hanging.requests).toHaveLength(2);
  });

  it('prunes the log, but no event that a webhook has yet to take', async () => {
    const { url } = await receiver();
    const { name } = await hook(url, { paused: true });
    const keptSince = () => new Date(Date.now() + 60_000);
    await stemma.service.storage.transaction(async (db) => {
      await webhookStore(db).lock(name);
      const entry = { action: 'package.labelled', target: name, repository: name } as const;
      await journalStore(db).append({ actor: 'admin', requestId: 'test' }, new Date(0), [entry]);
      await eventStore(db).prune(new Date(Date.now() + 60_000));
    });
    await settled(name, 'Pending');
    await stemma.service.jobs.tidyUp(keptSince());
    expect(await states(name)).toEqual(['Failed']);
    await stemma.service.jobs.tidyUp(keptSince());
    expect(await states(name)).toEqual([]);
  });

  it.each(['ftp://127.0.0.1/', 'http://user:word@127.0.0.1/', 'http://', 'http://127.0.0.1/a\nb'])(
    'refuses the URL %j',
    async (url) => {
      await expect(stemma.call('createWebhook', { name: 'bad', url })).rejects.toMatchObject(
        problem('INVALID_INPUT', /^url/),
      );
    },
  );
}
