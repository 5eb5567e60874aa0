import { useEffect, useState, type ReactNode } from 'react';
import { Link, Outlet, useLocation, useNavigate, useParams } from 'react-router';
import type { Revision } from '#contract/revisions.js';
import { packageAddress, revisionAddress } from '#contract/web.js';
import { useFilters } from '../../data/filters.js';
import { useApi } from '../../data/hooks.js';
import { PAGE_SIZE } from '../../data/paging.js';
import { Button } from '../../ui/button.js';
import { Page, Tabs } from '../../ui/page.js';
import { Notice } from '../../ui/problem.js';
import { freezeOn, openConflicts, RevisionState, summaryOf } from '../../ui/revisions.js';
import { LoadedPage } from '../../ui/states.js';
import { splitRef, Time } from '../../ui/text.js';
import { repositoryAddress } from '../admin/address.js';
import { filesAddress, mergeAddress } from './addresses.js';
import { CarriedFrom } from './carried.js';
import { RetirementReview } from './retirement.js';
import { Steps } from './steps.js';
import type { Diff, Viewing } from './viewing.js';

function differs(seen: Diff, { digest, reviewDigest, lifecycle }: Revision): boolean {
  const isOpen = lifecycle === 'Draft' || lifecycle === 'Proposed';
  return isOpen ? seen.reviewDigest !== reviewDigest : seen.digest !== digest;
}

function RevisionPage({ revision, readAt }: { revision: Revision; readAt: number }): ReactNode {
  const { id, ref, repository, title, parent, upstream, origin, conflicts, authors } = revision;
  const [packageRef, name] = splitRef(ref);
  const [seenAt, setSeenAt] = useState(Date.now);
  const [filters] = useFilters('against');
  // A first revision is best read as a change to its blueprint.
  const choice = filters.against ?? (parent ? 'parent' : 'upstream');
  const deletion = revision.lifecycle === 'DeletionProposed' ? revision.deletion : null;
  const retirement = deletion?.retirement;
  // Left to itself, the server shows what the deletion does.
  const isLeaving = deletion !== null && deletion.effect !== 'none';
  const against = isLeaving ? null : choice === 'upstream' ? upstream : parent;
  const reading = `${seenAt} ${isLeaving && revision.reviewDigest}`;
  const diff = useApi(
    'listFileDiffs',
    { id, against: against?.id, limit: PAGE_SIZE },
    { fixedTo: reading },
  );
  const hasChanged = !!diff.data && readAt > seenAt && differs(diff.data, revision);
  const catchUp = (): void => setSeenAt(Date.now());
  const viewing: Viewing = { revision, diff, reading, against, hasChanged, catchUp };

  const freeze = freezeOn(revision);
  const navigate = useNavigate();
  const isEditing = useLocation().pathname.endsWith('/files') && revision.actions.includes('edit');
  // The editor shows each save as it comes, so its reader's steps are about the latest.
  useEffect(() => {
    if (isEditing && hasChanged) setSeenAt(Date.now());
  }, [isEditing, hasChanged]);
  const showLatest = (): void => {
    catchUp();
    void navigate(revisionAddress(id));
  };
  return (
    <Page
      title={retirement ? `Retire ${packageRef}` : deletion ? `Delete ${ref}` : (title ?? ref)}
      crumbs={[
        ['Packages', '/packages'],
        [repository, `/packages?repository=${repository}`],
        [revision.package, packageAddress(packageRef)],
      ]}
      badges={<RevisionState revision={revision} />}
      description={
        <>
          {deletion
            ? `Proposed by ${revision.proposedBy}`
            : `${title ? name : revision.carried ? 'Carried' : summaryOf(revision)} by ${authors.join(', ')}`}{' '}
          · <Time at={revision.updatedAt} />
          <CarriedFrom revision={revision} />
        </>
      }
      actions={<Steps {...viewing} />}
    >
      {hasChanged && !isEditing && (
        <Notice
          tone="warning"
          title="This revision has changed since you opened it"
          action={
            <Button size="small" onClick={showLatest}>
              Show the latest
            </Button>
          }
        />
      )}
      {freeze && (
        <Notice
          tone="warning"
          title={freeze.message}
          action={<Link to={repositoryAddress(repository)}>See the freezes</Link>}
        >
          <p>
            {revision.held
              ? `It is ${deletion ? 'deleted' : 'published'} by itself when the freeze ends.`
              : 'It can still be reviewed and approved.'}
          </p>
        </Notice>
      )}
      {retirement && <RetirementReview revision={revision} retirement={retirement} />}
      {deletion && !retirement && (
        <Notice tone="warning" title={`${revision.proposedBy} proposes to delete this revision`}>
          <p>
            {deletion.message}{' '}
            {isLeaving
              ? 'The changes below are what the deletion does.'
              : 'The changes below are those that it once made.'}
          </p>
        </Notice>
      )}
      <Tabs
        label="Views of the revision"
        tabs={[
          { label: 'Changes', to: revisionAddress(id) },
          { label: 'Files', to: filesAddress(id) },
          (origin === 'rebase' || origin === 'carry' || conflicts.length > 0) && {
            label: conflicts.length > 0 ? 'Conflicts' : 'Merge',
            to: mergeAddress(id),
            count: openConflicts(revision).length || undefined,
          },
          revision.checks.some(({ name }) => name === 'cluster-dry-run') && {
            label: 'Dry run',
            to: `${revisionAddress(id)}/dry-run`,
          },
        ]}
      />
      <Outlet context={viewing} />
    </Page>
  );
}

export default function RevisionScreen(): ReactNode {
  const query = useApi('getRevision', { id: useParams().id ?? '' });
  return (
    <LoadedPage query={query} title="Revision" crumbs={[['Revisions', '/revisions']]}>
      {(revision) => (
        <RevisionPage key={revision.id} revision={revision} readAt={query.dataUpdatedAt} />
      )}
    </LoadedPage>
  );
}
