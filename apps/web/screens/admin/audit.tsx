import { ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { EVENTS } from '#contract/actions.js';
import { describeTarget, type AuditRecord } from '#contract/activity.js';
import { updateAddress } from '#contract/web.js';
import { useCaller } from '../../data/caller.js';
import { useFilters } from '../../data/filters.js';
import { optional } from '../../data/form.js';
import { usePage } from '../../data/paging.js';
import { yamlOf } from '../../diff/lines.js';
import { InfoDialog } from '../../ui/action-dialog.js';
import { LinkedFilter, SearchFilter, SelectFilter, type Option } from '../../ui/fields.js';
import { openDialog } from '../../ui/opened-dialog.js';
import { Facts, Page } from '../../ui/page.js';
import { RepositoryFilter } from '../../ui/repositories.js';
import { Empty } from '../../ui/states.js';
import { PagedTable, type Column } from '../../ui/table.js';
import { Breakable, Copyable, keyOf, Time } from '../../ui/text.js';
import { rolloutAddress } from '../rollouts/address.js';

function RecordDialog(record: AuditRecord): ReactNode {
  const { at, actor, action, repository, requestId, detail } = record;
  return (
    <InfoDialog title={action} wide>
      <Facts
        facts={{
          Target: describeTarget(record),
          In: [repository, record.package].filter(Boolean).join('/'),
          By: actor,
          At: at,
          Request: <Copyable text={requestId} />,
        }}
      />
      <pre className="well scrolled" tabIndex={0}>
        {yamlOf(detail)}
      </pre>
    </InfoDialog>
  );
}

/** These targets are ids, which say nothing but lead somewhere. */
const ADDRESSES: Partial<Record<string, (id: string) => string>> = {
  'bulk-update': updateAddress,
  rollout: rolloutAddress,
};

function Target(record: AuditRecord): ReactNode {
  const { action, target } = record;
  const address = ADDRESSES[action.replace(/\..*/, '')];
  return address ? (
    <Link className="mono" to={address(target)}>
      {target.slice(0, 8)}
    </Link>
  ) : (
    <span className="anywhere">
      <Breakable text={describeTarget(record)} />
    </span>
  );
}

const COLUMNS: Column<AuditRecord>[] = [
  {
    header: 'Action',
    cell: (record) => (
      <>
        <button
          type="button"
          className="link"
          onClick={() => openDialog(<RecordDialog {...record} />)}
        >
          {record.action}
        </button>
        <div className="on-phone">
          <Target {...record} />
          <p className="hint">
            <Time at={record.at} />
          </p>
        </div>
      </>
    ),
  },
  { header: 'Target', cell: (record) => <Target {...record} />, secondary: true },
  { header: 'By', cell: ({ actor }) => actor },
  { header: 'When', cell: ({ at }) => <Time at={at} />, secondary: true },
];

/** The address holds an instant, and the field shows it in the reader's own time zone. */
function TimeFilter(props: {
  label: string;
  value: string | undefined;
  onChange: (instant: string) => void;
}): ReactNode {
  const { label, value, onChange } = props;
  const at = new Date(value ?? NaN);
  const local = new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toJSON() as string | null;
  return (
    <label className="time-filter">
      {label}
      <input
        type="datetime-local"
        defaultValue={local?.slice(0, 16)}
        onChange={({ target }) => onChange(target.value && new Date(target.value).toJSON())}
      />
    </label>
  );
}

const ACTIONS = Object.entries(EVENTS).flatMap(([kind, events]): Option[] => [
  [kind, `${kind}.*`],
  ...events.map((event) => `${kind}.${event}`),
]);

export default function Audit(): ReactNode {
  const [{ place: chosen, ...filters }, bind] = useFilters(
    'search',
    'actor',
    'action',
    'repository',
    'place',
    'since',
    'until',
  );
  // An admin of less than the whole server may read only their own places, one at a time.
  const { admin, roles } = useCaller();
  const own = roles
    .filter(({ role }) => role === 'admin')
    .map(({ repository, path }) => [repository, path].filter(Boolean).join('/'));
  const place = own.find((each) => each === chosen) ?? own[0] ?? '';
  const { repository, package: path } = keyOf(place);
  const within = !admin && { repository: optional(repository), package: optional(path) };
  const page = usePage('listAuditRecords', { ...filters, ...within });
  return (
    <Page title="Audit log" description="Who changed what, newest first.">
      <div className="toolbar">
        <SearchFilter label="User, target or package" {...bind('search')} />
        <SelectFilter label="All actions" options={ACTIONS} {...bind('action')} />
        {admin ? (
          <RepositoryFilter {...bind('repository')} />
        ) : (
          <SelectFilter
            label={own[0] ?? 'No place'}
            options={[...new Set(own)].slice(1)}
            {...bind('place')}
          />
        )}
        <LinkedFilter label="By" {...bind('actor')} />
      </div>
      <div className="toolbar">
        <TimeFilter label="From" {...bind('since')} />
        <TimeFilter label="Until" {...bind('until')} />
      </div>
      <PagedTable
        label="Audit records"
        page={page}
        columns={COLUMNS}
        rowKey={({ id }) => id}
        empty={<Empty icon={ScrollText} title="No records match" />}
      />
    </Page>
  );
}
