import { defineStore } from '#kernel/db.js';
import { columnList, columnsOf } from '#platform/database/columns.js';
import { byName, readPage, type Page, type PageRequest } from '#platform/database/paging.js';
import { sql } from '#platform/database/sql.js';
import { WebhookEntity } from './entities.js';
import type { WebhookRecord } from './records.js';

const SHOWN = columnsOf(WebhookEntity, 'sealedSecret', 'position');
const COLUMNS = columnList(SHOWN);

export const TAKEN_BY_ALL = sql`(SELECT min(position) FROM webhooks)`;

const ownerOf = (name: string): string => `webhook ${name}`;

export const webhookStore = defineStore((db) => {
  const { secrets } = db;
  const webhooks = db.repository(WebhookEntity);
  return {
    find: (name: string): Promise<WebhookRecord | undefined> =>
      webhooks.findOne({ name }, { select: SHOWN }),
    lock: (name: string): Promise<WebhookRecord | undefined> =>
      db.first(sql`SELECT ${COLUMNS} FROM webhooks WHERE name = ${name} FOR NO KEY UPDATE`),
    list: (page: PageRequest): Promise<Page<WebhookRecord>> =>
      readPage(db, sql`SELECT ${COLUMNS} FROM webhooks WHERE true`, byName('webhooks'), page),
    /** The webhook takes the events from now on. It gives false if the name is taken. */
    insert(webhook: WebhookRecord, secret: string): Promise<boolean> {
      const { given } = webhooks.batch(SHOWN, [webhook]);
      return db.hasRows(
        sql`INSERT INTO webhooks (${COLUMNS}, sealed_secret, position)
            SELECT *, ${secrets.seal(secret, ownerOf(webhook.name))}, (SELECT last FROM event_counter)
            FROM ${given} ON CONFLICT DO NOTHING RETURNING 1`,
      );
    },
    update: ({ name, url, filter, paused, version }: WebhookRecord) =>
      webhooks.update({ name }, { url, filter, paused, version }),
    delete: (name: string) => webhooks.delete({ name }),
    async secretOf(name: string): Promise<string | undefined> {
      const [sealed] = await webhooks.values('sealedSecret', { name });
      return sealed && secrets.open(sealed, ownerOf(name));
    },
    setSecret: (name: string, secret: string) =>
      webhooks.update({ name }, { sealedSecret: secrets.seal(secret, ownerOf(name)) }),
    repositoriesAmong: (names: readonly string[]): Promise<string[]> =>
      db.valuesFor(names, sql`SELECT name FROM repositories WHERE name = ANY(${names})`),
    /** It gives the names of the webhooks that have events to take. */
    behind: (): Promise<string[]> =>
      db.values(sql`SELECT name FROM webhooks WHERE position < (SELECT last FROM event_counter)`),
    /** It locks the webhook, unless another has. `position` is the last event that it has taken. */
    async claim(
      name: string,
    ): Promise<(WebhookRecord & { readonly position: number }) | undefined> {
      const row = await db.first<WebhookRecord & { position: string }>(
        sql`SELECT ${COLUMNS}, position FROM webhooks WHERE name = ${name}
            FOR NO KEY UPDATE SKIP LOCKED`,
      );
      return row && { ...row, position: Number(row.position) };
    },
    advance: (name: string, last: number) => webhooks.update({ name }, { position: String(last) }),
  };
});
