import { z } from 'zod';
import { address, Json, pageOf, paging, RepositoryName, Secret, Timestamp } from './common.js';
import { eventFilter } from './events.js';
import { mutation, query } from './operation.js';
import { CurrentVersion, versioned } from './versions.js';

const name = RepositoryName.describe("The webhook's name");

const url = address(2000)
  .refine(
    (text) =>
      /^https?:\/\/[^/@?#\\]+([/?][^#]*)?$/.test(text) &&
      /^[!-~]+$/.test(text) &&
      URL.canParse(text),
    'must be an http or https URL in ASCII, with no credentials or fragment',
  )
  .describe('Where events are posted');

const filter = z.strictObject(eventFilter).meta({ id: 'EventFilterInput' });
const paused = z.boolean().describe('Events wait until it is resumed');

export const Webhook = z
  .object({
    name: z.string(),
    url: z.string(),
    filter: z
      .object({
        repository: z.string().optional(),
        package: z.string().optional(),
        action: z.array(z.string()).optional(),
      })
      .meta({ id: 'EventFilter' }),
    paused: z.boolean(),
    failure: z
      .string()
      .nullable()
      .default(null)
      .describe('What its latest attempt met with, if that failed'),
    lacksRepository: z
      .boolean()
      .default(false)
      .describe("Its filter's repository doesn't exist yet"),
    version: CurrentVersion,
    createdAt: Timestamp,
  })
  .meta({ id: 'Webhook' });
export type Webhook = z.infer<typeof Webhook>;

const WebhookWithSecret = Webhook.extend({ secret: Secret }).meta({ id: 'WebhookWithSecret' });

const DeliveryState = z.enum(['Pending', 'Succeeded', 'Failed']);

const DeliveryAttempt = z
  .object({
    at: Timestamp,
    durationMs: z.int(),
    status: z.int().nullable().describe("The answer's HTTP status"),
    response: z.string().nullable().describe("The first 1,024 bytes of the answer's body"),
    error: z.string().nullable().describe('Why there was no answer'),
  })
  .meta({ id: 'DeliveryAttempt' });

export const Delivery = z
  .object({
    id: z.string(),
    webhook: z.string(),
    messageId: z.string().describe('The webhook-id header. A redelivery keeps it'),
    action: z.string(),
    payload: Json,
    manual: z.boolean().describe('A ping or a redelivery'),
    state: DeliveryState,
    attempts: z.array(DeliveryAttempt),
    nextAttemptAt: Timestamp.nullable().describe('Set while it waits to be tried again'),
    createdAt: Timestamp,
  })
  .meta({ id: 'WebhookDelivery' });
export type Delivery = z.infer<typeof Delivery>;

const oneWebhook = z.strictObject({ name });
const oneDelivery = z.strictObject({
  name,
  id: z
    .string()
    .regex(/^\d{1,18}$/, 'must be a number')
    .describe("The delivery's id"),
});

export const webhookOperations = {
  createWebhook: mutation({
    summary: 'Have events posted to a URL, and get the secret that signs them',
    input: z.strictObject({ name, url, filter: filter.optional(), paused: paused.optional() }),
    output: WebhookWithSecret,
    errors: ['ALREADY_EXISTS', 'NOT_CONFIGURED'],
    permission: 'administer',
    http: 'POST /webhooks',
    cli: 'webhook create <name> <url>',
  }),
  getWebhook: query({
    summary: 'Show a webhook',
    input: oneWebhook,
    output: Webhook,
    errors: ['NOT_FOUND'],
    permission: 'administer',
    http: 'GET /webhooks/:name',
    cli: 'webhook get <name>',
  }),
  listWebhooks: query({
    summary: 'List webhooks',
    input: z.strictObject(paging),
    output: pageOf('WebhookPage', Webhook),
    errors: [],
    permission: 'administer',
    http: 'GET /webhooks',
    cli: 'webhook list',
  }),
  updateWebhook: mutation({
    summary: "Change a webhook's URL, replace its filter, or pause or resume it",
    input: z.strictObject({
      name,
      ...versioned,
      url: url.optional(),
      filter: filter.optional(),
      paused: paused.optional(),
    }),
    output: Webhook,
    errors: ['NOT_FOUND', 'STALE_VERSION'],
    permission: 'administer',
    http: 'PATCH /webhooks/:name',
    cli: 'webhook update <name>',
  }),
  rotateWebhookSecret: mutation({
    summary: "Replace a webhook's secret",
    input: oneWebhook.extend(versioned),
    output: WebhookWithSecret,
    errors: ['NOT_FOUND', 'NOT_CONFIGURED', 'STALE_VERSION'],
    permission: 'administer',
    http: 'POST /webhooks/:name/rotate-secret',
    cli: 'webhook rotate-secret <name>',
  }),
  deleteWebhook: mutation({
    summary: 'Delete a webhook, with its deliveries',
    input: oneWebhook.extend(versioned),
    output: Webhook,
    errors: ['NOT_FOUND', 'STALE_VERSION'],
    permission: 'administer',
    http: 'DELETE /webhooks/:name',
    cli: 'webhook delete <name>',
  }),
  pingWebhook: mutation({
    summary: 'Queue a test message, ahead of the events that wait',
    input: oneWebhook,
    output: Delivery,
    errors: ['NOT_FOUND'],
    permission: 'administer',
    http: 'POST /webhooks/:name/ping',
    cli: 'webhook ping <name>',
  }),
  listWebhookDeliveries: query({
    summary: "List a webhook's deliveries, newest first",
    input: z.strictObject({
      name,
      state: DeliveryState.optional().describe('Only deliveries in this state'),
      ...paging,
    }),
    output: pageOf('WebhookDeliveryPage', Delivery),
    errors: ['NOT_FOUND'],
    permission: 'administer',
    http: 'GET /webhooks/:name/deliveries',
    cli: 'webhook deliveries <name>',
  }),
  getWebhookDelivery: query({
    summary: 'Show a delivery, with its payload and attempts',
    input: oneDelivery,
    output: Delivery,
    errors: ['NOT_FOUND'],
    permission: 'administer',
    http: 'GET /webhooks/:name/deliveries/:id',
    cli: 'webhook delivery <name> <id>',
  }),
  redeliverWebhook: mutation({
    summary: "Queue a delivery's message once more, ahead of the events that wait",
    input: oneDelivery,
    output: Delivery,
    errors: ['NOT_FOUND'],
    permission: 'administer',
    http: 'POST /webhooks/:name/deliveries/:id/redeliver',
    cli: 'webhook redeliver <name> <id>',
  }),
};
