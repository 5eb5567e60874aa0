import { Milestone, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { TrackSummary } from '#contract/tracks.js';
import { useOffers } from '../../data/caller.js';
import { usePage } from '../../data/paging.js';
import { Badge } from '../../ui/badge.js';
import { LinkButton } from '../../ui/button.js';
import { Page } from '../../ui/page.js';
import { Empty } from '../../ui/states.js';
import { PagedTable, type Column } from '../../ui/table.js';
import { PackageLink } from '../../ui/text.js';
import { trackAddress } from './address.js';

const COLUMNS: Column<TrackSummary>[] = [
  {
    header: 'Track',
    cell: ({ name, held }) => (
      <div className="row">
        <Link className="name" to={trackAddress(name)}>
          {name}
        </Link>
        {held.length > 0 && <Badge tone="warning">Held</Badge>}
      </div>
    ),
  },
  { header: 'Source', cell: ({ source }) => <PackageLink to={source} /> },
  { header: 'Stages', cell: ({ stages }) => stages.join(' → '), secondary: true },
];

export default function TrackList(): ReactNode {
  const page = usePage('listTracks', {});
  const create = useOffers('saveTrack') && (
    <LinkButton kind="primary" icon={Plus} to="/tracks/new">
      New track
    </LinkButton>
  );
  return (
    <Page
      title="Tracks"
      description="A track takes one package's changes through stages, such as staging and production."
      actions={create}
    >
      <PagedTable
        label="Tracks"
        page={page}
        columns={COLUMNS}
        rowKey={({ name }) => name}
        empty={<Empty icon={Milestone} title="No tracks" />}
      />
    </Page>
  );
}
