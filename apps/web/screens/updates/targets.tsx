import { PackageSearch, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useOutletContext } from 'react-router';
import type { BulkTarget, BulkUpdate } from '#contract/bulk-updates.js';
import { updateAddress } from '#contract/web.js';
import { useFilters } from '../../data/filters.js';
import { usePage } from '../../data/paging.js';
import { Labels, Status } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { SelectFilter } from '../../ui/fields.js';
import { Reason } from '../../ui/reason.js';
import { Empty } from '../../ui/states.js';
import { PagedTable, type Column } from '../../ui/table.js';
import { None, PackageLink, sentence } from '../../ui/text.js';
import { shortKey } from './groups.js';
import { OUTCOMES, TargetRevision } from './standing.js';

function columnsOf({ id, waves, until }: BulkUpdate, hasValues: boolean): Column<BulkTarget>[] {
  const columns: (Column<BulkTarget> | false)[] = [
    {
      header: 'Package',
      cell: ({ package: ref, reason }) => (
        <>
          <PackageLink to={ref} />
          {reason && <Reason {...reason} />}
        </>
      ),
    },
    { header: 'Outcome', cell: ({ outcome }) => <Status state={outcome} /> },
    until !== 'Preview' && {
      header: 'Revision',
      cell: TargetRevision,
    },
    waves.length > 0 && { header: 'Wave', cell: ({ wave }) => wave, secondary: true },
    {
      header: 'Group',
      secondary: true,
      cell: ({ group }) =>
        group ? (
          <Link className="mono" to={`${updateAddress(id)}?group=${group}`}>
            {shortKey(group)}
          </Link>
        ) : (
          <None />
        ),
    },
    hasValues && {
      header: 'Own values',
      cell: ({ values }) => <Labels labels={values} />,
      secondary: true,
    },
  ];
  return columns.filter((column) => column !== false);
}

export default function Targets(): ReactNode {
  const update = useOutletContext<BulkUpdate>();
  const { id, waves } = update;
  const [{ wave, group, ...filters }, bind, setFilter] = useFilters('outcome', 'wave', 'group');
  const outcome = OUTCOMES.find((each) => each === filters.outcome);
  const page = usePage('listBulkTargets', { id, outcome, group, wave: Number(wave) || undefined });
  const hasValues = !!page.query.data?.items.some(({ values }) => Object.keys(values).length > 0);
  return (
    <>
      <div className="toolbar">
        <SelectFilter
          label="All outcomes"
          options={OUTCOMES.map((each) => [each, sentence(each)])}
          {...bind('outcome')}
          value={outcome}
        />
        {waves.length > 0 && (
          <SelectFilter
            label="All waves"
            options={waves.map(({ number, name }) => [`${number}`, name ?? `Wave ${number}`])}
            {...bind('wave')}
          />
        )}
        {group && (
          <Button icon={X} title="Show all groups" onClick={() => setFilter('group')}>
            Group {shortKey(group)}
          </Button>
        )}
      </div>
      <PagedTable
        label="Packages of the update"
        page={page}
        columns={columnsOf(update, hasValues)}
        rowKey={(target) => target.package}
        empty={<Empty icon={PackageSearch} title="No such packages" />}
      />
    </>
  );
}
