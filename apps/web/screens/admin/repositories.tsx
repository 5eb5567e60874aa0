import { FolderGit2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Repository } from '#contract/repositories.js';
import { useCaller } from '../../data/caller.js';
import { usePage } from '../../data/paging.js';
import { FrozenBadge, Status } from '../../ui/badge.js';
import { Page } from '../../ui/page.js';
import { Empty } from '../../ui/states.js';
import { PagedTable, type Column } from '../../ui/table.js';
import { count, None } from '../../ui/text.js';
import { repositoryAddress } from './address.js';
import { Named, NewButton } from './parts.js';
import { NewRepository } from './repository-dialogs.js';

const COLUMNS: Column<Repository>[] = [
  {
    header: 'Repository',
    cell: ({ name, description, frozen }) => (
      <Named
        name={
          <>
            <Link to={repositoryAddress(name)}>{name}</Link>{' '}
            {frozen && <FrozenBadge message={frozen.message} />}
          </>
        }
        about={description}
      />
    ),
  },
  {
    header: 'Holds',
    cell: ({ deployment }) => (deployment ? 'Deployments' : 'Blueprints'),
    secondary: true,
  },
  {
    header: 'Publishing takes',
    cell: ({ approval: { count: needed, requiredChecks } }) =>
      count(needed, 'approval') +
      (requiredChecks.length > 0 ? `, ${count(requiredChecks.length, 'check')}` : ''),
    secondary: true,
  },
  { header: 'Git remote', cell: ({ git }) => (git ? <Status state={git.state} /> : <None />) },
];

export default function Repositories(): ReactNode {
  const page = usePage('listRepositories', {});
  const create = useCaller().admin && (
    <NewButton dialog={<NewRepository />}>New repository</NewButton>
  );
  return (
    <Page
      title="Repositories"
      description="Each has its own approval rule and admission policy."
      actions={create}
    >
      <PagedTable
        label="Repositories"
        page={page}
        columns={COLUMNS}
        rowKey={({ name }) => name}
        empty={<Empty icon={FolderGit2} title="No repositories" />}
      />
    </Page>
  );
}
