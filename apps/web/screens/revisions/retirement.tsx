/** What retiring a package deletes, what of it is running, and who uses it. */
import { Fragment, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { Retirement, Revision } from '#contract/revisions.js';
import { Badge } from '../../ui/badge.js';
import { Card, Facts } from '../../ui/page.js';
import { Notice } from '../../ui/problem.js';
import { Table, type Column } from '../../ui/table.js';
import { Breakable, RevisionRef, splitRef } from '../../ui/text.js';
import { rolloutAddress } from '../rollouts/address.js';
import { Deletions } from './deletions.js';

type Running = Retirement['running'][number];

function usersOf({ count, revisions }: Retirement['copies']): ReactNode {
  const more = count - revisions.length;
  return (
    count > 0 && (
      <>
        {revisions.map((link, index) => (
          <Fragment key={link.id}>
            {index > 0 && ', '}
            <RevisionRef to={link} />
          </Fragment>
        ))}
        {more > 0 && ` ${more} not named here`}
      </>
    )
  );
}

function columnsFor({ cluster, removesObjects }: Retirement): Column<Running>[] {
  const noteOn = ({ stays, holdsData, confirmed }: Running): string | null | false =>
    holdsData ? `It holds data${confirmed ? ', and has its yes' : ''}` : removesObjects && stays;
  return [
    {
      header: `Running in ${cluster}`,
      cell: (object) => (
        <>
          <Breakable text={object.resource} />
          <p className="hint">{noteOn(object)}</p>
        </>
      ),
    },
    {
      header: 'Outcome',
      align: 'end',
      cell: ({ stays }) =>
        removesObjects && stays === null ? (
          <Badge tone="danger">To delete</Badge>
        ) : (
          <Badge>Stays</Badge>
        ),
    },
  ];
}

export function RetirementPlan({ retirement }: { retirement: Retirement }): ReactNode {
  const { revisions, cluster, unknown, running, copies, boundBy, neededBy } = retirement;
  return (
    <div className="stack">
      <Facts
        facts={{
          Revisions: revisions.map(({ ref }) => splitRef(ref)[1]).join(', '),
          Copies: usersOf(copies),
          'Bound by': usersOf(boundBy),
          'Needed by': usersOf(neededBy),
          Running: cluster && unknown === null && running.length === 0 && `Nothing in ${cluster}`,
        }}
      />
      {unknown !== null && (
        <Notice tone="warning" title="What is running is unknown">
          {unknown}
        </Notice>
      )}
      {running.length > 0 && (
        <Table
          label={`Running in ${cluster}`}
          columns={columnsFor(retirement)}
          rows={running}
          rowKey={({ resource }) => resource}
        />
      )}
    </div>
  );
}

export function RetirementReview(props: { revision: Revision; retirement: Retirement }): ReactNode {
  const { revision, retirement } = props;
  const { message, cluster, removesObjects, running, stage } = retirement;
  const awaited = running.flatMap(({ resource, uid, holdsData, confirmed }) =>
    removesObjects && holdsData && !confirmed && uid
      ? { resource, outcome: 'pruned', message: 'it holds data', unconfirmed: uid }
      : [],
  );
  const rollout = stage === 'removing' && (
    <Link to={rolloutAddress(splitRef(revision.ref)[0])}>Follow the rollout that removes them</Link>
  );
  return (
    <>
      <Notice tone="warning" title={`${revision.proposedBy} proposes to retire the whole package`}>
        <p>
          {message} {rollout}
        </p>
      </Notice>
      <Deletions id={revision.id} cluster={cluster} objects={awaited} title="It deletes data" />
      <Card title="What it concerns">
        <RetirementPlan retirement={retirement} />
      </Card>
    </>
  );
}
