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

interface Cursor {
  readonly resourceVersion: string;
  readonly key: string;
}

function readCursor<Row>(order: Order<Row>, cursor: string): Cursor {
  const text = Buffer.from(cursor, 'base64url').toString();
  const [, resourceVersion = '', rest = ''] = /^(\d{1,15}):(.*)$/s.exec(text) ?? [];
  const key = rest.slice(order.name.length + 1);
  if (rest.startsWith(`${order.name}:`) && order.keyPattern.test(key)) {
    return { resourceVersion, key };
  }
  throw invalidInput('cursor', 'is not one that this list gave');
}

function writeCursor<Row>(order: Order<Row>, { resourceVersion, key }: Cursor): string {
  return Buffer.from(`${resourceVersion}:${order.name}:${key}`).toString('base64url');
}

/** In one statement, so that the rows hold exactly the changes that the counter has counted. */
async function readWithVersion<Row>(
  session: Session,
  select: Sql,
): Promise<{ rows: Row[]; version: string }> {
  const found = await session.rows<{ placeInPage: string | null; lastEvent: string }>(
    sql`SELECT page.*, counter.last AS last_event FROM event_counter AS counter
        LEFT JOIN (SELECT *, row_number() OVER () AS place_in_page FROM (${select}) AS chosen) AS page
        ON true WHERE counter.id = 1 ORDER BY place_in_page`,
  );
  const rows = found.flatMap(({ placeInPage, lastEvent, ...row }) => (placeInPage ? [row] : []));
  return { rows: rows as Row[], version: found[0]?.lastEvent ?? '0' };
}

/** `select` ends in a WHERE clause. */
export async function readPage<Row>(
  session: Session,
  select: Sql,
  order: Order<Row>,
  { limit, cursor }: PageRequest,
): Promise<Page<Row>> {
  const from = cursor ? readCursor(order, cursor) : undefined;
  const after = from ? order.after(from.key) : sql`true`;
  const { rows, version } = await readWithVersion<Row>(
    session,
    sql`${select} AND ${after} ORDER BY ${order.by} LIMIT ${limit + 1}`,
  );
  // A watch from a later page's own version would miss changes to the pages before it.
  const resourceVersion = from?.resourceVersion ?? version;
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  const next = last ? writeCursor(order, { resourceVersion, key: order.keyOf(last) }) : null;
  return { items: rows.slice(0, limit), next, resourceVersion };
}
