/** What a whole update changes, and how one group departs from the largest. */
import type { ReactNode } from 'react';
import type { BulkSummaryLine } from '#contract/bulk-groups.js';
import type { Topic } from '#contract/summaries.js';
import { departure, TOPIC_TITLES } from '#contract/phrases.js';
import { updateAddress } from '#contract/web.js';
import { usePage } from '../../data/paging.js';
import { SummaryLines, TopicTotals } from '../../diff/summary.js';
import { Badge } from '../../ui/badge.js';
import { Card } from '../../ui/page.js';
import { Problem } from '../../ui/problem.js';
import { Pager } from '../../ui/table.js';
import { capitalized, count } from '../../ui/text.js';
import { Conflicts } from './conflicts.js';
import { editsAddress } from './groups.js';

const CONFLICTS_A_PAGE = 10;
const LINES_A_PAGE = 100;
const CHANGE_TOPICS = (Object.keys(TOPIC_TITLES) as Topic[]).filter((it) => it !== 'conflict');

interface Props {
  readonly id: string;
  readonly reveal: boolean;
}

function editsOf(id: string): (line: BulkSummaryLine, file: string, resource?: string) => string {
  return ({ groups }, file, resource = file) =>
    `${updateAddress(id)}${editsAddress(groups[0] ?? '', resource)}`;
}

/** The settled ones stay in sight, since a kept local side shows in no line of the changes. */
export function UpdateConflicts({ id, reveal }: Props): ReactNode {
  const { query, paging } = usePage(
    'summarizeBulkUpdate',
    { id, reveal, topics: ['conflict'], limit: CONFLICTS_A_PAGE },
    { parameter: 'conflictCursor' },
  );
  const { data, error, refetch } = query;
  const title = 'The conflicts could not be read';
  if (error) return <Problem {...{ error, title }} onRetry={paging.first ?? refetch} />;
  const open = (data?.items ?? []).flatMap(({ conflict, ...line }) =>
    conflict && !conflict.resolution ? { ...line, conflict } : [],
  );
  if (!data || (data.items.length === 0 && !paging.first)) return null;
  const settled = data.items.filter(({ conflict }) => conflict?.resolution);
  return (
    <>
      <Conflicts id={id} version={data.version} conflicts={open} />
      {settled.length > 0 && (
        <Card flush title="Settled">
          <SummaryLines
            lines={settled}
            addressOf={editsOf(id)}
            asideOf={({ packages }) => <Badge>{count(packages, 'package')}</Badge>}
          />
        </Card>
      )}
      <Pager paging={paging} />
    </>
  );
}

/** With a `group`, it shows only where that differs from the largest. */
export function Overview({ id, group, reveal }: Props & { group?: string }): ReactNode {
  const { query, paging } = usePage(
    'summarizeBulkUpdate',
    { id, group, reveal, topics: group ? undefined : CHANGE_TOPICS, limit: LINES_A_PAGE },
    { parameter: group ? 'apartCursor' : 'summaryCursor', keepPrevious: false },
  );
  const { data, error, refetch } = query;
  const failure = 'The summary could not be read';
  if (error) return <Problem error={error} title={failure} onRetry={paging.first ?? refetch} />;
  if (!data)
    return (
      <p className="muted" aria-busy>
        Reading the changes…
      </p>
    );
  if (data.items.length === 0) return null;
  const asideOf = (line: BulkSummaryLine): ReactNode => {
    const { packages, lacking, varies } = line;
    if (group)
      return <Badge tone={lacking ? 'warning' : 'violet'}>{capitalized(departure(line))}</Badge>;
    return (
      <>
        {packages < data.packages && <Badge>{count(packages, 'package')}</Badge>}{' '}
        {varies && <Badge tone="warning">The secret values differ</Badge>}
      </>
    );
  };
  const title = group
    ? 'How it departs from the largest group'
    : `What changes in ${count(data.packages, 'package')}`;
  return (
    <Card flush title={title} actions={<TopicTotals totals={data.totals} />}>
      <SummaryLines lines={data.items} addressOf={editsOf(id)} asideOf={asideOf} />
      <Pager paging={paging} />
    </Card>
  );
}
