import './updates.css';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { Link, Outlet, useParams } from 'react-router';
import type { BulkUpdate } from '#contract/bulk-updates.js';
import { updateAddress } from '#contract/web.js';
import { refreshQueries } from '../../data/cache.js';
import { call } from '../../data/call.js';
import { useApi, useTask } from '../../data/hooks.js';
import { Figures, tally } from '../../ui/meter.js';
import { Page, Tabs, type Crumb } from '../../ui/page.js';
import { Notice, Problem } from '../../ui/problem.js';
import { LoadedPage } from '../../ui/states.js';
import { Time } from '../../ui/text.js';
import { targetsAddress } from './address.js';
import { CarriedChange } from './carried.js';
import { outcomeParts, pollMsFor, revisionParts, UpdateStatus } from './standing.js';
import { Steering, type QuickStep } from './steering.js';
import { Waves } from './waves.js';

const CRUMBS: Crumb[] = [['Bulk updates', '/updates']];

const AIMS = {
  Preview: 'It makes no revision',
  Draft: 'It makes drafts',
  Proposed: 'It proposes its changes',
  Published: 'It publishes where the rule allows',
};

/** A preview sends no events while it works, so its progress is the sign to read the rest again. */
function useRefreshOnProgress({ state, counts }: BulkUpdate): void {
  const progress = JSON.stringify([state, counts]);
  const last = useRef(progress);
  useEffect(() => {
    if (last.current !== progress) void refreshQueries();
    last.current = progress;
  }, [progress]);
}

function Summary({ update }: { update: BulkUpdate }): ReactNode {
  const { id, leftOut, waves } = update;
  const revisions = tally(revisionParts(update.revisions));
  const leftOutTally = tally([
    { name: 'that its author may not edit', size: leftOut.forbidden },
    { name: 'never published', size: leftOut.unpublished },
    { name: 'that the test failed on', size: leftOut.untested },
  ]);
  return (
    <section className="card" aria-label="Progress">
      <div className="padded stack tight">
        <Figures parts={outcomeParts(update)} to={(outcome) => targetsAddress(id, outcome)} />
        {revisions && <p>Its revisions: {revisions}.</p>}
        {leftOutTally && <p className="hint">Left out: {leftOutTally}.</p>}
      </div>
      {waves.length > 0 && <Waves update={update} />}
    </section>
  );
}

function UpdatePage({ update }: { update: BulkUpdate }): ReactNode {
  const {
    id,
    title,
    state,
    waiting,
    message,
    until,
    counts,
    undoes,
    undoneBy,
    preview,
    startedAs,
  } = update;
  useRefreshOnProgress(update);
  const step = useTask((name: QuickStep) => call(name, { id }));
  const address = updateAddress(id);
  return (
    <Page
      title={title || 'Untitled'}
      crumbs={CRUMBS}
      badges={<UpdateStatus update={update} />}
      description={
        <>
          Started by {update.createdBy} <Time at={update.createdAt} />. {AIMS[until]}.{' '}
          {undoes && <Link to={updateAddress(undoes)}>See the update that it reverses</Link>}
          {preview && <Link to={updateAddress(preview)}>See its preview</Link>}
          {startedAs && (
            <Link to={updateAddress(startedAs)}>See the update that carries it out</Link>
          )}
          <CarriedChange update={update} />
        </>
      }
      actions={
        <Steering
          update={update}
          running={step.isPending ? step.variables : undefined}
          onStep={step.mutate}
        />
      }
    >
      <Problem error={step.error} />
      {message && (
        <Notice
          tone={waiting || state === 'Paused' ? 'warning' : 'info'}
          title={message}
          action={undoneBy && <Link to={updateAddress(undoneBy)}>See what reverses it</Link>}
        />
      )}
      <Summary update={update} />
      <Tabs
        label="Views of the update"
        tabs={[
          { label: 'Changes', to: address },
          { label: 'Packages', to: `${address}/packages`, count: counts.total },
          { label: 'Request', to: `${address}/request` },
        ]}
      />
      <Outlet context={update} />
    </Page>
  );
}

export default function Update(): ReactNode {
  const { id = '' } = useParams();
  const [pollMs, setPollMs] = useState<number>();
  const query = useApi('getBulkUpdate', { id }, { pollMs });
  const wanted = query.data && pollMsFor(query.data);
  if (wanted !== pollMs) setPollMs(wanted);
  return (
    <LoadedPage query={query} title="Bulk update" crumbs={CRUMBS}>
      {(update) => <UpdatePage key={id} update={update} />}
    </LoadedPage>
  );
}
