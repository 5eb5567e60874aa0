import { Milestone } from 'lucide-react';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { MemberState, type TrackMember } from '#contract/tracks.js';
import { useFilters } from '../../data/filters.js';
import { useApi } from '../../data/hooks.js';
import { usePage } from '../../data/paging.js';
import { Status } from '../../ui/badge.js';
import { SelectFilter } from '../../ui/fields.js';
import { Page } from '../../ui/page.js';
import { Empty } from '../../ui/states.js';
import { PagedTable, type Column } from '../../ui/table.js';
import { PackageLink, RevisionRef, sentence } from '../../ui/text.js';
import { CRUMBS, trackAddress } from './address.js';

const COLUMNS: Column<TrackMember>[] = [
  {
    header: 'Package',
    cell: (member) => (
      <>
        <PackageLink to={member.package} />
        <span className="hint">{member.message}</span>
      </>
    ),
  },
  { header: 'Stage', cell: ({ stage }) => stage, secondary: true },
  { header: 'Holds', cell: ({ holds }) => holds },
  { header: 'State', cell: ({ state }) => <Status state={state} /> },
  {
    header: 'Revision',
    cell: ({ revision }) => <RevisionRef to={revision} short />,
    secondary: true,
  },
];

export default function TrackMembers(): ReactNode {
  const { name = '' } = useParams();
  const [filters, bind] = useFilters('stage', 'state');
  const state = MemberState.options.find((each) => each === filters.state);
  const stages = useApi('getTrack', { name }).data?.stages.slice(1) ?? [];
  const page = usePage('listTrackMembers', { name, stage: filters.stage, state });
  return (
    <Page title={`Packages of ${name}`} crumbs={[...CRUMBS, [name, trackAddress(name)]]}>
      <div className="toolbar">
        <SelectFilter label="All stages" options={stages.map((it) => it.name)} {...bind('stage')} />
        <SelectFilter
          label="All states"
          options={MemberState.options.map((each) => [each, sentence(each)])}
          {...bind('state')}
          value={state}
        />
      </div>
      <PagedTable
        label="Packages"
        page={page}
        columns={COLUMNS}
        rowKey={(member) => member.package}
        empty={<Empty icon={Milestone} title="No packages" />}
      />
    </Page>
  );
}
