import type { UseQueryResult } from '@tanstack/react-query';
import { useOutletContext } from 'react-router';
import type { Output } from '#client/client.js';
import type { Revision, RevisionLink } from '#contract/revisions.js';

export type Diff = Output<'listFileDiffs'>;

export interface Viewing {
  /** The revision follows live updates. */
  readonly revision: Revision;
  /** The diff's first page never changes under the reader's eyes, and their steps carry its digest. */
  readonly diff: UseQueryResult<Diff>;
  /** The diff's other pages are fixed to this too. */
  readonly reading: string;
  readonly against: RevisionLink | null;
  /** The revision has changed since its diff was read. */
  readonly hasChanged: boolean;
  /** Moves the diff on to the present content: after the reader's own write, or when they ask. */
  readonly catchUp: () => void;
}

export function useViewing(): Viewing {
  return useOutletContext();
}
