import { Check, GitMerge, Send, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { BulkGroup } from '#contract/bulk-groups.js';
import { updateAddress } from '#contract/web.js';
import { useOffers } from '../../data/caller.js';
import { useApi } from '../../data/hooks.js';
import { ChangeBox } from '../../diff/changes.js';
import { ConflictCard, type Resolution } from '../../diff/conflict.js';
import { Reveal } from '../../diff/reveal.js';
import { Button } from '../../ui/button.js';
import { tally } from '../../ui/meter.js';
import { openDialog } from '../../ui/opened-dialog.js';
import { Card } from '../../ui/page.js';
import { FindingsCard, Notice, Problem } from '../../ui/problem.js';
import { openConflicts } from '../../ui/revisions.js';
import { Table, type Column } from '../../ui/table.js';
import { count, None, PackageLink } from '../../ui/text.js';
import { Differences } from './differences.js';
import { ResolveDialog, StepDialog, type Step } from './group-steps.js';
import { beyond, memberParts, shortKey } from './groups.js';
import { Setbacks } from './setbacks.js';

interface Props {
  /** This is the update's id. */
  readonly id: string;
  readonly group: BulkGroup;
  /** The group is compared with this one. */
  readonly largest?: BulkGroup;
}

type Member = BulkGroup['examples'][number];

function Members({ id, group: { key, size, examples } }: Props): ReactNode {
  const placeholders = [...new Set(examples.flatMap(({ values }) => Object.keys(values)))];
  const columns: Column<Member>[] = [
    { header: 'Package', cell: (member) => <PackageLink to={member.package} /> },
    ...placeholders.map((name) => ({
      header: name,
      cell: ({ values }: Member) => (name in values ? <code>{values[name]}</code> : <None />),
    })),
  ];
  const all = (
    <Link to={`${updateAddress(id)}/packages?group=${key}`}>
      See all {size.toLocaleString('en')}
    </Link>
  );
  return (
    <Card
      title={placeholders.length > 0 ? 'Members, and their own values' : 'Members'}
      actions={all}
      flush
    >
      <Table label="Members" columns={columns} rows={examples} rowKey={(it) => it.package} />
    </Card>
  );
}

export function Group({ id, group, largest }: Props): ReactNode {
  const { key, size, counts, findings } = group;
  const [reveal, setReveal] = useState(false);
  // A group's key stands for its change, so the two answers are of the same one.
  const revealed = useApi('getBulkGroup', reveal ? { id, key, reveal } : undefined, {
    fixedTo: key,
  });
  const { differences, conflicts } = revealed.data ?? group;
  const [picks, setPicks] = useState<Record<string, Resolution>>({});
  const resolutions = Object.values(picks);
  const mayEdit = useOffers('proposeBulkGroup') && counts.draft > 0;
  const mayApprove = useOffers('approveBulkGroup') && counts.proposed > 0;
  const isConflicted = openConflicts(group).length > 0;
  const lacking = largest ? beyond(largest, group) : [];
  const apart = largest ? beyond(group, largest) : [];
  const unusual = differences.filter((_, at) => apart.includes(group.differences[at]!));
  const take = (step: Step) => (): void => openDialog(<StepDialog {...{ id, group, step }} />);
  const resolve = (): void =>
    openDialog(<ResolveDialog {...{ id, group, resolutions }} onDone={() => setPicks({})} />);
  return (
    <section className="stack group" aria-label={`Group ${shortKey(key)}`}>
      <div className="group-head row">
        <div className="grow">
          <h2>
            {count(size, 'package')} {size === 1 ? 'changes' : 'change'} like this
          </h2>
          <p className="hint">
            Group <code>{shortKey(key)}</code> · {tally(memberParts(group)) || 'no revisions'}
            {mayEdit && isConflicted && ' · pick a side first'}
          </p>
        </div>
        <Reveal of={group} value={reveal} onChange={setReveal} />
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
        {mayEdit &&
          (isConflicted ? (
            <Button kind="primary" icon={GitMerge} disabled={!resolutions.length} onClick={resolve}>
              Resolve for {counts.draft.toLocaleString('en')}
            </Button>
          ) : (
            <Button kind={mayApprove ? 'plain' : 'primary'} icon={Send} onClick={take('Propose')}>
              Propose {counts.draft.toLocaleString('en')}
            </Button>
          ))}
      </div>
      <Problem error={revealed.error} title="The values could not be revealed" />
      <Setbacks id={id} group={key} />
      {counts.edited > 0 && (
        <Notice tone="warning" title={`${count(counts.edited, 'member')} edited by hand since`}>
          <p>This diff no longer covers them. Review each on its own.</p>
        </Notice>
      )}
      {conflicts.map((conflict) => (
        <ConflictCard
          key={conflict.id}
          conflict={conflict}
          picked={picks[conflict.id]?.take}
          onResolve={
            mayEdit && !conflict.resolution
              ? (pick) => setPicks({ ...picks, [pick.id]: pick })
              : undefined
          }
        />
      ))}
      <FindingsCard findings={findings} />
      {differences.length === 0 && <Notice title="Only their lineage changes" />}
      <Differences differences={differences} unusual={unusual} />
      {lacking.length > 0 && (
        <ChangeBox
          title={`${count(lacking.length, 'edit')} that the largest group gets`}
          subtitle="and this one doesn't"
          folded
        >
          <div className="padded stack">
            <Differences differences={lacking} />
          </div>
        </ChangeBox>
      )}
      <Members id={id} group={group} />
    </section>
  );
}
