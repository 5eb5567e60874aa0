import { randomUUID } from 'node:crypto';
import type { EventOf } from '#contract/actions.js';
import { ProblemError } from '#contract/errors.js';
import type { Token, tokenOperations } from '#contract/tokens.js';
import { isId } from '#core/lifecycle/refs.js';
import { newSecret, reauthenticate } from '#kernel/access/authentication.js';
import type { Db } from '#kernel/db.js';
import type { Handlers } from '#kernel/operations/handlers.js';
import { ANY_CALLER, authorize, type ScopeFinders } from '#kernel/operations/scopes.js';
import { isAdmin, type Caller, type Narrowing } from '#kernel/rights/caller.js';
import { allowsAsMuch, describeNarrowing } from '#kernel/rights/narrowing.js';
import type { TokenRecord, UserRecord } from '#kernel/storage/access-records.js';
import { tokenStore } from '#kernel/storage/access.js';
import type { JournalEntry } from '#kernel/storage/journal.js';
import { sha256 } from '#platform/contents/manifest.js';
import { pageView } from '#platform/database/paging.js';
import { notFound } from '#platform/input.js';
import { getRepository } from '#revisions/lookups/lookup.js';
import { getUser } from './users.js';

const SECONDS = { s: 1, m: 60, h: 3600, d: 86_400 };

function view({ hash, narrowing, createdAt, expiresAt, revokedAt, ...token }: TokenRecord): Token {
  return {
    ...token,
    role: narrowing?.role ?? null,
    repository: narrowing?.repository ?? null,
    createdAt: createdAt.toISOString(),
    expiresAt: expiresAt?.toISOString() ?? null,
    revokedAt: revokedAt?.toISOString() ?? null,
  };
}

function entryOf(event: EventOf<'token'>, token: TokenRecord, more?: object): JournalEntry {
  const { id, name, user, parentId, narrowing, expiresAt } = token;
  const detail = { id, user, parentId, ...narrowing, expiresAt, ...more };
  return { action: `token.${event}`, target: name, detail };
}

/** A narrowed token may list and revoke only itself and its descendants. */
function familyOf({ narrowing, credential }: Caller): string | undefined {
  return (narrowing && credential?.tokenId) ?? undefined;
}

/** A new token is at least as narrow as the one that it is made with. */
function narrowingFor(caller: Caller, asked: Partial<Narrowing>): Narrowing | null {
  const inherited = caller.narrowing;
  const role = asked.role ?? inherited?.role ?? null;
  const repository = asked.repository ?? inherited?.repository ?? null;
  if (inherited && !allowsAsMuch(caller, { role, repository })) {
    throw new ProblemError(
      'FORBIDDEN',
      `${describeNarrowing(inherited)} It can make no wider one.`,
    );
  }
  return role || repository ? { role, repository } : null;
}

function getOwner(db: Db, caller: Caller, name = caller.name): Promise<UserRecord> {
  if (name !== caller.name) authorize(caller, 'administer', {});
  return getUser(db, name);
}

/** Without this check, someone whom the provider has dropped could renew their access for ever. */
function checkProviderAgrees(caller: Caller, owner: UserRecord): void {
  if (caller.name !== owner.name || caller.credential?.tokenId !== null) {
    const message = `Only ${owner.name}, signed in with OIDC, can make their API tokens.`;
    throw new ProblemError('FORBIDDEN', message);
  }
}

/** A token ends with its maker's credential, unless an OIDC admin makes it for another user. */
function latestEndFor({ credential, name }: Caller, owner: UserRecord): number {
  const isSetUpByAdmin = credential?.tokenId === null && owner.name !== name;
  return isSetUpByAdmin ? Infinity : (credential?.expiresAt?.getTime() ?? Infinity);
}

export const tokenScopes: ScopeFinders<keyof typeof tokenOperations> = {
  createToken: ANY_CALLER,
  listTokens: ANY_CALLER,
  revokeToken: ANY_CALLER,
};

export const tokenHandlers: Handlers<keyof typeof tokenOperations> = {
  async createToken({ name, user, lifetime, role, repository }, { db, caller, now, record }) {
    const owner = await getOwner(db, caller, user);
    const seconds = parseInt(lifetime) * SECONDS[lifetime.slice(-1) as keyof typeof SECONDS];
    if (owner.kind === 'oidc') checkProviderAgrees(caller, owner);
    const narrowing = narrowingFor(caller, { role, repository });
    if (repository) await getRepository(db, repository);
    await tokenStore(db).lock();
    const parent = caller.credential?.tokenId ? caller.credential : undefined;
    // The parent may have been revoked since this request was let in.
    if (parent) await reauthenticate(db, caller);
    const end = Math.min(now.getTime() + seconds * 1000, latestEndFor(caller, owner));
    const secret = newSecret();
    const token = {
      id: randomUUID(),
      name,
      hash: sha256(secret),
      user: owner.name,
      parentId: parent?.tokenId ?? null,
      narrowing,
      createdAt: now,
      expiresAt: new Date(end),
      revokedAt: null,
    };
    await tokenStore(db).insert(token);
    record([entryOf('created', token)]);
    return { ...view(token), secret };
  },

  async listTokens({ user, ...page }, { db, caller }) {
    const { name } = await getOwner(db, caller, user);
    return pageView(await tokenStore(db).list({ user: name, below: familyOf(caller) }, page), view);
  },

  async revokeToken({ id, keepChildren }, { db, caller, now, record }) {
    // Only an admin may, or the holder of a leaked token could keep the tokens made with it.
    if (keepChildren) authorize(caller, 'administer', {});
    await tokenStore(db).lock();
    const token = isId(id) ? await tokenStore(db).find(id, familyOf(caller)) : undefined;
    if (!token || (token.user !== caller.name && !isAdmin(caller))) throw notFound(`token ${id}`);
    if (keepChildren && !token.revokedAt) await tokenStore(db).handOverChildren(token);
    const ended = await tokenStore(db).revoke(id, now);
    record(
      ended.map((each) =>
        entryOf('revoked', each, each.id === id ? { keepChildren } : { endedWith: id }),
      ),
    );
    return view({ ...token, revokedAt: token.revokedAt ?? now });
  },
};
