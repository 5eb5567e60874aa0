import { CircleCheck, FilePen, Sprout } from 'lucide-react';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Revision } from '#contract/revisions.js';
import { updateAddress } from '#contract/web.js';
import { useCaller } from '../../data/caller.js';
import { useApi } from '../../data/hooks.js';
import { Badge, Status } from '../../ui/badge.js';
import { LinkButton } from '../../ui/button.js';
import { Card, Page } from '../../ui/page.js';
import { RevisionState, RevisionSummary, Troubles } from '../../ui/revisions.js';
import { Empty, Loaded } from '../../ui/states.js';
import { count, PackageLink, splitRef, Time } from '../../ui/text.js';

const limit = 6;

interface PanelProps<Item> {
  readonly title: string;
  readonly all: string;
  readonly query: UseQueryResult<{ readonly items: readonly Item[] }>;
  readonly empty: ReactNode;
  readonly row: (item: Item) => ReactNode;
}

function Panel<Item>({ title, all, query, empty, row }: PanelProps<Item>): ReactNode {
  const more = !!query.data?.items.length && (
    <Link to={all}>
      See all<span className="unseen">: {title}</span>
    </Link>
  );
  return (
    <Card title={title} actions={more} flush>
      <Loaded query={query}>
        {({ items }) =>
          items.length === 0 ? (
            empty
          ) : (
            <ul className="list">
              {items.map((item, index) => (
                <li key={index} data-row>
                  {row(item)}
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}

function revisionRow(revision: Revision, state: ReactNode, by?: string | null): ReactNode {
  return (
    <>
      <RevisionSummary revision={revision} />
      {state}
      <span className="hint secondary">
        {by && `${by}, `}
        <Time at={revision.updatedAt} />
      </span>
    </>
  );
}

/** Of the newest, those that can't go on alone or that left packages behind. */
function StuckUpdates(): ReactNode {
  const stuck = useApi('listBulkUpdates', { limit }).data?.items.filter(
    ({ state, waiting, counts }) =>
      state === 'Paused' || waiting || (state !== 'Cancelled' && counts.failed > 0),
  );
  if (!stuck?.length) return null;
  return (
    <Card title="Bulk updates that need attention" flush>
      <ul className="list">
        {stuck.map(({ id, title, message, state, waiting, counts }) => (
          <li key={id} data-row>
            <div className="grow">
              <Link className="name" to={updateAddress(id)}>
                {title}
              </Link>
              <p className="hint">{message}</p>
            </div>
            {counts.failed > 0 && (
              <Badge tone="danger">{counts.failed.toLocaleString('en')} failed</Badge>
            )}
            <Status state={waiting ? 'Waiting' : state} />
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Panels(): ReactNode {
  const { name: author } = useCaller();
  const inbox = useApi('listInbox', { limit });
  const own = useApi('listRevisions', { author, lifecycle: 'Draft', limit });
  const proposed = useApi('listRevisions', { author, lifecycle: 'Proposed', limit });
  const behind = useApi('summarizeUpstreams', { outdated: true, limit });
  const failing = useApi('listRevisions', { failing: true, limit });
  const mine = `/revisions?author=${encodeURIComponent(author)}`;
  const withState = (revision: Revision): ReactNode =>
    revisionRow(revision, <RevisionState revision={revision} />);
  return (
    <div className="halves">
      <div className="stack">
        <Panel
          title="Waiting for you"
          all="/revisions?show=inbox"
          query={inbox}
          row={(revision) =>
            revisionRow(revision, <Troubles revision={revision} />, revision.proposedBy)
          }
          empty={<Empty title="No proposal waits for your review" />}
        />
        <Panel
          title="Your drafts"
          all={`${mine}&show=Draft`}
          query={own}
          row={(revision) => revisionRow(revision, <Troubles revision={revision} />)}
          empty={
            <Empty
              icon={FilePen}
              title="You have no drafts"
              action={<LinkButton to="/packages">Find a package</LinkButton>}
            >
              Clone a blueprint, or edit a package, to start one.
            </Empty>
          }
        />
        {!!proposed.data?.items.length && (
          <Panel
            title="Your proposals"
            all={`${mine}&show=Proposed`}
            query={proposed}
            row={withState}
            empty={null}
          />
        )}
      </div>
      <div className="stack">
        <StuckUpdates />
        <Panel
          title="Behind their upstream"
          all="/packages?behind=true"
          query={behind}
          row={({ package: ref, latest, behind }) => (
            <>
              <div className="grow">
                <PackageLink to={ref} />
                {latest && <p className="hint">Now at {splitRef(latest.ref)[1]}</p>}
              </div>
              <Link to={`/packages?behind=true&upstream=${ref}`}>
                <Badge tone="warning">{count(behind, 'copy', 'copies')} behind</Badge>
              </Link>
            </>
          )}
          empty={<Empty icon={CircleCheck} title="Every copy is up to date" />}
        />
        <Panel
          title="Failing"
          all="/revisions?show=failing"
          query={failing}
          row={(revision) => revisionRow(revision, <Troubles revision={revision} />)}
          empty={<Empty icon={CircleCheck} title="No draft is failing or in conflict" />}
        />
      </div>
    </div>
  );
}

function FirstVisit(): ReactNode {
  return (
    <Card flush>
      {useCaller().admin ? (
        <Empty
          icon={Sprout}
          title="Welcome to Stemma"
          action={
            <LinkButton kind="primary" to="/admin/repositories">
              Create a repository
            </LinkButton>
          }
        >
          Packages live in repositories. Most teams start with one for blueprints, and one for the
          copies that they deploy.
        </Empty>
      ) : (
        <Empty icon={Sprout} title="You can't see any repository yet">
          Ask an admin of this server for a role.
        </Empty>
      )}
    </Card>
  );
}

export default function Home(): ReactNode {
  const isEmpty = useApi('listRepositories', { limit: 1 }).data?.items.length === 0;
  return <Page title="Home">{isEmpty ? <FirstVisit /> : <Panels />}</Page>;
}
