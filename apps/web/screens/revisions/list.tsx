import { GitPullRequestArrow, User } from 'lucide-react';
import type { ReactNode } from 'react';
import { useFilters } from '../../data/filters.js';
import { usePage } from '../../data/paging.js';
import { Segments } from '../../ui/button.js';
import { SearchFilter } from '../../ui/fields.js';
import { Page } from '../../ui/page.js';
import { RepositoryFilter } from '../../ui/repositories.js';
import { Empty } from '../../ui/states.js';
import { PagedTable } from '../../ui/table.js';
import { revisionColumns } from './columns.js';

const LIFECYCLES = ['DeletionProposed', 'Draft', 'Published'] as const;
const VIEWS = [
  [undefined, 'All'],
  ['inbox', 'Waiting for you'],
  ['Proposed', 'Proposed'],
  ['DeletionProposed', 'Deletions'],
  ['Draft', 'Drafts'],
  ['failing', 'Failing'],
  ['Published', 'Published'],
] as const;

export default function RevisionList(): ReactNode {
  const [{ show, repository, author }, bind] = useFilters('show', 'repository', 'author');
  const isInbox = show === 'inbox';
  const lifecycle = LIFECYCLES.find((each) => each === show);
  const inReview = show === 'Proposed' || undefined;
  const failing = show === 'failing' || undefined;
  const inbox = usePage('listInbox', isInbox ? { repository } : undefined);
  const others = usePage(
    'listRevisions',
    isInbox ? undefined : { repository, author, lifecycle, inReview, failing },
  );
  return (
    <Page title="Revisions">
      <div className="toolbar">
        <Segments<string | undefined> label="Which revisions" options={VIEWS} {...bind('show')} />
        <RepositoryFilter {...bind('repository')} />
        {!isInbox && <SearchFilter label="Author" icon={User} {...bind('author')} />}
      </div>
      <PagedTable
        label="Revisions"
        page={isInbox ? inbox : others}
        columns={revisionColumns()}
        rowKey={({ id }) => id}
        empty={<Empty icon={GitPullRequestArrow} title="No revisions match" />}
      />
    </Page>
  );
}
