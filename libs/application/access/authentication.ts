/** From a token or a name to a caller. Nothing is cached, so a change holds at once everywhere. */
import { randomBytes, randomUUID } from 'node:crypto';
import { ProblemError } from '#contract/errors.js';
import { sha256 } from '../contents/manifest.js';
import { transact } from '../context.js';
import type { Store, Tables } from '../ports/store.js';
import { administrator, type Caller, type Credential } from './caller.js';
import type { TokenRecord, UserWithAccess } from './ports.js';

/** Always there and always an admin, so that no change can lock everyone out. */
export const BUILT_IN_ADMIN = 'admin';
const BOOTSTRAP_TOKEN_ID = '00000000-0000-0000-0000-000000000000';

export function newSecret(): string {
  return `stemma_${randomBytes(32).toString('base64url')}`;
}

function refusal(message: string): ProblemError {
  return new ProblemError('UNAUTHENTICATED', message);
}

function callerOf({ name, localGroups, providerGroups, grants }: UserWithAccess): Caller {
  const builtIn = name === BUILT_IN_ADMIN ? administrator(name).grants : [];
  return { name, groups: [...localGroups, ...providerGroups], grants: [...builtIn, ...grants] };
}

/** For work that goes on in someone's name. There is none for a user who is unknown or disabled. */
export async function callerNamed(tables: Tables, name: string): Promise<Caller | undefined> {
  const user = await tables.users.find(name);
  return user && !user.disabled ? callerOf(user) : undefined;
}

function admit(user: UserWithAccess | undefined, credential: Credential): Caller {
  if (credential.expiresAt && credential.expiresAt <= new Date()) {
    throw refusal('The token has expired.');
  }
  if (!user || user.disabled) throw refusal("The token's user is disabled.");
  return { ...callerOf(user), credential };
}

async function holderOf(tables: Tables, token: TokenRecord | undefined): Promise<Caller> {
  if (!token) throw refusal('The token is not valid.');
  if (token.revokedAt) throw refusal('The token has been revoked.');
  const credential = { tokenId: token.id, expiresAt: token.expiresAt };
  return admit(await tables.users.find(token.user), credential);
}

export async function authenticate(store: Store, token: string | undefined): Promise<Caller> {
  if (!token) throw refusal('The request has no bearer token.');
  return holderOf(store.tables, await store.tables.tokens.findByHash(sha256(token)));
}

/** For a long-lived stream: the caller as they are now. Throws `UNAUTHENTICATED` once they are out. */
export async function reauthenticate(tables: Tables, caller: Caller): Promise<Caller> {
  const { name, credential } = caller;
  if (!credential) return caller;
  if (credential.tokenId === null) return admit(await tables.users.find(name), credential);
  return holderOf(tables, await tables.tokens.find(credential.tokenId));
}

/** A configured token replaces the stored one. With neither, one is made and returned. */
export function bootstrapAdminToken(
  store: Store,
  configured: string | undefined,
): Promise<string | undefined> {
  const secret = configured ?? newSecret();
  const author = { actor: 'system', requestId: randomUUID() };
  return transact(store, author, async ({ tables, record, now }) => {
    const token = { id: BOOTSTRAP_TOKEN_ID, name: 'bootstrap', user: BUILT_IN_ADMIN };
    const stored = {
      ...token,
      hash: sha256(secret),
      createdAt: now,
      expiresAt: null,
      revokedAt: null,
    };
    const isNew = await tables.tokens.save(stored, configured ? 'replace' : 'keep');
    if (isNew) record([{ action: 'token.created', target: token.name, detail: token }]);
    return isNew && !configured ? secret : undefined;
  });
}
