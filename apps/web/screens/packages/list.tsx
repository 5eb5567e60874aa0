import { PackageSearch } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Package } from '#contract/packages.js';
import { useFilters } from '../../data/filters.js';
import { usePage } from '../../data/paging.js';
import { Badge, Labels } from '../../ui/badge.js';
import { SearchFilter } from '../../ui/fields.js';
import { Card, Page } from '../../ui/page.js';
import { RepositoryFilter } from '../../ui/repositories.js';
import { Empty } from '../../ui/states.js';
import { PagedTable, type Column } from '../../ui/table.js';
import { PackageLink, RevisionRef } from '../../ui/text.js';

const COLUMNS: Column<Package>[] = [
  { header: 'Package', cell: ({ ref }) => <PackageLink to={ref} /> },
  { header: 'Latest', cell: ({ latest }) => <RevisionRef to={latest} short /> },
  { header: 'Upstream', cell: ({ upstream }) => <RevisionRef to={upstream} />, secondary: true },
  { header: 'Labels', cell: ({ labels }) => <Labels labels={labels} />, secondary: true },
  { header: 'State', cell: ({ outdated }) => outdated && <Badge tone="warning">Behind</Badge> },
];

export default function PackageList(): ReactNode {
  const [{ repository, labels }, filter] = useFilters('repository', 'labels');
  const page = usePage('listPackages', { repository, labelSelector: labels });
  return (
    <Page title="Packages">
      <div className="toolbar">
        <SearchFilter label="Labels" value={labels} onChange={(labels) => filter({ labels })} />
        <RepositoryFilter value={repository} onChange={(repository) => filter({ repository })} />
      </div>
      <Card flush>
        <PagedTable
          label="Packages"
          page={page}
          columns={COLUMNS}
          rowKey={({ ref }) => ref}
          empty={<Empty icon={PackageSearch} title="No packages" />}
        />
      </Card>
    </Page>
  );
}
