import type { UseQueryResult } from '@tanstack/react-query';
import { useOutletContext } from 'react-router';
import type { Output } from '#client/client.js';
import type { Revision, RevisionLink } from '#contract/revisions.js';

export type Diff = Output<'diffRevision'>;

/** What a revision's tabs share. */
export interface Viewing {
  /** Live. */
  readonly revision: Revision;
  /** As the reader saw it. It never changes under their eyes, and their steps carry its digest. */
  readonly diff: UseQueryResult<Diff>;
  readonly against: RevisionLink | null;
  /** Moves the diff on to the present content: after the reader's own write, or when they ask. */
  readonly catchUp: () => void;
}

export function useViewing(): Viewing {
  return useOutletContext();
}
