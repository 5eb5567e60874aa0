import { Check, Send, Snowflake, X } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { ownLocal, type BulkGroup } from '#contract/bulk-groups.js';
import type { BulkTarget } from '#contract/bulk-updates.js';
import { updateAddress } from '#contract/web.js';
import { useOffers } from '../../data/caller.js';
import { usePage } from '../../data/paging.js';
import { ChangeBox } from '../../diff/changes.js';
import { ConflictCard } from '../../diff/conflict.js';
import { Button } from '../../ui/button.js';
import { tally } from '../../ui/meter.js';
import { openDialog } from '../../ui/opened-dialog.js';
import { Card } from '../../ui/page.js';
import { FindingsCard, Notice, Problem } from '../../ui/problem.js';
import { Pager, Table, type Column } from '../../ui/table.js';
import { count, None, PackageLink } from '../../ui/text.js';
import { Conflicts } from './conflicts.js';
import { Differences } from './differences.js';
import { PassDialog, StepDialog, type Step } from './group-steps.js';
import { localText, memberParts, shortKey } from './groups.js';
import { Overview } from './overview.js';
import { Setbacks } from './setbacks.js';
import { TargetRevision } from './standing.js';

const MEMBERS_A_PAGE = 10;
const EDITS_A_PAGE = 100;

interface Props {
  /** This is the update's id. */
  readonly id: string;
  readonly group: BulkGroup;
  readonly reveal: boolean;
}

function Members({ id, group: { key, size, conflicts } }: Props): ReactNode {
  const { query, paging } = usePage(
    'listBulkTargets',
    { id, group: key, limit: MEMBERS_A_PAGE },
    { parameter: 'memberCursor' },
  );
  const members = query.data?.items ?? [];
  const names = [...new Set(members.flatMap(({ values }) => Object.keys(values)))];
  const headerOf = (name: string): string => {
    const conflict = conflicts.find((each) => `local.${each.id}` === name);
    const field = conflict?.path?.split('.').at(-1) ?? conflict?.resource ?? conflict?.file;
    return conflict ? `local ${field} (${conflict.id.slice(0, 4)})` : name;
  };
  const columns: Column<BulkTarget>[] = [
    { header: 'Package', cell: (member) => <PackageLink to={member.package} /> },
    ...(members.some(({ lifecycle }) => lifecycle)
      ? [{ header: 'Revision', cell: TargetRevision }]
      : []),
    ...names.map((name) => ({
      header: headerOf(name),
      cell: ({ values }: BulkTarget) =>
        name in values ? (
          <code className="own-value">
            {name.startsWith('local.') ? localText(values[name]) : values[name]}
          </code>
        ) : (
          <None />
        ),
    })),
  ];
  const all = (
    <Link to={`${updateAddress(id)}/packages?group=${key}`}>
      See all {size.toLocaleString('en')}
    </Link>
  );
  return (
    <Card
      title={names.length > 0 ? 'Members, and their own values' : 'Members'}
      actions={all}
      flush
    >
      <Problem error={query.error} title="The members could not be read" />
      <Table
        label="Members"
        columns={columns}
        rows={members}
        rowKey={(it) => it.package}
        stacks={names.length > 0 || undefined}
      />
      <Pager paging={paging} />
    </Card>
  );
}

/** With a `place`, it shows the edits of that resource or file, to which a summary's line has led. */
function Edits({ id, group: { key }, reveal, place }: Props & { place?: string }): ReactNode {
  const { query, paging } = usePage(
    'listBulkGroupDifferences',
    { id, key, place, reveal, limit: EDITS_A_PAGE },
    { parameter: 'editCursor', fixedTo: key },
  );
  const top = useRef<HTMLDivElement>(null);
  const isRead = query.data !== undefined;
  useEffect(() => {
    if (place && isRead) top.current?.scrollIntoView({ block: 'center' });
  }, [place, isRead]);
  return (
    <div ref={top} className="stack" aria-busy={query.isPending || undefined}>
      <Problem error={query.error} title="The edits could not be read" />
      <Differences differences={query.data?.items ?? []} />
      <Pager paging={paging} />
    </div>
  );
}

/** `isSummarized` says that the update's summary is above, so the group need not repeat it. */
export function Group(props: Props & { isSummarized: boolean }): ReactNode {
  const { id, group, reveal, isSummarized } = props;
  const { key, version, size, counts, edits, findings, examples } = group;
  const place = useSearchParams()[0].get('place') ?? undefined;
  const mayEdit = useOffers('proposeBulkGroup') && counts.draft > 0;
  const mayApprove = useOffers('approveBulkGroup') && counts.proposed > 0;
  const mayPass = useOffers('passBulkGroupFreeze') && group.held > 0;
  const open = group.conflicts.flatMap((conflict) => {
    const own = examples.map((it) => ({ ...it, local: it.values[`local.${conflict.id}`] }));
    return conflict.resolution
      ? []
      : { conflict, packages: size, drafts: counts.draft, examples: own };
  });
  const settled = group.conflicts.filter(({ resolution }) => resolution);
  const isConflicted = open.length > 0;
  const take = (step: Step) => (): void => openDialog(<StepDialog {...{ id, group, step }} />);
  return (
    <section className="stack group" aria-label={`Group ${shortKey(key)}`}>
      <div className="group-head row">
        <div className="grow">
          <h2>
            {count(size, 'package')} {size === 1 ? 'changes' : 'change'} like this
          </h2>
          <p className="hint">
            Group <code>{shortKey(key)}</code> · {tally(memberParts(group)) || 'no revisions'}
            {mayEdit && isConflicted && ' · settle its conflicts above first'}
          </p>
        </div>
        {mayPass && (
          <Button icon={Snowflake} onClick={() => openDialog(<PassDialog {...{ id, group }} />)}>
            Pass the freeze
          </Button>
        )}
        {mayApprove && (
          <>
            <Button icon={X} onClick={take('Reject')}>
              Reject
            </Button>
            <Button kind="primary" icon={Check} onClick={take('Approve')}>
              Approve {counts.proposed.toLocaleString('en')}
            </Button>
          </>
        )}
        {mayEdit && !isConflicted && (
          <Button kind={mayApprove ? 'plain' : 'primary'} icon={Send} onClick={take('Propose')}>
            Propose {counts.draft.toLocaleString('en')}
          </Button>
        )}
      </div>
      <Setbacks id={id} group={key} />
      {counts.edited > 0 && (
        <Notice tone="warning" title={`${count(counts.edited, 'member')} edited by hand since`}>
          <p>This diff no longer covers them. Review each on its own.</p>
        </Notice>
      )}
      {isSummarized && <Overview {...{ id, reveal }} group={key} />}
      <FindingsCard findings={findings} />
      {edits === 0 && <Notice title="Only their lineage changes" />}
      {(place || !isSummarized) && <Edits {...props} place={place} />}
      <Members {...props} />
      {isSummarized && isConflicted && mayEdit && (
        <ChangeBox title="Settle a conflict for only this group" folded>
          <div className="padded stack">
            <Conflicts {...{ id, version }} group={key} conflicts={open} />
          </div>
        </ChangeBox>
      )}
      {settled.length > 0 && (
        <ChangeBox title={count(settled.length, 'settled conflict')} folded={isSummarized}>
          <div className="padded stack">
            {settled.map((conflict) => (
              <ConflictCard
                key={conflict.id}
                conflict={conflict}
                ownLocal={ownLocal(conflict) && <p className="muted grow">Each site's own</p>}
              />
            ))}
          </div>
        </ChangeBox>
      )}
      {isSummarized && edits > 0 && !place && (
        <ChangeBox title={`All of its ${count(edits, 'edit')}`} folded>
          <div className="padded">
            <Edits {...props} />
          </div>
        </ChangeBox>
      )}
    </section>
  );
}
