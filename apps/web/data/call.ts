import type { CallOptions, Client, Input, OperationName, Output } from '#client/client.js';
import { isProblem, ProblemError } from '#contract/errors.js';
import { clientFor, session, type Session } from './session.js';

/** A refresh token may work only once, so calls and tabs that fail together share one renewal. */
const renewals = new WeakMap<Session, Promise<void>>();

async function renew(ended: Session, reason: string): Promise<void> {
  const oidc = ended.refreshToken ? await import('../sign-in/oidc.js') : undefined;
  const endedBy = (await oidc?.renewSession(ended)) ?? reason;
  if (session.get()?.token === ended.token) session.set({ ...ended, endedBy });
}

/** Runs `task` as the signed-in user, and once more if their token had to be renewed. */
export async function asUser<Result>(task: (client: Client) => Promise<Result>): Promise<Result> {
  const used = session.get();
  // Each refused token counts against the limit on failed sign-ins.
  if (!used || used.endedBy) throw new ProblemError('UNAUTHENTICATED', 'Sign in again.');
  try {
    return await task(clientFor(used.token));
  } catch (error) {
    if (!isProblem(error, 'UNAUTHENTICATED')) throw error;
    if (!renewals.has(used)) renewals.set(used, renew(used, error.message));
    await renewals.get(used);
    const token = session.get()?.token;
    if (token === undefined || token === used.token) throw error;
    return task(clientFor(token));
  }
}

/** This serves where the hooks don't fit, such as for several calls in a row. */
export function call<K extends OperationName>(
  name: K,
  input: Input<K>,
  options?: CallOptions,
): Promise<Output<K>> {
  return asUser((client) => client.call(name, input, options));
}
