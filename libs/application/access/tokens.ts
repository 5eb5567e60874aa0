import { randomUUID } from 'node:crypto';
import { ProblemError } from '#contract/errors.js';
import type { Token, tokenOperations } from '#contract/tokens.js';
import { isId } from '#core/lifecycle/refs.js';
import { sha256 } from '../contents/manifest.js';
import type { Handlers, Transaction } from '../context.js';
import { invalidInput } from '../input.js';
import { notFound } from '../lookup.js';
import type { Tables } from '../ports/store.js';
import { pageView } from '../views.js';
import { newSecret } from './authentication.js';
import { isAdmin, type Caller } from './caller.js';
import type { TokenRecord, UserRecord } from './ports.js';
import { ANY_CALLER, authorize, type Touches } from './touches.js';
import { getUser } from './users.js';

const SECONDS = { s: 1, m: 60, h: 3600, d: 86_400 };
const MOST_OIDC_DAYS = 90;

function view({ hash, createdAt, expiresAt, revokedAt, ...token }: TokenRecord): Token {
  return {
    ...token,
    createdAt: createdAt.toISOString(),
    expiresAt: expiresAt?.toISOString() ?? null,
    revokedAt: revokedAt?.toISOString() ?? null,
  };
}

function report({ record }: Transaction, event: string, token: TokenRecord): Token {
  const { id, name, user, expiresAt } = token;
  record([{ action: `token.${event}`, target: name, detail: { id, user, expiresAt } }]);
  return view(token);
}

function getOwner(tables: Tables, caller: Caller, name = caller.name): Promise<UserRecord> {
  if (name !== caller.name) authorize(caller, 'administer', {});
  return getUser(tables, name);
}

/** Else someone whom the provider has dropped could renew their access for ever. */
function checkProviderAgrees(caller: Caller, owner: UserRecord, seconds: number): void {
  if (caller.name !== owner.name || caller.credential?.tokenId !== null) {
    const message = `Only ${owner.name}, signed in with OIDC, can make their API tokens.`;
    throw new ProblemError('FORBIDDEN', message);
  }
  if (seconds > MOST_OIDC_DAYS * SECONDS.d) {
    throw invalidInput('lifetime', `is at most ${MOST_OIDC_DAYS}d for those who sign in with OIDC`);
  }
}

export const tokenTouches: Touches<keyof typeof tokenOperations> = {
  createToken: ANY_CALLER,
  listTokens: ANY_CALLER,
  revokeToken: ANY_CALLER,
};

export const tokenHandlers: Handlers<keyof typeof tokenOperations> = {
  async createToken({ name, user, lifetime }, context) {
    const { tables, caller, now } = context;
    const owner = await getOwner(tables, caller, user);
    const seconds = parseInt(lifetime) * SECONDS[lifetime.slice(-1) as keyof typeof SECONDS];
    if (owner.kind === 'oidc') checkProviderAgrees(caller, owner, seconds);
    const secret = newSecret();
    const token = {
      id: randomUUID(),
      name,
      hash: sha256(secret),
      user: owner.name,
      createdAt: now,
      expiresAt: new Date(now.getTime() + seconds * 1000),
      revokedAt: null,
    };
    await tables.tokens.insert(token);
    return { ...report(context, 'created', token), secret };
  },

  async listTokens({ user, ...page }, { tables, caller }) {
    const { name } = await getOwner(tables, caller, user);
    return pageView(await tables.tokens.list(name, page), view);
  },

  async revokeToken({ id }, context) {
    const { tables, caller, now } = context;
    const token = isId(id) ? await tables.tokens.find(id) : undefined;
    if (!token || (token.user !== caller.name && !isAdmin(caller))) throw notFound(`token ${id}`);
    const revoked = { ...token, revokedAt: token.revokedAt ?? now };
    const isNews = await tables.tokens.revoke(id, now);
    return isNews ? report(context, 'revoked', revoked) : view(revoked);
  },
};
