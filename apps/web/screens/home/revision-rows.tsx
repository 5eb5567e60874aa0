import { Layers } from 'lucide-react';
import type { ReactNode } from 'react';
import type { BulkUpdate } from '#contract/bulk-updates.js';
import type { Revision } from '#contract/revisions.js';
import { updateAddress } from '#contract/web.js';
import { Badge, Status } from '../../ui/badge.js';
import { RevisionSummary, Troubles } from '../../ui/revisions.js';
import { Breakable, splitRef, Time } from '../../ui/text.js';
import { Entry } from './panel.js';

/** A revision doesn't name its update, but has its workspace and its author. */
function isMadeBy(revision: Revision, update: BulkUpdate): boolean {
  return (
    update.until !== 'Preview' &&
    revision.lifecycle !== 'DeletionProposed' &&
    revision.workspace === update.workspace &&
    revision.authors.includes(update.createdBy) &&
    revision.createdAt >= update.createdAt
  );
}

function RevisionRow({ revision, isAsked }: { revision: Revision; isAsked?: boolean }): ReactNode {
  const { proposedBy, lifecycle, updatedAt } = revision;
  return (
    <>
      <RevisionSummary revision={revision} />
      {isAsked && <Badge tone="info">Asks for you</Badge>}
      {lifecycle === 'DeletionProposed' && <Status state={lifecycle} />}
      <Troubles revision={revision} />
      <span className="hint secondary">
        {lifecycle === 'Proposed' && proposedBy && `${proposedBy}, `}
        <Time at={updatedAt} />
      </span>
    </>
  );
}

function UpdateRow({ update, first }: { update: BulkUpdate; first: Revision }): ReactNode {
  return (
    <>
      <Entry
        to={updateAddress(update.id)}
        name={<Breakable text={update.title || 'Untitled'} />}
        about={`${splitRef(first.ref)[0]} and others, by ${update.createdBy}`}
      />
      <Badge icon={Layers}>Bulk update</Badge>
    </>
  );
}

/** The revisions of one bulk update make one row, which leads to its review by distinct change. */
export function revisionRows(
  revisions: readonly Revision[],
  updates: readonly BulkUpdate[],
  askedIds?: ReadonlySet<string>,
): ReactNode[] {
  const makers = revisions.map((revision) => updates.find((each) => isMadeBy(revision, each)));
  return revisions.flatMap((revision, index) => {
    const update = makers[index];
    if (update && makers.indexOf(update) < index) return [];
    return update && makers.lastIndexOf(update) > index ? (
      <UpdateRow update={update} first={revision} />
    ) : (
      <RevisionRow revision={revision} isAsked={askedIds?.has(revision.id)} />
    );
  });
}
