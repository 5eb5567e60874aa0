import { createContext, use } from 'react';
import type { OperationName, Output } from '#client/client.js';
import { operations } from '#contract/operations.js';
import { LEAST_ROLE, ROLES } from '#contract/permissions.js';

export type Caller = Output<'whoami'>;

export const CallerContext = createContext<Caller | undefined>(undefined);

export function useCaller(): Caller {
  return use(CallerContext)!;
}

/** Gives those of the user's roles that are enough for the operation. */
export function useRolesFor(name: OperationName): Caller['roles'] {
  const least = ROLES.indexOf(LEAST_ROLE[operations[name].permission]);
  return useCaller().roles.filter(({ role }) => ROLES.indexOf(role) >= least);
}

/**
 * Whether the user holds the operation's role anywhere, or over the repository or package with this
 * ref. It only hides buttons that could never work: the server decides, and a revision's `actions`
 * say what it would take.
 */
export function useOffers(name: OperationName, ref?: string): boolean {
  return useRolesFor(name).some(({ repository, path }) => {
    const area = path === null ? `${repository}/` : `${repository}/${path}/`;
    return !ref || repository === null || `${ref.replace(/@.*/, '')}/`.startsWith(area);
  });
}
