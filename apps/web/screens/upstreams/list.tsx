import { GitFork, Layers, Tag } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { UpstreamUse } from '#contract/search.js';
import { useOffers } from '../../data/caller.js';
import { useFilters } from '../../data/filters.js';
import { usePage } from '../../data/paging.js';
import { LinkButton, Segments } from '../../ui/button.js';
import { SearchFilter } from '../../ui/fields.js';
import { Meter } from '../../ui/meter.js';
import { Page } from '../../ui/page.js';
import { RepositoryFilter } from '../../ui/repositories.js';
import { Empty } from '../../ui/states.js';
import { actionsColumn, PagedTable, type Column } from '../../ui/table.js';
import { PackageLink, RevisionRef, splitRef } from '../../ui/text.js';
import { BehindVendors } from '../sources/standing.js';
import { newUpdateAddress } from '../updates/address.js';

function InUse({ use, narrowing }: { use: UpstreamUse; narrowing: string }): ReactNode {
  const parts = use.revisions.map(({ revision, downstreams, latest }) => ({
    name: `on ${splitRef(revision.ref)[1]}`,
    size: downstreams,
    tone: latest ? ('success' as const) : ('warning' as const),
    ref: revision.ref,
  }));
  return (
    <div className="metered">
      <Meter parts={parts} />
      <div className="row apart">
        {parts.map(({ name, size, ref }) => (
          <Link key={ref} to={`/packages?upstream=${encodeURIComponent(ref)}${narrowing}`}>
            {size.toLocaleString('en')} {name}
          </Link>
        ))}
      </div>
    </div>
  );
}

export default function UpstreamList(): ReactNode {
  const [{ repository, labels, behind }, bind] = useFilters('repository', 'labels', 'behind');
  const select = { repository, labelSelector: labels };
  const page = usePage('summarizeUpstreams', { ...select, outdated: behind ? true : undefined });
  const mayStart = useOffers('startBulkUpdate');
  const narrowing = Object.entries({ repository, labels })
    .map(([name, value]) => (value ? `&${name}=${encodeURIComponent(value)}` : ''))
    .join('');
  const columns: Column<UpstreamUse>[] = [
    { header: 'Upstream', cell: (use) => <PackageLink to={use.package} /> },
    { header: 'Latest', cell: ({ latest }) => <RevisionRef to={latest} short />, secondary: true },
    { header: 'In use', cell: (use) => <InUse {...{ use, narrowing }} />, secondary: true },
    {
      header: 'Behind',
      cell: (use) =>
        `${use.behind.toLocaleString('en')} of ${use.downstreams.toLocaleString('en')}`,
    },
    actionsColumn(
      (use) =>
        mayStart &&
        use.behind > 0 && (
          <LinkButton
            size="small"
            icon={Layers}
            to={newUpdateAddress({ ...select, upstream: use.package })}
          >
            Rebase
          </LinkButton>
        ),
    ),
  ];
  return (
    <Page title="Upstreams" description="Which published packages stand on which revision.">
      <BehindVendors />
      <div className="toolbar">
        <SearchFilter label="Labels of the copies" icon={Tag} {...bind('labels')} />
        <RepositoryFilter {...bind('repository')} />
        <Segments<string | undefined>
          label="Downstreams"
          options={[
            [undefined, 'All'],
            ['true', 'Behind'],
          ]}
          {...bind('behind')}
        />
      </div>
      <PagedTable
        label="Upstreams"
        page={page}
        columns={columns}
        rowKey={(use) => use.package}
        empty={<Empty icon={GitFork} title={behind ? 'Nobody is behind' : 'No clones'} />}
      />
    </Page>
  );
}
