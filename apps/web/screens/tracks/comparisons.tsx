import { CircleCheck, Undo2 } from 'lucide-react';
import { Fragment, useEffect, type ReactNode } from 'react';
import type { Output } from '#contract/operations.js';
import type { Hotfix, StageDifference, Track } from '#contract/tracks.js';
import { useOffers } from '../../data/caller.js';
import { usePage, type Paged } from '../../data/paging.js';
import { yamlOf } from '../../diff/lines.js';
import { Badge } from '../../ui/badge.js';
import { LinkButton } from '../../ui/button.js';
import { Card } from '../../ui/page.js';
import { Empty, Loading } from '../../ui/states.js';
import { PagedList } from '../../ui/table.js';
import { Breakable, count, PackageLink, RevisionRef } from '../../ui/text.js';
import { carryBackAddress } from './address.js';

type Progress = Pick<Output<'listTrackHotfixes'>, 'pending' | 'faults' | 'total'>;

interface ComparedProps<Row> {
  readonly title: string;
  readonly hint: string;
  readonly none: string;
  readonly page: Paged<Progress & { readonly items: readonly Row[] }>;
  readonly row: (row: Row) => ReactNode;
}

/** The server compares for a short time at each request, so the card asks until it is done. */
function Compared<Row>({ title, hint, none, page, row }: ComparedProps<Row>): ReactNode {
  const { data, dataUpdatedAt, refetch } = page.query;
  const { pending = 0, faults = [], total = 0 } = data ?? {};
  useEffect(() => {
    if (pending > 0) void refetch({ cancelRefetch: false });
  }, [pending, dataUpdatedAt, refetch]);
  const size =
    pending > 0 ? `${pending.toLocaleString('en')} still to compare` : total || undefined;
  return (
    <Card title={title} actions={size && <Badge>{size}</Badge>} flush>
      <div className="compared-note">
        <p className="hint">{hint}</p>
        {faults.map((fault) => (
          <p key={fault} className="fault">
            Not compared: {fault}
          </p>
        ))}
      </div>
      <PagedList
        page={page}
        empty={pending > 0 ? <Loading /> : <Empty icon={CircleCheck} title={none} />}
      >
        {(rows) => (
          <ul className="compared" aria-label={title}>
            {rows.map((each, index) => (
              <li key={index}>{row(each)}</li>
            ))}
          </ul>
        )}
      </PagedList>
    </Card>
  );
}

function Value({ of }: { of: unknown }): ReactNode {
  if (of === undefined) return <span className="muted">absent</span>;
  const text = yamlOf(of).trimEnd();
  return (
    <code
      className="compared-value"
      tabIndex={text.length > 100 || text.includes('\n') ? 0 : undefined}
    >
      {text}
    </code>
  );
}

function Place({ place, path }: { place: string; path?: string }): ReactNode {
  return (
    <div className="anywhere">
      <Breakable text={place} />
      {path && (
        <div className="mono muted">
          <Breakable text={path} />
        </div>
      )}
    </div>
  );
}

function Names({ count: size, packages }: Pick<Hotfix, 'count' | 'packages'>): ReactNode {
  return (
    <>
      {packages.map((ref, index) => (
        <Fragment key={ref}>
          {index > 0 && ', '}
          <PackageLink to={ref} />
        </Fragment>
      ))}
      {size > packages.length && ` and ${(size - packages.length).toLocaleString('en')} more`}
    </>
  );
}

function HotfixRow({ hotfix, source }: { hotfix: Hotfix; source: string }): ReactNode {
  const { revision, title, stages, edits, changes } = hotfix;
  const mayCarry = useOffers('createRevision', source);
  return (
    <div className="stack tight">
      <div className="row">
        <RevisionRef to={revision} />
        <Badge>{stages.join(', ')}</Badge>
        <span className="grow anywhere">{title}</span>
        {mayCarry && (
          <LinkButton size="small" icon={Undo2} to={carryBackAddress(hotfix, source)}>
            Carry back
          </LinkButton>
        )}
      </div>
      {changes.map((change, index) => (
        <div key={index} className="compared-row">
          <Place {...change} />
          <div className="row">
            <Value of={change.before} /> → <Value of={change.after} />
            {change.conflict && <Badge tone="warning">Conflicts with the source</Badge>}
          </div>
        </div>
      ))}
      {edits > changes.length && (
        <p className="hint">And {count(edits - changes.length, 'more change')}.</p>
      )}
      {hotfix.count > 1 && (
        <p className="hint">
          The same in <Names {...hotfix} />.
        </p>
      )}
    </div>
  );
}

export function Hotfixes({ track: { name, source } }: { track: Track }): ReactNode {
  return (
    <Compared
      title="Hotfixes that the source lacks"
      hint="A value that is meant for one site, such as its host, shows here too. An override marks it as the site's own, and it is then no hotfix."
      none="No hotfixes"
      page={usePage('listTrackHotfixes', { name, limit: 10 }, { parameter: 'hotfixCursor' })}
      row={(hotfix) => <HotfixRow {...{ hotfix, source }} />}
    />
  );
}

function DifferenceRow({
  difference,
  track,
}: {
  difference: StageDifference;
  track: Track;
}): ReactNode {
  const { kind, source, stages } = difference;
  const sizeOf = (stage: string): number | undefined =>
    track.stages.find(({ name }) => name === stage)?.packages;
  return (
    <div className="compared-row">
      <div>
        <Place {...difference} />
        {kind !== 'field' && <span className="hint">{kind}</span>}
      </div>
      <dl className="compared-sides">
        <dt>source</dt>
        <dd>
          <Value of={source} />
        </dd>
        {stages.map(({ stage, distinct, values }) => (
          <Fragment key={stage}>
            <dt>{stage}</dt>
            <dd>
              {values.map((each, index) => (
                <div key={index} className="row">
                  <Value of={each.value} />
                  {each.count !== sizeOf(stage) && (
                    <span className="hint">
                      <Names {...each} />
                    </span>
                  )}
                </div>
              ))}
              {distinct > values.length && (
                <p className="hint">And {count(distinct - values.length, 'other value')}.</p>
              )}
            </dd>
          </Fragment>
        ))}
      </dl>
    </div>
  );
}

export function Differences({ track }: { track: Track }): ReactNode {
  const input = { name: track.name, limit: 20 };
  return (
    <Compared
      title="How the stages differ"
      hint="Each package's latest revision is compared with the source's. A stage that is not listed at a place has what the source has."
      none="No differences"
      page={usePage('listTrackDifferences', input, { parameter: 'differenceCursor' })}
      row={(difference) => <DifferenceRow {...{ difference, track }} />}
    />
  );
}
