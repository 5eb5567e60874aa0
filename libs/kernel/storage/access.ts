import { columnsOf, matching, type RecordOf } from '#platform/database/columns.js';
import {
  byName,
  byPosition,
  readPage,
  type Page,
  type PageRequest,
} from '#platform/database/paging.js';
import { allOf, sql, type Sql } from '#platform/database/sql.js';
import { defineStore } from '../db.js';
import { within } from '../rights/reach.js';
import {
  GrantEntity,
  GroupEntity,
  MembershipEntity,
  TokenEntity,
  UserEntity,
} from './access-entities.js';
import type {
  GrantFilter,
  GrantRecord,
  GroupRecord,
  TokenRecord,
  UserRecord,
  UserWithAccess,
} from './access-records.js';

function selectUsers(providerGroups?: readonly string[]): Sql {
  const local = sql`ARRAY(SELECT m."group" FROM memberships m WHERE m."user" = u.name ORDER BY 1)`;
  const provided = providerGroups
    ? sql`${providerGroups}::text[]`
    : sql`ARRAY(SELECT json_array_elements_text(u.provider_groups))`;
  return sql`
    SELECT u.*, ${local} AS local_groups, (
      SELECT coalesce(json_agg(
        json_build_object('role', g.role, 'repository', g.repository, 'path', g.path)
        ORDER BY g.position), '[]')
      FROM grants g WHERE g."user" = u.name OR g."group" = ANY(${local} || ${provided})) AS grants
    FROM users u`;
}

type UserChange = Partial<Omit<UserRecord, 'name' | 'kind' | 'createdAt'>>;

export const userStore = defineStore((db) => ({
  /** Groups that are given count for the grants, in place of the stored groups of the provider. */
  find: (name: string, groups?: readonly string[]): Promise<UserWithAccess | undefined> =>
    db.first(sql`${selectUsers(groups)} WHERE name = ${name}`),
  lock: (name: string) => db.run(sql`SELECT FROM users WHERE name = ${name} FOR NO KEY UPDATE`),
  list: (page: PageRequest): Promise<Page<UserWithAccess>> =>
    readPage(db, sql`${selectUsers()} WHERE true`, byName('users'), page),
  insert: (user: Omit<UserRecord, 'version'>) => db.repository(UserEntity).insertIfNew(user),
  update: (name: string, change: UserChange) => db.repository(UserEntity).update({ name }, change),
}));

const GROUPS = sql`
  SELECT *, ARRAY(SELECT m."user" FROM memberships m WHERE m."group" = name ORDER BY 1) AS members
  FROM groups`;

export const groupStore = defineStore((db) => {
  const [groups, memberships] = [db.repository(GroupEntity), db.repository(MembershipEntity)];
  return {
    find: (name: string) => db.first<GroupRecord>(sql`${GROUPS} WHERE name = ${name}`),
    /** It keeps the group from being deleted, and gives false if there is none. */
    lock: (name: string) => db.hasRows(sql`SELECT FROM groups WHERE name = ${name} FOR UPDATE`),
    list: (page: PageRequest): Promise<Page<GroupRecord>> =>
      readPage(db, sql`${GROUPS} WHERE true`, byName('groups'), page),
    insert: (group: RecordOf<GroupEntity, 'version'>) => groups.insertIfNew(group),
    /** It tells whether anything changed. */
    setMember: (group: string, user: string, isMember: boolean): Promise<boolean> =>
      memberships[isMember ? 'insertIfNew' : 'deleteIfAny']({ group, user }),
    setVersion: (name: string, version: number) => groups.update({ name }, { version }),
    /** The group's grants go with it. */
    delete: (name: string) =>
      db.run(
        sql`WITH revoked AS (DELETE FROM grants WHERE "group" = ${name})
            DELETE FROM groups WHERE name = ${name}`,
      ),
  };
});

function isHeldBy(isUser: (name: Sql) => Sql, withGroups = false): Sql {
  const isOwn = isUser(sql`grants."user"`);
  if (!withGroups) return isOwn;
  return sql`(${isOwn} OR grants."group" IN (
    SELECT m."group" FROM memberships m WHERE ${isUser(sql`m."user"`)}
    UNION ALL SELECT json_array_elements_text(provider_groups) FROM users WHERE ${isUser(sql`name`)}))`;
}

export const grantStore = defineStore((db) => ({
  find: (id: string): Promise<GrantRecord | undefined> =>
    db.repository(GrantEntity).findOne({ id }),
  list(filter: GrantFilter, page: PageRequest): Promise<Page<GrantRecord>> {
    const { user, search, withGroups } = filter;
    const isFound = (name: Sql): Sql => sql`strpos(lower(${name}), lower(${search})) > 0`;
    const condition = allOf([
      matching(filter, ['group', 'repository']),
      user ? isHeldBy((name) => sql`${name} = ${user}`, withGroups) : undefined,
      search ? sql`(${isFound(sql`"group"`)} OR ${isHeldBy(isFound, withGroups)})` : undefined,
      within(filter.within, sql`repository`, sql`path`),
    ]);
    const select = sql`SELECT * FROM grants WHERE ${condition}`;
    return readPage(db, select, byPosition<GrantRecord>('grants'), page);
  },
  /** It gives the grants on exactly this path. */
  onPath: (repository: string, path: string): Promise<GrantRecord[]> =>
    db.repository(GrantEntity).find({ repository, path }, { order: { position: 'ASC' } }),
  insert: (grant: GrantRecord) => db.repository(GrantEntity).insertIfNew(grant),
  delete: (id: string) => db.repository(GrantEntity).deleteIfAny({ id }),
}));

/** It selects the ids of a token, of those that were made with it, and so on. */
function familyOf(id: string): Sql {
  return sql`
    WITH RECURSIVE family (id) AS (
      SELECT ${id}::uuid UNION SELECT child.id FROM api_tokens child JOIN family ON parent_id = family.id)
    SELECT id FROM family`;
}

/** A parameter called `below` keeps to that token and its descendants. */
export const tokenStore = defineStore((db) => {
  const tokens = db.repository(TokenEntity);
  const select = sql`SELECT * FROM api_tokens`;
  const isBelow = (id: string | undefined): Sql =>
    id === undefined ? sql`true` : sql`id IN (${familyOf(id)})`;
  return {
    find: (id: string, below?: string): Promise<TokenRecord | undefined> =>
      db.first(sql`${select} WHERE id = ${id} AND ${isBelow(below)}`),
    findByHash: (hash: string): Promise<TokenRecord | undefined> => tokens.findOne({ hash }),
    list({ user, below }: { user: string; below?: string }, page: PageRequest) {
      const chosen = sql`${select} WHERE "user" = ${user} AND ${isBelow(below)}`;
      return readPage<TokenRecord & { position: string }>(db, chosen, byPosition('tokens'), page);
    },
    /** It gives the name of a disabled user who has the token, or one of its ancestors. */
    async disabledOwner(id: string): Promise<string | undefined> {
      const owner = await db.first<{ name: string }>(
        sql`WITH RECURSIVE line AS (
              ${select} WHERE id = ${id}
              UNION ALL SELECT parent.* FROM api_tokens parent JOIN line ON parent.id = line.parent_id)
            SELECT name FROM users WHERE disabled AND name IN (SELECT "user" FROM line)`,
      );
      return owner?.name;
    },
    /** This comes before each write, so that no child is born while its parent is revoked. */
    lock: () => db.run(sql`LOCK TABLE api_tokens IN SHARE ROW EXCLUSIVE MODE`),
    insert: (token: TokenRecord) => tokens.insert(token),
    /** A new hash ends a revocation. It tells whether anything changed. */
    save(token: TokenRecord, onExisting: 'replace' | 'keep'): Promise<boolean> {
      if (onExisting === 'keep') return tokens.insertIfNew(token);
      const { columns, given } = tokens.batch(columnsOf(TokenEntity, 'position'), [token]);
      return db.hasRows(
        sql`INSERT INTO api_tokens (${columns}) SELECT * FROM ${given} ON CONFLICT (id)
            DO UPDATE SET hash = excluded.hash, created_at = excluded.created_at, revoked_at = NULL
            WHERE api_tokens.hash <> excluded.hash RETURNING 1`,
      );
    },
    /** The token's children become its parent's. */
    handOverChildren: ({ id, parentId }: TokenRecord) =>
      tokens.update({ parentId: id }, { parentId }),
    /** It revokes the descendants too, and gives those that were not revoked already. */
    revoke: (id: string, at: Date): Promise<TokenRecord[]> =>
      db.rows(
        sql`UPDATE api_tokens SET revoked_at = ${at}
            WHERE ${isBelow(id)} AND revoked_at IS NULL RETURNING *`,
      ),
  };
});
