import { LessThan, Not } from 'typeorm';
import { defineStore } from '#kernel/db.js';
import { columnsOf, matching } from '#platform/database/columns.js';
import { newestFirst, readPage, type PageRequest } from '#platform/database/paging.js';
import { sql, type Sql } from '#platform/database/sql.js';
import { defineJob } from '#platform/queue/job.js';
import { DeliveryEntity, type DeliveryState } from './entities.js';
import type { DeliveryRecord, NewDelivery } from './records.js';

/** A worker posts to eight webhooks at once, and a receiver that hangs holds up no write. */
export const webhookJob = defineJob<{ readonly name: string }>('webhook', { slots: () => 8 });

const NEWEST_FIRST = newestFirst<DeliveryRecord>('deliveries', sql`id`, (row) => row.id);

/** Only one index has this order, so the planner can't choose to walk through the finished ones. */
function firstInLine(webhook: string): Sql {
  return sql`(
    SELECT * FROM webhook_deliveries
    WHERE webhook = ${webhook} AND state = 'Pending'
      AND manual >= (SELECT paused FROM webhooks WHERE name = ${webhook})
    ORDER BY manual DESC, id LIMIT 1
  ) AS first`;
}

function endOf(state: DeliveryState, direction: Sql): Sql {
  return sql`(SELECT webhook, state, attempts FROM webhook_deliveries
    WHERE webhook = w.name AND state = ${state} AND manual = m.manual ORDER BY id ${direction} LIMIT 1)`;
}

/**
 * A webhook's pending deliveries form a line: the manual ones, then the others, oldest first. While
 * it is paused, only the manual ones are in it.
 */
export const deliveryStore = defineStore((db) => ({
  find: (webhook: string, id: string): Promise<DeliveryRecord | undefined> =>
    db.repository(DeliveryEntity).findOne({ webhook, id }),
  list(filter: { webhook: string; state?: DeliveryState }, page: PageRequest) {
    const condition = matching(filter, ['webhook', 'state']);
    const select = sql`SELECT * FROM webhook_deliveries WHERE ${condition}`;
    return readPage<DeliveryRecord>(db, select, NEWEST_FIRST, page);
  },
  add(deliveries: readonly NewDelivery[]): Promise<string[]> {
    const keys = columnsOf(DeliveryEntity, 'id', 'state', 'attempts', 'dueAt', 'createdAt');
    const { columns, given } = db.repository(DeliveryEntity).batch(keys, deliveries);
    return db.valuesFor(
      deliveries,
      sql`INSERT INTO webhook_deliveries (state, attempts, due_at, created_at, ${columns})
          SELECT 'Pending', '[]', now(), now(), * FROM ${given} RETURNING id`,
    );
  },
  /** It gives the attempts of the few deliveries among which each webhook's latest must be. */
  lastTried: (names: readonly string[]) =>
    db.rowsFor<Pick<DeliveryRecord, 'webhook' | 'state' | 'attempts'>>(
      names,
      sql`SELECT d.* FROM unnest(${names}::text[]) AS w (name), unnest(ARRAY[true, false]) AS m (manual),
            LATERAL (${endOf('Succeeded', sql`DESC`)} UNION ALL ${endOf('Failed', sql`DESC`)}
                     UNION ALL ${endOf('Pending', sql`ASC`)}) AS d`,
    ),
  /** It gives the first in line, if its time has come. */
  due: (webhook: string): Promise<DeliveryRecord | undefined> =>
    db.first(sql`SELECT * FROM ${firstInLine(webhook)} WHERE due_at <= now()`),
  /** It does nothing if another run of the job has recorded this attempt. */
  update: (
    { id, state, attempts }: Pick<DeliveryRecord, 'id' | 'state' | 'attempts'>,
    dueInMs: number,
  ) =>
    db.run(
      sql`UPDATE webhook_deliveries SET state = ${state}, attempts = ${JSON.stringify(attempts)},
            due_at = now() + ${dueInMs} * interval '1 ms'
          WHERE id = ${id} AND json_array_length(attempts) < ${attempts.length}`,
    ),
  /** It ends the wait of a delivery that is to be tried again. */
  hasten: (webhook: string) =>
    db.run(
      sql`UPDATE webhook_deliveries SET due_at = now()
          WHERE webhook = ${webhook} AND state = 'Pending' AND due_at > now()`,
    ),
  /** It sets the webhook's job for when the first in line is due. The caller holds its lock. */
  schedule(webhook: string) {
    const key = `${webhookJob.name} ${webhook}`;
    // The key keeps one job waiting, and the queue's name keeps it from overtaking a running one.
    return db.run(
      sql`SELECT graphile_worker.add_job(${webhookJob.name}, ${JSON.stringify({ name: webhook })}::json,
            queue_name => ${key}, job_key => ${key}, run_at => greatest(due_at, now()))
          FROM ${firstInLine(webhook)}`,
    );
  },
  /** It deletes the deliveries that ended before then, and fails those pending since then. */
  async prune(before: Date) {
    await db.repository(DeliveryEntity).delete({ dueAt: LessThan(before), state: Not('Pending') });
    await db.run(
      sql`UPDATE webhook_deliveries SET state = 'Failed', due_at = now()
          WHERE due_at < ${before} AND state = 'Pending'`,
    );
  },
}));
