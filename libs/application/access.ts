import { randomBytes, randomUUID } from 'node:crypto';
import { ProblemError } from '#contract/errors.js';
import type { Permission } from '#contract/permissions.js';
import { sha256 } from './contents/manifest.js';
import { transact } from './context.js';
import type { Store } from './ports/store.js';

export interface Caller {
  readonly name: string;
  readonly admin: boolean;
}

export async function authenticate(store: Store, token: string | undefined): Promise<Caller> {
  if (!token) throw new ProblemError('UNAUTHENTICATED', 'The request has no bearer token.');
  const found = await store.tables.tokens.findByHash(sha256(token));
  if (!found) throw new ProblemError('UNAUTHENTICATED', 'The token is not valid.');
  return { name: found.subject, admin: found.admin };
}

/** An administrator holds every permission, and nobody else holds any. */
export function authorize(caller: Caller, permission: Permission): void {
  if (caller.admin) return;
  throw new ProblemError('FORBIDDEN', `${caller.name} lacks the permission to ${permission}.`);
}

/** A configured token replaces the stored one. With neither, one is made and returned. */
export function bootstrapAdminToken(
  store: Store,
  configured: string | undefined,
): Promise<string | undefined> {
  const token = configured ?? `stemma_${randomBytes(32).toString('base64url')}`;
  const stored = { name: 'bootstrap', hash: sha256(token), subject: 'admin', admin: true };
  const author = { actor: 'system', requestId: randomUUID() };
  return transact(store, author, async ({ tables, record }) => {
    const isNew = await tables.tokens.save(stored, configured ? 'replace' : 'keep');
    if (isNew) record([{ action: 'token.created', target: stored.name }]);
    return isNew && !configured ? token : undefined;
  });
}
