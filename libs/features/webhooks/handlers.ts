import type { EventOf } from '#contract/actions.js';
import { ProblemError } from '#contract/errors.js';
import type { Delivery, Webhook, webhookOperations } from '#contract/webhooks.js';
import { groupBy } from '#core/group-by.js';
import { parseJson } from '#json/numbers.js';
import type { Db } from '#kernel/db.js';
import { checkFilter } from '#kernel/events/filter.js';
import type { Handlers } from '#kernel/operations/handlers.js';
import { advanceVersion, nextVersion } from '#kernel/storage/versions.js';
import type { Transaction } from '#kernel/transaction.js';
import { only } from '#platform/attempts.js';
import { pageView } from '#platform/database/paging.js';
import { notFound } from '#platform/input.js';
import { newSigningSecret } from '#platform/secrets.js';
import { deliveryStore } from './delivery-store.js';
import { newMessage, type Message } from './messages.js';
import type { DeliveryRecord, WebhookRecord } from './records.js';
import { webhookStore } from './store.js';

function failureIn(
  tried: readonly Pick<DeliveryRecord, 'state' | 'attempts'>[] = [],
): string | null {
  const [latest] = tried
    .flatMap(({ state, attempts }) => attempts.slice(-1).map((attempt) => ({ ...attempt, state })))
    .sort((a, b) => b.at.localeCompare(a.at));
  if (!latest || latest.state === 'Succeeded') return null;
  return latest.error ?? `HTTP ${latest.status}`;
}

async function views(db: Db, webhooks: readonly WebhookRecord[]): Promise<Webhook[]> {
  const names = webhooks.map(({ name }) => name);
  const tried = groupBy(await deliveryStore(db).lastTried(names), ({ webhook }) => webhook);
  const named = webhooks.flatMap(({ filter }) => filter.repository ?? []);
  const present = await webhookStore(db).repositoriesAmong(named);
  return webhooks.map(({ filter, createdAt, ...webhook }) => ({
    ...webhook,
    filter: { ...filter, action: filter.action && [...filter.action] },
    failure: failureIn(tried.get(webhook.name)),
    lacksRepository: filter.repository !== undefined && !present.includes(filter.repository),
    createdAt: createdAt.toISOString(),
  }));
}

async function view(db: Db, webhook: WebhookRecord): Promise<Webhook> {
  return only(await views(db, [webhook]));
}

function deliveryView({ body, dueAt, attempts, createdAt, ...rest }: DeliveryRecord): Delivery {
  const isWaiting = rest.state === 'Pending' && attempts.length > 0;
  return {
    ...rest,
    payload: parseJson(body),
    attempts: [...attempts],
    nextAttemptAt: isWaiting ? dueAt.toISOString() : null,
    createdAt: createdAt.toISOString(),
  };
}

async function get(db: Db, name: string, how: 'find' | 'lock'): Promise<WebhookRecord> {
  const webhook = await webhookStore(db)[how](name);
  if (!webhook) throw notFound(`webhook ${name}`);
  return webhook;
}

/** It locks a webhook for a change, and gives it with its next version. */
async function revise(db: Db, name: string, named: number | undefined): Promise<WebhookRecord> {
  const before = await get(db, name, 'lock');
  return { ...before, version: await advanceVersion(db, `The webhook ${name}`, before, named) };
}

async function getDelivery(db: Db, name: string, id: string): Promise<DeliveryRecord> {
  const delivery = await deliveryStore(db).find(name, id);
  if (!delivery) throw notFound(`delivery ${id} of the webhook ${name}`);
  return delivery;
}

function report(
  { db, record }: Transaction,
  event: EventOf<'webhook'>,
  webhook: WebhookRecord,
): Promise<Webhook> {
  const { name, url, filter, paused } = webhook;
  // The rest of a URL is often a credential, and events go to other webhooks.
  const detail = { origin: new URL(url).origin, filter, paused };
  record([{ action: `webhook.${event}`, target: name, detail }]);
  return view(db, webhook);
}

async function sendNow(
  { db, record }: Transaction,
  name: string,
  event: EventOf<'webhook'>,
  { messageId, action, body }: Message,
): Promise<Delivery> {
  const [id = ''] = await deliveryStore(db).add([
    { webhook: name, messageId, action, body, manual: true },
  ]);
  await deliveryStore(db).schedule(name);
  record([{ action: `webhook.${event}`, target: name, detail: { delivery: id, messageId } }]);
  return deliveryView(await getDelivery(db, name, id));
}

export const webhookHandlers: Handlers<keyof typeof webhookOperations> = {
  async createWebhook({ name, url, filter = {}, paused = false }, context) {
    checkFilter(filter, 'filter.');
    const version = await nextVersion(context.db);
    const webhook = { name, url, filter, paused, version, createdAt: context.now };
    const secret = newSigningSecret();
    if (!(await webhookStore(context.db).insert(webhook, secret))) {
      throw new ProblemError('ALREADY_EXISTS', `The webhook ${name} exists already.`);
    }
    return { ...(await report(context, 'created', webhook)), secret };
  },

  getWebhook: async ({ name }, { db }) => view(db, await get(db, name, 'find')),

  async listWebhooks(request, { db }) {
    const page = await webhookStore(db).list(request);
    return { ...page, items: await views(db, page.items) };
  },

  async updateWebhook({ name, version, ...given }, context) {
    const { db } = context;
    const before = await revise(db, name, version);
    const { url = before.url, filter = before.filter, paused = before.paused } = given;
    checkFilter(given.filter ?? {}, 'filter.');
    const webhook = { ...before, url, filter, paused };
    await webhookStore(db).update(webhook);
    await deliveryStore(db).hasten(name);
    await deliveryStore(db).schedule(name);
    return report(context, 'updated', webhook);
  },

  async rotateWebhookSecret({ name, version }, context) {
    const webhook = await revise(context.db, name, version);
    await webhookStore(context.db).update(webhook);
    const secret = newSigningSecret();
    await webhookStore(context.db).setSecret(name, secret);
    return { ...(await report(context, 'rotated', webhook)), secret };
  },

  async deleteWebhook({ name, version }, context) {
    const webhook = await revise(context.db, name, version);
    await webhookStore(context.db).delete(name);
    return report(context, 'deleted', webhook);
  },

  async pingWebhook({ name }, context) {
    await get(context.db, name, 'lock');
    return sendNow(context, name, 'pinged', newMessage('ping', context.now, { webhook: name }));
  },

  async listWebhookDeliveries({ name, state, ...page }, { db }) {
    await get(db, name, 'find');
    return pageView(await deliveryStore(db).list({ webhook: name, state }, page), deliveryView);
  },

  getWebhookDelivery: async ({ name, id }, { db }) => deliveryView(await getDelivery(db, name, id)),

  async redeliverWebhook({ name, id }, context) {
    await get(context.db, name, 'lock');
    return sendNow(context, name, 'redelivered', await getDelivery(context.db, name, id));
  },
};
