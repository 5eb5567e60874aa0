import type { PackageKey, Ref, RevisionName } from '#core/lifecycle/refs.js';
import { defineStore, type Db } from '#kernel/db.js';
import { defineSqlHook } from '#kernel/hooks.js';
import { within } from '#kernel/rights/reach.js';
import { byId } from '#platform/attempts.js';
import type { Manifest } from '#platform/contents/manifest.js';
import { columnList, columnsOf, matching } from '#platform/database/columns.js';
import {
  byPosition,
  inGroup,
  readPage,
  readPages,
  type Order,
  type Page,
  type PageRequest,
} from '#platform/database/paging.js';
import { allOf, inspectable, join, sql, type Sql } from '#platform/database/sql.js';
import { ADMISSION_STAMP } from './admission.js';
import { HeadColumns, RevisionEntity, StateColumns } from './entities.js';
import { mergeStore } from './merges.js';
import { nameOfRevision } from './names.js';
import { keyRows } from './packages.js';
import type {
  RevisionFiles,
  RevisionFilter,
  RevisionIdentity,
  RevisionRecord,
  RevisionState,
  StoredFiles,
} from './records.js';
import { liveWaiverIds, waivedIn } from './waivers.js';

/** The argument is a repository's name. A subscriber gives the mode of its remote, or NULL. */
export const remoteModeOf = defineSqlHook<[repository: Sql]>();

/** The arguments name a package. A subscriber tells whether a source writes it. */
export const vendoring = defineSqlHook<[repository: Sql, name: Sql]>();

const STATE = columnsOf(StateColumns);
const HEAD = columnList(columnsOf(HeadColumns), 'r');
const FILES = ['id', 'manifest', 'lastRendered', 'blame'] as const;

const PREDECESSOR = sql`CASE WHEN r.id = p.latest_id AND r.number > 1 THEN ${nameOfRevision(sql`(
  SELECT id FROM revisions WHERE package_id = p.id AND number < r.number
  ORDER BY number DESC LIMIT 1)`)} END`;

/** A retirement brings no revision back. */
const RESTORES_WAIVED = sql`
  CASE WHEN r.id = p.latest_id AND r.lifecycle = 'DeletionProposed' AND r.retirement IS NULL THEN (
  SELECT ${waivedIn(sql`earlier`)} FROM revisions earlier WHERE package_id = p.id AND number < r.number
  ORDER BY number DESC LIMIT 1) END`;

export function remoteMode(db: Db, repository: Sql): Sql {
  return sql`coalesce(${join([...db.hooks.sqlOf(remoteModeOf, repository), sql`NULL`], ', ')})`;
}

export function isVendored(db: Db, repository: Sql, name: Sql): Sql {
  return sql`(${join([...db.hooks.sqlOf(vendoring, repository, name), sql`false`], ' OR ')})`;
}

function recordColumns(db: Db): Sql {
  return sql`
    ${HEAD}, r.position, p.name AS package, p.latest_id, p.last_number, ${PREDECESSOR} AS predecessor,
    (SELECT approval FROM repositories WHERE name = r.repository) AS approval_rule,
    (SELECT freezes FROM repositories WHERE name = r.repository) AS freezes,
    ${remoteMode(db, sql`r.repository`)} AS remote_mode,
    ${isVendored(db, sql`r.repository`, sql`p.name`)} AS is_vendored,
    (SELECT ${ADMISSION_STAMP} FROM repositories WHERE name = r.repository) AS admission_stamp,
    ${liveWaiverIds(sql`p.id`)} AS live_waiver_ids, ${RESTORES_WAIVED} AS restores_waived,
    ${nameOfRevision(sql`r.upstream_id`)} AS upstream, ${nameOfRevision(sql`r.parent_id`)} AS parent,
    ${nameOfRevision(sql`r.carried_from_id`)} AS carried_from,
    ${nameOfRevision(sql`r.carried_to_id`)} AS carried_to`;
}

const TABLES = sql`revisions r JOIN packages p ON p.id = r.package_id`;

export const selectRevisions = (db: Db): Sql => sql`SELECT ${recordColumns(db)} FROM ${TABLES}`;

export const NEWEST_FIRST = byPosition<RevisionRecord>('revisions', sql`r.position`);

const NEAREST_FIRST: Order<RevisionRecord & { depth: number }> = {
  name: 'upstreams',
  by: sql`chain.depth`,
  keyOf: (row) => String(row.depth),
  keyPattern: /^\d{1,9}$/,
  after: (key) => sql`chain.depth > ${key}`,
};

/** `chain` holds each of the revisions at depth 0, its upstream at 1, and so on. */
function withChains(ids: readonly string[]): Sql {
  return sql`
    WITH RECURSIVE chain (start, id, depth) AS (
      SELECT id, id, 0 FROM unnest(${[...new Set(ids)]}::uuid[]) AS given (id)
      UNION ALL
      SELECT start, (SELECT upstream_id FROM revisions WHERE id = chain.id), depth + 1
      FROM chain WHERE id IS NOT NULL)`;
}

function idOf(ref: Ref): Sql {
  if ('id' in ref) return sql`${ref.id}`;
  const { repository, package: name, number = null, workspace } = ref;
  const id =
    workspace === undefined
      ? sql`latest_id`
      : sql`coalesce(
          (SELECT id FROM revisions WHERE package_id = packages.id AND number = ${number}),
          (SELECT id FROM revisions WHERE package_id = packages.id AND workspace = ${workspace}))`;
  return sql`(SELECT ${id} FROM packages WHERE repository = ${repository} AND name = ${name})`;
}

const IS_FAILING = sql`(
  ${inspectable(sql`r.render`)} @@ '$.status == "Failed" || exists($.blockers[*])'
  OR ${inspectable(sql`r.conflicts`)} @@ 'exists($[*] ? (!exists(@.resolution)))')`;

const IN_REVIEW = sql`r.lifecycle IN ('Proposed', 'DeletionProposed')`;

function isBy(author: string, inReview?: boolean): Sql {
  const wrote = sql`r.authors::jsonb ? ${author}`;
  if (!inReview) return wrote;
  return sql`CASE r.lifecycle WHEN 'Proposed' THEN ${wrote} ELSE r.proposed_by = ${author} END`;
}

function conditionOf(filter: RevisionFilter): Sql {
  return allOf([
    matching(filter, ['repository', 'packageId', 'lifecycle', 'workspace', 'upstreamId'], 'r'),
    filter.author === undefined ? undefined : isBy(filter.author, filter.inReview),
    filter.inReview === undefined ? undefined : filter.inReview ? IN_REVIEW : sql`NOT ${IN_REVIEW}`,
    filter.failing === undefined
      ? undefined
      : sql`r.lifecycle = 'Draft' AND ${IS_FAILING} = ${filter.failing}`,
    within(filter.within, sql`r.repository`, sql`p.name`),
  ]);
}

function get(db: Db, ids: readonly string[]): Promise<RevisionRecord[]> {
  return db.rowsFor(ids, sql`${selectRevisions(db)} WHERE r.id = ANY(${ids})`);
}

function filesAndLines(
  db: Db,
  ids: readonly string[],
  lines: readonly string[],
): Promise<StoredFiles[]> {
  const ancestors = sql`|| ARRAY(${withChains(lines)} SELECT id FROM chain)`;
  return db.manifestCache.fill((held) =>
    db.rowsFor<Omit<StoredFiles, 'manifest'> & { manifest: Manifest | null }>(
      [...ids, ...lines],
      sql`SELECT id, repository, package_id, number, version, digest, upstream_id, last_rendered, blame,
            ${waivedIn(sql`revisions`)} AS waived,
            CASE WHEN digest <> ALL(${held}::text[]) THEN manifest END AS manifest
          FROM revisions WHERE id = ANY(${ids}::uuid[] ${lines.length > 0 ? ancestors : sql``})`,
    ),
  );
}

/** It gives that revision, its upstream, and so on, as far as they are among the files. */
export function lineIn(files: ReadonlyMap<string, StoredFiles>, id: string): StoredFiles[] {
  const found = files.get(id);
  if (!found) return [];
  return found.upstreamId === null ? [found] : [found, ...lineIn(files, found.upstreamId)];
}

export type RevisionStore = ReturnType<typeof revisionStore>;

/** Its lists hold only what `db.readable` covers. */
export const revisionStore = defineStore((db) => ({
  find: (ref: Ref): Promise<RevisionRecord | undefined> =>
    db.first(sql`${selectRevisions(db)} WHERE r.id = ${idOf(ref)}`),
  /** It gives those that exist, in any order. */
  get: (ids: readonly string[]): Promise<RevisionRecord[]> => get(db, ids),
  /** It gives the names that a source writes, whether or not they hold a package yet. */
  vendoredAmong: (keys: readonly PackageKey[]): Promise<PackageKey[]> =>
    db.rowsFor(
      keys,
      sql`SELECT repository, name AS package FROM ${keyRows(keys)}
          WHERE ${isVendored(db, sql`given.repository`, sql`given.name`)}`,
    ),
  /** The oldest comes first. */
  ofPackage: (id: string): Promise<RevisionRecord[]> =>
    db.rows(sql`${selectRevisions(db)} WHERE r.package_id = ${id} ORDER BY r.position`),
  /** It takes their packages' locks, then reads them. */
  async lock(ids: readonly string[]): Promise<RevisionRecord[]> {
    await db.runFor(
      ids,
      sql`SELECT FROM packages WHERE id IN (SELECT package_id FROM revisions WHERE id = ANY(${ids}))
          ORDER BY id FOR NO KEY UPDATE`,
    );
    return get(db, ids);
  },
  /** It keeps them from being deleted, and gives the ids of those that exist. */
  async hold(ids: readonly string[]): Promise<Set<string>> {
    const held = sql`SELECT id FROM revisions WHERE id = ANY(${[...new Set(ids)]}) ORDER BY id FOR KEY SHARE`;
    return new Set(await db.valuesFor<string>(ids, held));
  },
  list(filter: RevisionFilter, page: PageRequest): Promise<Page<RevisionRecord>> {
    const condition = conditionOf({ within: db.readable, ...filter });
    return readPage(db, sql`${selectRevisions(db)} WHERE ${condition}`, NEWEST_FIRST, page);
  },
  /** It gives a page for each value of that filter. */
  listEach(
    by: 'packageId' | 'upstreamId',
    ids: readonly string[],
    filter: RevisionFilter,
    page: PageRequest,
  ): Promise<Map<string, Page<RevisionRecord>>> {
    const { condition, order } = inGroup(columnList([by], 'r'), sql`owner.key::uuid`, NEWEST_FIRST);
    const select = sql`${selectRevisions(db)} WHERE ${condition} AND ${conditionOf(filter)}`;
    return readPages(db, ids, select, order, page);
  },
  listUpstreams: (id: string, page: PageRequest): Promise<Page<RevisionRecord>> =>
    readPage(
      db,
      sql`${withChains([id])} SELECT ${recordColumns(db)}, chain.depth
            FROM ${TABLES} JOIN chain ON chain.id = r.id
            WHERE chain.depth > 0 AND ${within(db.readable, sql`r.repository`, sql`p.name`)}`,
      NEAREST_FIRST,
      page,
    ),
  /** The files come with the version and the digest that go with them. */
  files: (ids: readonly string[]): Promise<StoredFiles[]> => filesAndLines(db, ids, []),
  /** It also gives the files of each of `lines`, of its upstream, and so on. */
  filesAndLines: (ids: readonly string[], lines: readonly string[]): Promise<StoredFiles[]> =>
    filesAndLines(db, ids, lines),
  /** For each id it gives that revision, its upstream, and so on. */
  async ancestry(ids: readonly string[]): Promise<Map<string, StoredFiles[]>> {
    const files = byId(await filesAndLines(db, [], ids));
    return new Map(ids.map((id) => [id, lineIn(files, id)]));
  },
  /** It gives a downstream or an unpublished child of each that has one. No other can appear after it. */
  async dependants(ids: readonly string[]): Promise<Map<string, RevisionRecord>> {
    // This waits for whoever holds them, so that the next statement sees what they added.
    await db.runFor(ids, sql`SELECT FROM revisions WHERE id = ANY(${ids}) ORDER BY id FOR UPDATE`);
    const pairs = await db.rowsFor<{ id: string; dependant: string }>(
      ids,
      sql`SELECT given.id, found.id AS dependant FROM unnest(${ids}::uuid[]) AS given (id), LATERAL (
            (SELECT id FROM revisions WHERE upstream_id = given.id ORDER BY position LIMIT 1)
            UNION ALL
            (SELECT id FROM revisions WHERE parent_id = given.id AND number IS NULL LIMIT 1)
            LIMIT 1) found`,
    );
    const records = byId(await get(db, [...new Set(pairs.map(({ dependant }) => dependant))]));
    return new Map(
      pairs.flatMap(({ id, dependant }) => {
        const record = records.get(dependant);
        return record ? [[id, record]] : [];
      }),
    );
  },
  /** It gives a revision of each package that stands on one of this package's, the latest if that does. */
  copiesOf: (packageId: string): Promise<RevisionName[]> =>
    db.values(
      sql`SELECT DISTINCT ON (p.repository, p.name) ${nameOfRevision(sql`r.id`)} FROM ${TABLES}
          WHERE r.upstream_id IN (SELECT id FROM revisions WHERE package_id = ${packageId})
          ORDER BY p.repository, p.name, r.id = p.latest_id DESC, r.position DESC`,
    ),
  /** It gives the revision's own import, or else its parent's, and so on. It is empty if none is known. */
  async lastImport(id: string | null): Promise<Manifest> {
    const found = await db.first<{ imported: Manifest }>(
      sql`WITH RECURSIVE line AS (
            SELECT parent_id, imported FROM revisions WHERE id = ${id}
            UNION ALL
            SELECT r.parent_id, r.imported FROM line JOIN revisions r ON r.id = line.parent_id
            WHERE line.imported IS NULL)
          SELECT imported FROM line WHERE imported IS NOT NULL`,
    );
    return found?.imported ?? [];
  },
  saveImports: (imports: readonly { id: string; imported: Manifest }[]) =>
    db.repository(RevisionEntity).updateMany(['id', 'imported'], imports),
  insert: (revisions: readonly (RevisionState & RevisionIdentity & RevisionFiles)[]) =>
    db.repository(RevisionEntity).insertMany(revisions, { except: ['position', 'imported'] }),
  /** It writes only these fields. */
  update(revisions: readonly RevisionState[], keys: ReadonlySet<string>) {
    const changed = STATE.filter((key) => key === 'id' || keys.has(key));
    return db.repository(RevisionEntity).updateMany(changed, revisions);
  },
  updateFiles(files: readonly RevisionFiles[]) {
    for (const { manifest } of files) db.manifestCache.keep(manifest);
    return db.repository(RevisionEntity).updateMany(FILES, files);
  },
  /** Their children get their parents. */
  async delete(ids: readonly string[]) {
    // A run of deleted revisions takes a pass for each of its steps.
    const adopt = sql`
      UPDATE revisions child SET parent_id = gone.parent_id, imported = coalesce(child.imported, gone.imported)
      FROM revisions gone WHERE gone.id = ANY(${ids}) AND child.parent_id = gone.id RETURNING child.parent_id`;
    const gone = new Set<string | null>(ids);
    let parentIds;
    do parentIds = await db.valuesFor<string | null>(ids, adopt);
    while (parentIds.some((id) => gone.has(id)));
    await mergeStore(db).release(ids);
    await db.repository(RevisionEntity).delete({ id: ids });
  },
}));
