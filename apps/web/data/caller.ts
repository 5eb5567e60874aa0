import { createContext, use } from 'react';
import type { OperationName, Output } from '#client/client.js';
import { operations } from '#contract/operations.js';
import { LEAST_ROLE, ROLES } from '#contract/permissions.js';

export type Caller = Output<'whoami'>;

export const CallerContext = createContext<Caller | undefined>(undefined);

export function useCaller(): Caller {
  return use(CallerContext)!;
}

/**
 * Whether the user holds the operation's role anywhere, or in that repository. It only hides buttons
 * that could never work: the server decides, and a revision's `actions` say what it would take.
 */
export function useOffers(name: OperationName, repository?: string): boolean {
  const least = ROLES.indexOf(LEAST_ROLE[operations[name].permission]);
  return useCaller().roles.some(
    (held) =>
      ROLES.indexOf(held.role) >= least &&
      (!repository || held.repository === null || held.repository === repository),
  );
}
