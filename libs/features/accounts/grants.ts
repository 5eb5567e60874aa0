import type { EventOf } from '#contract/actions.js';
import { ProblemError } from '#contract/errors.js';
import type { Grant, grantOperations } from '#contract/grants.js';
import { OIDC_PREFIX } from '#contract/users.js';
import type { Db } from '#kernel/db.js';
import type { Handlers } from '#kernel/operations/handlers.js';
import { ANY_CALLER, type ScopeFinders } from '#kernel/operations/scopes.js';
import { may, reachOf } from '#kernel/rights/caller.js';
import type { GrantRecord } from '#kernel/storage/access-records.js';
import { grantStore } from '#kernel/storage/access.js';
import type { Transaction } from '#kernel/transaction.js';
import { sha256 } from '#platform/contents/manifest.js';
import { pageView } from '#platform/database/paging.js';
import { invalidInput, notFound } from '#platform/input.js';
import { dropLapsedReviews } from '#revisions/lifecycle/lapses.js';
import { getRepository } from '#revisions/lookups/lookup.js';
import { thePath } from '#revisions/lookups/scopes.js';
import { repositoryStore } from '#revisions/storage/repositories.js';
import { getUser, lockGroup } from './users.js';

function view(grant: GrantRecord): Grant {
  return { ...grant, createdAt: grant.createdAt.toISOString() };
}

export function describeGrant({ role, user, group }: GrantRecord): string {
  return `${role} for ${user ?? `group ${group}`}`;
}

/** Equal grants get one id, so none can hide behind another when that is taken away. */
function grantOf(
  { role, user, group, repository, path }: Omit<GrantRecord, 'id' | 'createdAt'>,
  createdAt: Date,
): GrantRecord {
  const terms = { role, user, group, repository, path };
  return { id: sha256(JSON.stringify(terms)).slice(0, 24), ...terms, createdAt };
}

function report({ record }: Transaction, event: EventOf<'grant'>, grant: GrantRecord): Grant {
  const { id, role, user, group, repository, path } = grant;
  const place = { repository: repository ?? undefined, package: path ?? undefined };
  const target = describeGrant(grant);
  record([{ action: `grant.${event}`, target, ...place, detail: { id, role, user, group } }]);
  return view(grant);
}

/** The provider's users and groups can be given roles before they first sign in. */
async function checkSubject(db: Db, user?: string, group?: string): Promise<void> {
  const [name, ...others] = [user, group].filter((each) => each !== undefined);
  if (name === undefined || others.length > 0) {
    throw invalidInput('input', 'give exactly one of user and group');
  }
  if (name.startsWith(OIDC_PREFIX)) return;
  await (user === undefined ? lockGroup(db, name) : getUser(db, name));
}

export async function moveGrants(
  transaction: Transaction,
  grants: readonly GrantRecord[],
  path: string,
): Promise<void> {
  const store = grantStore(transaction.db);
  for (const grant of grants) {
    if (!(await store.delete(grant.id))) continue;
    report(transaction, 'deleted', grant);
    const moved = grantOf({ ...grant, path }, transaction.now);
    if (await store.insert(moved)) report(transaction, 'created', moved);
  }
}

export const grantScopes: ScopeFinders<keyof typeof grantOperations> = {
  createGrant: ({ repository, path }, db) => thePath({ repository, package: path }, db),
  // A grant exists only for those who administer its place.
  listGrants: ANY_CALLER,
  deleteGrant: ANY_CALLER,
};

export const grantHandlers: Handlers<keyof typeof grantOperations> = {
  async createGrant({ role, user, group, repository, path }, context) {
    const { db, now } = context;
    if (path && !repository) throw invalidInput('path', 'needs a repository as well');
    if (repository && (await repositoryStore(db).lock([repository])).length === 0) {
      throw notFound(`repository ${repository}`);
    }
    await checkSubject(db, user, group);
    const terms = {
      role,
      user: user ?? null,
      group: group ?? null,
      repository: repository ?? null,
      path: path ?? null,
    };
    const grant = grantOf(terms, now);
    if (!(await grantStore(db).insert(grant))) {
      throw new ProblemError('ALREADY_EXISTS', `That grant exists already, as ${grant.id}.`);
    }
    return report(context, 'created', grant);
  },

  async listGrants({ limit, cursor, ...asked }, { db, caller }) {
    if (asked.repository) await getRepository(db, asked.repository);
    const filter = { ...asked, within: reachOf(caller, 'administer') };
    return pageView(await grantStore(db).list(filter, { limit, cursor }), view);
  },

  async deleteGrant({ id }, context) {
    const { db, caller } = context;
    const grant = await grantStore(db).find(id);
    const isVisible = grant && may(caller, 'administer', { ...grant, package: grant.path });
    if (!isVisible || !(await grantStore(db).delete(id))) throw notFound(`grant ${id}`);
    const deleted = report(context, 'deleted', grant);
    await dropLapsedReviews(context, grant.user ?? undefined);
    return deleted;
  },
};
