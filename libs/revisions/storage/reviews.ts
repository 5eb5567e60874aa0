import { defineStore, type Db } from '#kernel/db.js';
import { within } from '#kernel/rights/reach.js';
import { readPage, type Order, type Page, type PageRequest } from '#platform/database/paging.js';
import { allOf, equals, inspectable, sql, type Sql } from '#platform/database/sql.js';
import { CommentEntity, PackageEntity } from './entities.js';
import type { CommentRecord, InboxFilter, LabelHistory, RevisionRecord } from './records.js';
import { NEWEST_FIRST, selectRevisions } from './revisions.js';

const TURNS = sql`hashtext('stemma fleets and freezes')`;

const OLDEST_FIRST: Order<CommentRecord & { position: string }> = {
  name: 'comments',
  by: sql`position`,
  keyOf: (row) => row.position,
  keyPattern: /^\d{1,18}$/,
  after: (key) => sql`position > ${key}`,
};

/** This is `counts` in SQL. The lifecycle's condition is the partial index's, so only proposals are read. */
function inbox(db: Db, filter: InboxFilter): Sql {
  const { user, names, readable, approvable } = filter;
  const isDeletion = sql`r.lifecycle = 'DeletionProposed'`;
  const isRequested = sql`(r.reviewers ?| ${names}::text[])`;
  const isNamed = sql`(rule -> 'approvers' = '[]' OR rule -> 'approvers' ?| ${names}::text[])`;
  const isAuthor = sql`
    CASE WHEN ${isDeletion} THEN r.proposed_by = ${user} ELSE r.authors::jsonb ? ${user} END`;
  const ownApproval = sql`jsonb_build_array(jsonb_build_object(
    'by', ${user}::text, 'of', CASE WHEN ${isDeletion} THEN 'deletion' ELSE 'publication' END))`;
  const isWaiting = allOf([
    sql`(${isDeletion} OR r.parent_id IS NOT DISTINCT FROM p.latest_id)`,
    sql`r.approved_under IS DISTINCT FROM rule`,
    sql`NOT r.approvals::jsonb @> ${ownApproval}`,
    sql`((rule -> 'allowSelf')::boolean OR NOT ${isAuthor})`,
    sql`(${isRequested} OR ${isNamed} AND ${within(approvable, sql`r.repository`, sql`p.name`)})`,
  ]);
  // This is one subquery, or the planner expects next to no rows, and reads all to sort them.
  const rules = sql`(SELECT approval::jsonb AS rule FROM repositories WHERE name = r.repository) own`;
  return sql`${selectRevisions(db)} WHERE ${allOf([
    sql`r.lifecycle IN ('Proposed', 'DeletionProposed')`,
    equals(sql`r.repository`, filter.repository),
    equals(isRequested, filter.requested),
    equals(sql`(${isDeletion})`, filter.deletions),
    within(readable, sql`r.repository`, sql`p.name`),
    sql`(SELECT ${isWaiting} FROM ${rules})`,
  ])}`;
}

export const reviewStore = defineStore((db) => ({
  /** It keeps the rules of these revisions' repositories from changing, and gives their names. */
  holdRules: (ids: readonly string[]): Promise<string[]> =>
    db.valuesFor(
      ids,
      sql`SELECT name FROM repositories
          WHERE name IN (SELECT repository FROM revisions WHERE id = ANY(${ids}))
          ORDER BY name FOR KEY SHARE`,
    ),
  /** It does the same for revisions that are yet to be stored in these repositories. */
  holdRulesOf: (names: readonly string[]) =>
    db.runFor(
      names,
      sql`SELECT FROM repositories WHERE name = ANY(${[...new Set(names)]}) ORDER BY name FOR KEY SHARE`,
    ),
  /** It waits for those who hold the rule, so that nothing is published under it after its change. */
  lockRule: (name: string) => db.run(sql`SELECT FROM repositories WHERE name = ${name} FOR UPDATE`),
  /**
   * A row's shared locks overtake whoever waits for it, so a fleet's overlapping commits could keep a
   * freeze out until they end. This lock is given in order, and must be a transaction's first.
   */
  takeTurn: (as: 'fleet' | 'freeze') =>
    db.run(
      as === 'fleet'
        ? sql`SELECT pg_advisory_xact_lock_shared(${TURNS})`
        : sql`SELECT pg_advisory_xact_lock(${TURNS})`,
    ),
  labels: (id: readonly string[]): Promise<LabelHistory[]> =>
    db.repository(PackageEntity).find({ id }, { select: ['id', 'labels', 'publishedLabels'] }),
  /** It gives the revisions, unpublished or up for deletion, that this user or any has reviewed. */
  reviewedBy(user: string | undefined): Promise<RevisionRecord[]> {
    const reviews = sql`${inspectable(sql`r.approvals`)} || ${inspectable(sql`r.checks`)}`;
    return db.rows(
      sql`${selectRevisions(db)} WHERE r.lifecycle IN ('Draft', 'Proposed', 'DeletionProposed') AND EXISTS (
              SELECT FROM jsonb_array_elements(${reviews}) review JOIN users ON name = review ->> 'by'
              WHERE ${allOf([equals(sql`users.name`, user)])})`,
    );
  },
  inbox: (filter: InboxFilter, page: PageRequest): Promise<Page<RevisionRecord>> =>
    readPage(db, inbox(db, filter), NEWEST_FIRST, page),
  addComments: (comments: readonly CommentRecord[]) =>
    db.repository(CommentEntity).insertMany(comments, { except: ['position'] }),
  listComments: (id: string, page: PageRequest): Promise<Page<CommentRecord>> =>
    readPage(db, sql`SELECT * FROM comments WHERE revision_id = ${id}`, OLDEST_FIRST, page),
}));
