import { Equal, LoaderCircle, Shuffle } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, useOutletContext, useSearchParams } from 'react-router';
import type { BulkGroup } from '#contract/bulk-groups.js';
import type { BulkUpdate } from '#contract/bulk-updates.js';
import { useApi } from '../../data/hooks.js';
import { usePage, type Paging } from '../../data/paging.js';
import { Reveal } from '../../diff/reveal.js';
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
import { memberParts, shortKey } from './groups.js';
import { UpdateConflicts, Overview } from './overview.js';

const GROUPS_A_PAGE = 20;
/** Up to this many edits of a lone group are all in sight without a summary. */
const FEW_EDITS = 12;
/** The address's other parameters belong to one group. */
const KEPT_PARAMETERS = ['cursor', 'summaryCursor', 'conflictCursor'];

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

function gist(group: BulkGroup): string {
  const open = openConflicts(group).length;
  return [count(group.edits, 'edit'), open > 0 && count(open, 'conflict')]
    .filter(Boolean)
    .join(', ');
}

interface Props {
  readonly id: string;
  readonly groups: readonly BulkGroup[];
  readonly paging: Paging;
  readonly reveal: boolean;
}

function Groups({ id, groups, paging, reveal }: Props): ReactNode {
  const [search] = useSearchParams();
  // Groups change places as they grow. The one that is being read stays.
  const [opening] = useState(groups[0]?.key ?? '');
  const key = search.get('group') ?? opening;
  const listed = groups.find((group) => group.key === key);
  const isWhole = !paging.first && !paging.next;
  const elsewhere = useApi(
    'getBulkGroup',
    listed || isWhole ? undefined : { id, key, reveal, brief: true },
  );
  const isSummarized =
    groups.length > 1 || !isWhole || groups.some(({ edits }) => edits > FEW_EDITS);
  const show = (group: BulkGroup): ReactNode => (
    <Group key={group.key} {...{ id, group, reveal, isSummarized }} />
  );
  const addressOf = (group: string): string => {
    const kept = [...search].filter(([name]) => KEPT_PARAMETERS.includes(name));
    return `?${new URLSearchParams([...kept, ['group', group]])}`;
  };
  const gone = (
    <Card flush>
      <Empty icon={Shuffle} title={`Group ${shortKey(key)} has no members now`}>
        A package moves to the group of its new change when its conflicts are resolved. Choose a
        group to go on.
      </Empty>
    </Card>
  );
  return (
    <>
      <UpdateConflicts {...{ id, reveal }} />
      {isSummarized && <Overview {...{ id, reveal }} />}
      <div className="group-review">
        <nav className="card" aria-label="Distinct changes">
          <div className="card-head">
            <h2>{isWhole ? count(groups.length, 'distinct change') : 'Distinct changes'}</h2>
          </div>
          <ul>
            {groups.map((group) => (
              <li key={group.key} data-row>
                <Link to={addressOf(group.key)} aria-current={group.key === key} preventScrollReset>
                  <span className="row">
                    <strong className="grow">{count(group.size, 'package')}</strong>
                    <GroupStatus group={group} />
                  </span>
                  <MixedMembers group={group} />
                  <span className="hint">{gist(group)}</span>
                </Link>
              </li>
            ))}
          </ul>
          <Pager paging={paging} />
        </nav>
        {listed ? show(listed) : isWhole ? gone : <Loaded query={elsewhere}>{show}</Loaded>}
      </div>
    </>
  );
}

export default function Review(): ReactNode {
  const { id, state, counts } = useOutletContext<BulkUpdate>();
  const [reveal, setReveal] = useState(false);
  const { query, paging } = usePage('listBulkGroups', {
    id,
    reveal,
    brief: true,
    limit: GROUPS_A_PAGE,
  });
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
      {({ items }) =>
        items.length > 0 ? (
          <div className="stack">
            {(reveal || items.some(({ masked }) => masked)) && (
              <div>
                <Reveal of="***" value={reveal} onChange={setReveal} />
              </div>
            )}
            <Groups {...{ id, paging, reveal }} groups={items} />
          </div>
        ) : (
          none
        )
      }
    </Loaded>
  );
}
