/** Keyset paging: a cursor holds the sort key of the last item that was given. */
import { invalidInput } from '#application/input.js';
import type { Page, PageRequest } from '#application/ports/store.js';
import { sql, type Session, type Sql } from './sql.js';

export interface Order<Row> {
  /** Names the list, so that another's cursor is refused. */
  readonly name: string;
  readonly by: Sql;
  readonly keyOf: (row: Row) => string;
  readonly keyPattern: RegExp;
  /** The condition for rows that follow the key. */
  readonly after: (key: string) => Sql;
}

export function byName<Row extends { name: string }>(name: string): Order<Row> {
  return {
    name,
    by: sql`name`,
    keyOf: (row) => row.name,
    keyPattern: /^[^\0]+$/,
    after: (key) => sql`name > ${key}`,
  };
}

export function newestFirst<Row>(
  name: string,
  column: Sql,
  keyOf: (row: Row) => string,
): Order<Row> {
  return {
    name,
    by: sql`${column} DESC`,
    keyOf,
    keyPattern: /^\d{1,18}$/,
    after: (key) => sql`${column} < ${key}`,
  };
}

function readCursor<Row>(order: Order<Row>, cursor: string): string {
  const text = Buffer.from(cursor, 'base64url').toString();
  const key = text.slice(order.name.length + 1);
  if (text.startsWith(`${order.name}:`) && order.keyPattern.test(key)) return key;
  throw invalidInput('cursor', 'is not one that this list gave');
}

/** `select` ends in a WHERE clause. */
export async function readPage<Row>(
  session: Session,
  select: Sql,
  order: Order<Row>,
  { limit, cursor }: PageRequest,
): Promise<Page<Row>> {
  const after = cursor ? order.after(readCursor(order, cursor)) : sql`true`;
  const rows = await session.rows<Row>(
    sql`${select} AND ${after} ORDER BY ${order.by} LIMIT ${limit + 1}`,
  );
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  const next = last && Buffer.from(`${order.name}:${order.keyOf(last)}`).toString('base64url');
  return { items: rows.slice(0, limit), next: next ?? null };
}
