import { PackageSearch, Plus, Tag, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Package } from '#contract/packages.js';
import { useOffers } from '../../data/caller.js';
import { useFilters } from '../../data/filters.js';
import { usePage } from '../../data/paging.js';
import { Badge, Labels } from '../../ui/badge.js';
import { Button, LinkButton, Segments } from '../../ui/button.js';
import { SearchFilter } from '../../ui/fields.js';
import { Card, Page } from '../../ui/page.js';
import { RepositoryFilter } from '../../ui/repositories.js';
import { Empty } from '../../ui/states.js';
import { PagedTable, type Column } from '../../ui/table.js';
import { PackageLink, RevisionRef } from '../../ui/text.js';
import { CreateDialog } from './create.js';

export default function PackageList(): ReactNode {
  const [filters, filter] = useFilters('search', 'repository', 'labels', 'upstream', 'behind');
  const { search, repository, labels, upstream, behind } = filters;
  const outdated = behind ? true : undefined;
  const page = usePage('listPackages', {
    search,
    repository,
    labelSelector: labels,
    upstream,
    outdated,
  });
  const [isCreating, setCreating] = useState(false);
  const create = useOffers('createRevision') && (
    <Button kind="primary" icon={Plus} onClick={() => setCreating(true)}>
      New package
    </Button>
  );
  const narrow = (pair: string): void =>
    filter({ labels: [...new Set([...(labels?.split(',') ?? []), pair])].join() });

  const columns: Column<Package>[] = [
    { header: 'Package', cell: ({ ref }) => <PackageLink to={ref} /> },
    {
      header: 'Latest',
      cell: ({ latest, outdated }) => (
        <span className="row">
          {latest ? <RevisionRef to={latest} short /> : <span className="muted">Unpublished</span>}
          {outdated && <Badge tone="warning">Behind</Badge>}
        </span>
      ),
    },
    { header: 'Upstream', cell: ({ upstream }) => <RevisionRef to={upstream} />, secondary: true },
    {
      header: 'Labels',
      cell: ({ labels }) => <Labels labels={labels} onPick={narrow} />,
      secondary: true,
    },
  ];
  const empty = Object.values(filters).some(Boolean) ? (
    <Empty
      icon={PackageSearch}
      title="No packages match"
      action={<LinkButton to="/packages">Clear the filters</LinkButton>}
    />
  ) : (
    <Empty icon={PackageSearch} title="No packages yet">
      Create one here, or push a folder with <code>stemma push</code>.
    </Empty>
  );
  return (
    <Page title="Packages" actions={create}>
      <div className="toolbar">
        <SearchFilter
          label="Search by name"
          value={search}
          onChange={(search) => filter({ search })}
        />
        <SearchFilter
          label="Labels, such as tier=edge"
          icon={Tag}
          value={labels}
          onChange={(labels) => filter({ labels })}
        />
        <RepositoryFilter value={repository} onChange={(repository) => filter({ repository })} />
        <Segments
          label="Which packages"
          value={behind}
          options={[
            [undefined, 'All'],
            ['true', 'Behind'],
          ]}
          onChange={(behind) => filter({ behind })}
        />
        {upstream && (
          <Button title="Remove this filter" onClick={() => filter({ upstream: '' })}>
            Copies of {upstream} <X />
          </Button>
        )}
      </div>
      <Card flush>
        <PagedTable label="Packages" rowKey={({ ref }) => ref} {...{ page, columns, empty }} />
      </Card>
      {isCreating && <CreateDialog repository={repository} onClose={() => setCreating(false)} />}
    </Page>
  );
}
