/** Where a revision stands, in the server's words. */
import { CircleCheck, CircleDashed, CircleX } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import type { Revision } from '#contract/revisions.js';
import { useOffers } from '../../data/caller.js';
import { useAction } from '../../data/hooks.js';
import { Labels, toneOf } from '../../ui/badge.js';
import { TaskButton } from '../../ui/button.js';
import { Card, Facts } from '../../ui/page.js';
import { Findings, Problem } from '../../ui/problem.js';
import { summaryOf } from '../../ui/revisions.js';
import { capitalized, Copyable, count, RevisionRef, Time } from '../../ui/text.js';
import { filesAddress, mergeAddress } from './addresses.js';
import { useViewing } from './viewing.js';

const ICONS = { Passed: CircleCheck, Pending: CircleDashed, Failed: CircleX };

function Item({ state, children }: { state: keyof typeof ICONS; children: ReactNode }): ReactNode {
  const Icon = ICONS[state];
  return (
    <li data-tone={toneOf(state)}>
      <Icon role="img" aria-hidden={false} aria-label={state} />
      <div>{children}</div>
    </li>
  );
}

function RenderAgain(): ReactNode {
  const { revision, catchUp } = useViewing();
  const { id, version, ref } = revision;
  const render = useAction('renderRevision', catchUp);
  if (!useOffers('renderRevision', ref)) return null;
  return (
    <>
      <TaskButton size="small" task={render} input={{ id, version }}>
        Render again
      </TaskButton>
      <Problem error={render.error} />
    </>
  );
}

function Review({ revision }: { revision: Revision }): ReactNode {
  const { id, blockers, approvals, autoApproval, reviewers, lifecycle, publishedBy, publishedAt } =
    revision;
  return (
    <Card title="Review">
      <ul className="findings">
        {publishedAt && (
          <Item state="Passed">
            Published by {publishedBy}, <Time at={publishedAt} />
          </Item>
        )}
        {lifecycle === 'DeletionProposed' && <Item state="Pending">{summaryOf(revision)}</Item>}
        {approvals.map(({ by, at }) => (
          <Item key={by} state="Passed">
            Approved by {by}, <Time at={at} />
          </Item>
        ))}
        {autoApproval && (
          <Item state={autoApproval.approved ? 'Passed' : 'Pending'}>
            {capitalized(autoApproval.reason)}
          </Item>
        )}
        {blockers.map(({ code, message }, index) => (
          <Item key={index} state={/FAILED/.test(code) ? 'Failed' : 'Pending'}>
            <p>{code === 'FROZEN' ? 'It waits for the freeze to end.' : capitalized(message)}</p>
            {code === 'UNRESOLVED_CONFLICTS' && <Link to={mergeAddress(id)}>Resolve</Link>}
            {(code === 'STALE_RENDER' || code === 'WAIVER_ENDED') && <RenderAgain />}
          </Item>
        ))}
        {lifecycle === 'Draft' && <Item state="Pending">It has not been proposed yet.</Item>}
      </ul>
      {reviewers.length > 0 && <Facts facts={{ Asked: reviewers.join(', ') }} />}
    </Card>
  );
}

function Checks({ revision: { id, render, checks } }: { revision: Revision }): ReactNode {
  const navigate = useNavigate();
  const findings = render.results.filter(({ severity }) => severity !== 'info');
  const hasFailed = render.status === 'Failed';
  return (
    <Card title="Checks">
      <ul className="findings">
        <Item state={hasFailed ? 'Failed' : 'Passed'}>
          <strong>Pipeline and schemas</strong>
          <p className="hint">
            {findings.length > 0 ? count(findings.length, 'finding') : 'No findings'}
          </p>
        </Item>
        {checks.map(({ name, status, message, url, by }) => (
          <Item key={name} state={status}>
            <strong>
              {url ? (
                <a href={url} target="_blank" rel="noreferrer">
                  {name}
                </a>
              ) : (
                name
              )}
            </strong>
            <p className="hint">{message ?? `${status}, says ${by}`}</p>
          </Item>
        ))}
      </ul>
      <Findings findings={findings} onOpen={(at) => void navigate(filesAddress(id, at))} />
    </Card>
  );
}

export function Standing({ revision }: { revision: Revision }): ReactNode {
  const { upstream, parent, workspace, labels, digest, commit } = revision;
  const brief = (hash: string): ReactNode => (
    <Copyable text={hash} shown={hash.replace(/^\w+:/, '').slice(0, 12)} />
  );
  return (
    <aside className="stack" aria-label="Standing">
      <Review revision={revision} />
      <Checks revision={revision} />
      <Card title="Details">
        <Facts
          facts={{
            Upstream: upstream && <RevisionRef to={upstream} />,
            'Started from': parent && <RevisionRef to={parent} short />,
            Workspace: workspace,
            'Adds labels': Object.keys(labels).length > 0 && <Labels labels={labels} />,
            Digest: brief(digest),
            Commit: commit && brief(commit),
          }}
        />
      </Card>
    </aside>
  );
}
