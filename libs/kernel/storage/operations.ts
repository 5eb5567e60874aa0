import { LessThan, Not } from 'typeorm';
import { ProblemError } from '#contract/errors.js';
import type { Attempt } from '#platform/attempts.js';
import type { Contents } from '#platform/contents/manifest.js';
import type { RecordOf } from '#platform/database/columns.js';
import { OPERATIONS_CHANNEL } from '#platform/database/listener.js';
import { sql } from '#platform/database/sql.js';
import { defineStore } from '../db.js';
import { outlineRows, readContents } from './content-rows.js';
import { OperationEntity } from './entities.js';
import { partStore } from './parts.js';

export type OperationRecord = RecordOf<OperationEntity>;

export const operationStore = defineStore((db) => {
  const operations = db.repository(OperationEntity);
  return {
    find: (id: string): Promise<OperationRecord | undefined> => operations.findOne({ id }),
    /** A pending operation holds its plan, which may be megabytes that no waiter needs. */
    findFinished: (id: string): Promise<OperationRecord | undefined> =>
      operations.findOne({ id, state: Not('Pending') }),
    /** It waits for any other transaction that has claimed the key, then gives what was stored. */
    async claimKey(actor: string, key: string): Promise<OperationRecord | undefined> {
      await db.run(sql`SELECT pg_advisory_xact_lock(hashtext(${actor}), hashtext(${key}))`);
      return operations.findOne({ actor, idempotencyKey: key });
    },
    /** Uploads stay out of the blobs until the write succeeds. */
    async insert(operation: OperationRecord, uploads?: Contents) {
      await operations.insert(operation);
      if (!uploads?.size) return;
      const outlines = await partStore(db).outlineWithStored(uploads);
      await db.run(
        sql`INSERT INTO uploads (operation_id, hash, bytes, parts)
            SELECT ${operation.id}::uuid, * FROM (${outlineRows(outlines)}) AS contents`,
      );
    },
    uploads: (id: string): Promise<Contents> =>
      readContents(db, sql`SELECT hash, bytes, parts FROM uploads WHERE operation_id = ${id}`),
    /** It gives false if the operation is no longer pending: another run of its job was first. */
    lockPending: (id: string) =>
      db.hasRows(sql`SELECT FROM operations WHERE id = ${id} AND state = 'Pending' FOR UPDATE`),
    /** It ends a pending operation, and wakes those who wait for it. */
    finish(id: string, outcome: Attempt<object>) {
      const ending =
        outcome instanceof ProblemError
          ? sql`state = 'Failed', error = ${JSON.stringify(outcome.toProblem())}`
          : sql`state = 'Succeeded', result = ${JSON.stringify(outcome)}`;
      return db.run(
        sql`WITH used AS (DELETE FROM uploads WHERE operation_id = ${id})
            UPDATE operations SET plan = NULL, ${ending} WHERE id = ${id}
            RETURNING pg_notify(${OPERATIONS_CHANNEL}, id::text)`,
      );
    },
    /** It frees the idempotency key, so that a retry runs afresh. */
    releaseKey: (id: string) => operations.update({ id }, { idempotencyKey: null }),
    deleteFinished: (before: Date) =>
      operations.delete({ createdAt: LessThan(before), state: Not('Pending') }),
  };
});
