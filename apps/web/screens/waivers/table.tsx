import { LockOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Input } from '#client/client.js';
import type { Waiver } from '#contract/waivers.js';
import { useOffers } from '../../data/caller.js';
import { usePage, type PageOptions } from '../../data/paging.js';
import { Status } from '../../ui/badge.js';
import { Empty } from '../../ui/states.js';
import { PagedTable, type Column } from '../../ui/table.js';
import { Breakable, None, PackageLink, Time } from '../../ui/text.js';
import { waiverAddress } from './address.js';

/** A blueprint's approver gets no event from a package that they can't read. */
export const WAIVER_POLLING = { pollMs: 15_000 };

export function WaiverPackage({ to }: { to: string }): ReactNode {
  return useOffers('getPackage', to) ? <PackageLink to={to} /> : <Breakable text={to} />;
}

const COLUMNS: Column<Waiver>[] = [
  {
    header: 'Field',
    cell: ({ id, path, resource, package: ref }) => (
      <>
        <Link className="name" to={waiverAddress(id)}>
          <Breakable text={path} />
        </Link>
        <p className="hint">
          <Breakable text={`${resource} in ${ref}`} />
        </p>
      </>
    ),
  },
  {
    header: 'Rule of',
    secondary: true,
    cell: ({ blueprint }) => (blueprint ? <PackageLink to={blueprint} /> : <None />),
  },
  { header: 'Asked by', secondary: true, cell: ({ requestedBy }) => requestedBy },
  {
    header: 'Ends',
    secondary: true,
    cell: ({ ended, expiresAt }) => <Time at={ended?.at ?? expiresAt} />,
  },
  { header: 'State', cell: ({ state }) => <Status state={state} /> },
];

interface Props {
  readonly title?: string;
  readonly filter: Input<'listWaivers'>;
  /** A second table on one page needs a name of its own for its cursor. */
  readonly parameter?: PageOptions['parameter'];
  readonly empty: string;
}

export function WaiverTable({ title, filter, parameter, empty }: Props): ReactNode {
  return (
    <PagedTable
      title={title}
      label={title ?? 'Waivers'}
      page={usePage('listWaivers', filter, { ...WAIVER_POLLING, parameter })}
      columns={COLUMNS}
      rowKey={({ id }) => id}
      empty={<Empty icon={LockOpen} title={empty} />}
    />
  );
}
