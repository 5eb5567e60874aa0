import { Plus, Rss } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Source } from '#contract/sources.js';
import { useCaller } from '../../data/caller.js';
import { useFilters } from '../../data/filters.js';
import { usePage } from '../../data/paging.js';
import { Status } from '../../ui/badge.js';
import { LinkButton, Segments } from '../../ui/button.js';
import { Page } from '../../ui/page.js';
import { RepositoryFilter } from '../../ui/repositories.js';
import { Empty } from '../../ui/states.js';
import { PagedTable, type Column } from '../../ui/table.js';
import { Breakable, None, Time } from '../../ui/text.js';
import { sourceAddress } from './address.js';
import { KINDS, SOURCE_POLLING, Version } from './standing.js';

const COLUMNS: Column<Source>[] = [
  {
    header: 'Source',
    cell: (source) => (
      <>
        <Link className="name" to={sourceAddress(source)}>
          <Breakable text={source.ref} />
        </Link>
        <p className="hint">
          {KINDS[source.kind]}: <Breakable text={source.address} />
        </p>
      </>
    ),
  },
  { header: 'Version', cell: (source) => <Version source={source} /> },
  { header: 'Newest', cell: ({ newest }) => newest ?? <None />, secondary: true },
  { header: 'State', cell: ({ state }) => <Status state={state} /> },
  {
    header: 'Last looked',
    cell: ({ checkedAt }) => (checkedAt ? <Time at={checkedAt} /> : <None />),
    secondary: true,
  },
];

export default function SourceList(): ReactNode {
  const [{ repository, behind }, bind] = useFilters('repository', 'behind');
  const filter = { repository, behind: behind ? true : undefined };
  const page = usePage('listSources', filter, SOURCE_POLLING);
  const create = useCaller().admin && (
    <LinkButton kind="primary" icon={Plus} to="/sources/new">
      New source
    </LinkButton>
  );
  return (
    <Page
      title="Sources"
      description="A source follows a vendor's chart, git releases or image, and proposes each new version."
      actions={create}
    >
      <div className="toolbar">
        <RepositoryFilter {...bind('repository')} />
        <Segments<string | undefined>
          label="Standing"
          options={[
            [undefined, 'All'],
            ['true', 'Behind'],
          ]}
          {...bind('behind')}
        />
      </div>
      <PagedTable
        label="Sources"
        page={page}
        columns={COLUMNS}
        rowKey={({ ref }) => ref}
        empty={<Empty icon={Rss} title={behind ? 'No source is behind' : 'No sources'} />}
      />
    </Page>
  );
}
