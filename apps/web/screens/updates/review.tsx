import { Equal, LoaderCircle, Shuffle } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, useOutletContext, useSearchParams } from 'react-router';
import type { BulkGroup } from '#contract/bulk-groups.js';
import type { BulkUpdate } from '#contract/bulk-updates.js';
import { useApi } from '../../data/hooks.js';
import { usePage, type Paging } from '../../data/paging.js';
import { Badge, Status } from '../../ui/badge.js';
import { LinkButton } from '../../ui/button.js';
import { tally } from '../../ui/meter.js';
import { Card } from '../../ui/page.js';
import { openConflicts } from '../../ui/revisions.js';
import { Empty, Loaded } from '../../ui/states.js';
import { Pager } from '../../ui/table.js';
import { count } from '../../ui/text.js';
import { targetsAddress } from './address.js';
import { Group } from './group.js';
import { beyond, memberParts, shortKey } from './groups.js';

/** Pages are short, since each group comes with its whole diff. */
const GROUPS_A_PAGE = 20;

/** The badge says what the group needs next. */
function GroupStatus({ group }: { group: BulkGroup }): ReactNode {
  const { draft, proposed, published, discarded, edited, resolving } = group.counts;
  if (resolving > 0) return <Badge tone="info">Resolving</Badge>;
  if (proposed > 0) return <Status state="Proposed" />;
  if (published === group.size) return <Status state="Published" />;
  if (discarded === group.size) return <Status state="Discarded" />;
  const isPreview = draft + published + discarded + edited === 0;
  if ((draft > 0 || isPreview) && openConflicts(group).length > 0)
    return <Status state="Conflicted" />;
  if (draft > 0) return <Status state="Draft" />;
  return !isPreview && <Status state={edited > 0 ? 'Edited' : 'PartlyPublished'} />;
}

/** A badge can speak for all members only where they stand alike. */
function MixedMembers({ group }: { group: BulkGroup }): ReactNode {
  const parts = memberParts(group).filter(({ size }) => size > 0);
  return parts.length > 1 && <span className="hint">{tally(parts)}</span>;
}

function gist(group: BulkGroup, largest: BulkGroup | undefined): string {
  const changes = count(group.differences.length, 'edit');
  if (!largest) return changes;
  const [more, fewer] = [beyond(group, largest).length, beyond(largest, group).length];
  const apart = [more > 0 && `${more} more`, fewer > 0 && `${fewer} fewer`].filter(Boolean);
  return apart.length > 0 ? `${changes}: ${apart.join(' and ')} than the largest` : changes;
}

interface Props {
  readonly id: string;
  readonly groups: readonly BulkGroup[];
  readonly paging: Paging;
}

function Groups({ id, groups, paging }: Props): ReactNode {
  const [search] = useSearchParams();
  // Groups change places as they grow. The one that is being read stays.
  const [opening] = useState(groups[0]?.key ?? '');
  const key = search.get('group') ?? opening;
  const listed = groups.find((group) => group.key === key);
  const isWhole = !paging.first && !paging.next;
  const elsewhere = useApi('getBulkGroup', listed || isWhole ? undefined : { id, key });
  const largestFor = (group: BulkGroup): BulkGroup | undefined =>
    paging.first || group.key === groups[0]?.key ? undefined : groups[0];
  const show = (group: BulkGroup): ReactNode => (
    <Group key={group.key} id={id} group={group} largest={largestFor(group)} />
  );
  const gone = (
    <Card flush>
      <Empty icon={Shuffle} title={`Group ${shortKey(key)} has no members now`}>
        A package moves to the group of its new change when its conflicts are resolved. Choose a
        group to go on.
      </Empty>
    </Card>
  );
  return (
    <div className="group-review">
      <nav className="card" aria-label="Distinct changes">
        <div className="card-head">
          <h2>{isWhole ? count(groups.length, 'distinct change') : 'Distinct changes'}</h2>
        </div>
        <ul>
          {groups.map((group) => (
            <li key={group.key} data-row>
              <Link
                to={`?${new URLSearchParams({ ...Object.fromEntries(search), group: group.key })}`}
                aria-current={group.key === key}
                preventScrollReset
              >
                <span className="row">
                  <strong className="grow">{count(group.size, 'package')}</strong>
                  <GroupStatus group={group} />
                </span>
                <MixedMembers group={group} />
                <span className="hint">{gist(group, largestFor(group))}</span>
              </Link>
            </li>
          ))}
        </ul>
        <Pager paging={paging} />
      </nav>
      {listed ? show(listed) : isWhole ? gone : <Loaded query={elsewhere}>{show}</Loaded>}
    </div>
  );
}

export default function Review(): ReactNode {
  const { id, state, counts } = useOutletContext<BulkUpdate>();
  const { query, paging } = usePage('listBulkGroups', { id, limit: GROUPS_A_PAGE });
  const why = counts.failed > 0 && (
    <LinkButton to={targetsAddress(id, 'failed')}>See why {counts.failed} failed</LinkButton>
  );
  const none = (
    <Card flush>
      {state === 'Running' ? (
        <Empty icon={LoaderCircle} title="No changes yet">
          Packages that change alike appear here as one group.
        </Empty>
      ) : (
        <Empty icon={Equal} title="No package has changed" action={why} />
      )}
    </Card>
  );
  return (
    <Loaded query={query}>
      {({ items }) => (items.length > 0 ? <Groups id={id} groups={items} paging={paging} /> : none)}
    </Loaded>
  );
}
