/** A new draft often repeats one that is open already, so what starts one names those. */
import type { ReactNode } from 'react';
import type { Revision } from '#contract/revisions.js';
import { useOffers } from '../../data/caller.js';
import { useApi } from '../../data/hooks.js';
import { Notice } from '../../ui/problem.js';
import { RevisionState, summaryOf } from '../../ui/revisions.js';
import { keyOf, RevisionRef, Time } from '../../ui/text.js';
import { useSourceOf } from '../sources/standing.js';

const MOST_SHOWN = 3;

/** Whether the user may start a draft of the package. A mirror takes none, nor a source's package. */
export function useMayDraft(packageRef: string): boolean {
  const hasRole = useOffers('createRevision', packageRef);
  const { data } = useApi(
    'getRepository',
    hasRole ? { name: keyOf(packageRef).repository } : undefined,
  );
  const { source, isKnown } = useSourceOf(packageRef);
  return hasRole && isKnown && !source && !!data && data.git?.mode !== 'mirror';
}

export interface OpenDrafts {
  readonly drafts: readonly Revision[];
  readonly isPartial: boolean;
  readonly isKnown: boolean;
}

export function useOpenDrafts(packageRef: string): OpenDrafts {
  const input = { ...keyOf(packageRef), limit: MOST_SHOWN };
  const pages = [
    useApi('listRevisions', { ...input, lifecycle: 'Draft' }),
    useApi('listRevisions', { ...input, lifecycle: 'Proposed' }),
  ];
  return {
    drafts: pages.flatMap(({ data }) => data?.items ?? []),
    isPartial: pages.some(({ data }) => data?.next),
    isKnown: pages.every(({ isFetched }) => isFetched),
  };
}

export function OpenDraftsNotice({ drafts, isPartial }: OpenDrafts): ReactNode {
  if (drafts.length === 0) return null;
  const title =
    drafts.length > 1 ? 'This package has open drafts' : 'This package has an open draft';
  return (
    <Notice tone="warning" title={title}>
      {drafts.map((draft) => (
        <div key={draft.id}>
          <div className="row">
            <RevisionRef to={draft} short />
            <RevisionState revision={draft} />
          </div>
          <p className="hint">
            {summaryOf(draft)} by {draft.authors.join(', ')}, <Time at={draft.updatedAt} />
          </p>
        </div>
      ))}
      <p>{isPartial && "The package's page lists more. "}A new draft holds none of this work.</p>
    </Notice>
  );
}
