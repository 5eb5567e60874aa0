import type { JournalAction } from '#contract/actions.js';
import type { AuditFilter } from '#contract/activity.js';
import type { PackageKey } from '#core/lifecycle/refs.js';
import { columnsOf, type RecordOf } from '#platform/database/columns.js';
import { OPERATIONS_CHANNEL } from '#platform/database/listener.js';
import { newestFirst, readPage, type Page, type PageRequest } from '#platform/database/paging.js';
import { allOf, equals, inspectable, join, sql, type Sql } from '#platform/database/sql.js';
import { defineStore } from '../db.js';
import type { Author } from '../rights/author.js';
import { within } from '../rights/reach.js';
import { AuditRecordEntity, EventEntity } from './entities.js';

/** This notification tells of new events. It carries none: readers go to the table. */
export const NEW_EVENTS = 'events';

export type AuditEntry = RecordOf<AuditRecordEntity>;

/** An entry is one change. It becomes an audit record and an event. */
export interface JournalEntry {
  /** It names the object's kind, and what happened to it: `revision.published`. */
  readonly action: JournalAction;
  readonly target: string;
  readonly repository?: string;
  readonly package?: string;
  readonly detail?: Readonly<Record<string, unknown>>;
}

const ENTRY_COLUMNS = columnsOf(EventEntity, 'number', 'at', 'actor');

const NEWEST_FIRST = newestFirst<AuditEntry>('audit', sql`id`, (row) => row.id);

/** The user of a token or a membership is named only in the detail. */
const SEARCHED = sql`concat_ws(' ', actor, target, repository || coalesce('/' || package, ''),
  CASE WHEN split_part(action, '.', 1) IN ('token', 'group') THEN ${inspectable(sql`detail`)} ->> 'user' END)`;

function auditCondition({
  search,
  actor,
  action,
  repository,
  package: path,
  since,
  until,
}: AuditFilter): Sql {
  const actionOrKind = action?.includes('.') ? sql`action` : sql`split_part(action, '.', 1)`;
  const area = repository ? [{ repository, path: path ?? null }] : undefined;
  return allOf([
    search ? sql`strpos(lower(${SEARCHED}), lower(${search})) > 0` : undefined,
    equals(sql`actor`, actor),
    equals(actionOrKind, action),
    within(area, sql`repository`, sql`package`),
    since ? sql`at >= ${new Date(since)}` : undefined,
    until ? sql`at < ${new Date(until)}` : undefined,
  ]);
}

/** A span takes the records under one of a package's names: all of them, unless it has bounds. */
export interface HistorySpan extends PackageKey {
  readonly afterRecord?: string;
  readonly lastRecord?: string;
  readonly since?: Date | null;
}

function isInSpan({ repository, package: name, afterRecord, lastRecord, since }: HistorySpan): Sql {
  return allOf([
    sql`repository = ${repository} AND package = ${name}`,
    afterRecord ? sql`id > ${afterRecord}` : undefined,
    lastRecord ? sql`id <= ${lastRecord}` : undefined,
    since ? sql`at >= ${since}` : undefined,
  ]);
}

export const journalStore = defineStore((db) => ({
  /** It numbers the events under a lock that lasts until commit, so it must come last. */
  append({ actor, requestId }: Author, at: Date, entries: readonly JournalEntry[]) {
    const rows = entries.map(
      ({ repository = null, package: name = null, detail = {}, ...rest }) => {
        return { ...rest, repository, package: name, detail };
      },
    );
    const { columns, given } = db.repository(AuditRecordEntity).batch(ENTRY_COLUMNS, rows);
    // The counter stays locked until commit, so events become visible in the order of their numbers.
    return db.runFor(
      entries,
      sql`WITH audited AS (
            INSERT INTO audit_records (at, actor, request_id, ${columns})
            SELECT ${at}, ${actor}, ${requestId}, * FROM ${given} RETURNING *
          ), counter AS (
            UPDATE event_counter SET last = last + (SELECT count(*) FROM audited)
            RETURNING last, pg_notify(${OPERATIONS_CHANNEL}, ${NEW_EVENTS})
          )
          INSERT INTO events (number, at, actor, ${columns})
          SELECT last + 1 - row_number() OVER (ORDER BY id DESC), at, actor, ${columns}
          FROM audited, counter`,
    );
  },
  /** A history holds the kinds of event that the viewers of a package and its revisions see. */
  listHistory(spans: readonly HistorySpan[], page: PageRequest): Promise<Page<AuditEntry>> {
    const select = sql`SELECT * FROM audit_records WHERE (${join(spans.map(isInSpan), ' OR ')})
      AND split_part(action, '.', 1) IN ('package', 'revision')`;
    return readPage(db, select, NEWEST_FIRST, page);
  },
  listAudit(filter: AuditFilter, page: PageRequest): Promise<Page<AuditEntry>> {
    const select = sql`SELECT * FROM audit_records WHERE ${auditCondition(filter)}`;
    return readPage(db, select, NEWEST_FIRST, page);
  },
}));
