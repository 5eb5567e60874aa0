import './review.css';
import type { UseQueryResult } from '@tanstack/react-query';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { useOffers } from '../../data/caller.js';
import { useFilters } from '../../data/filters.js';
import { useApi } from '../../data/hooks.js';
import { useKept } from '../../data/kept.js';
import { usePage, type Paging } from '../../data/paging.js';
import { DiffModeSwitch, FileDiffs, type ChangeAt, type FileDiff } from '../../diff/file-diffs.js';
import { Reveal } from '../../diff/reveal.js';
import type { LineExtras } from '../../diff/text-diff.js';
import { Button, Segments } from '../../ui/button.js';
import { SelectFilter } from '../../ui/fields.js';
import { Card } from '../../ui/page.js';
import { Notice, Problem } from '../../ui/problem.js';
import { Empty, Loaded, Loading } from '../../ui/states.js';
import { PagedList, Pager } from '../../ui/table.js';
import { count, splitRef } from '../../ui/text.js';
import { ConsumersNotice } from '../bindings/consumers.js';
import { CommentBody, CommentForm } from './comments.js';
import { Deletions } from './deletions.js';
import { OriginBadge, Origins, type OriginKind } from './origins.js';
import { Standing } from './standing.js';
import { SummaryCard, useSummary } from './summary.js';
import { useViewing } from './viewing.js';

const BLAMED_RESOURCES = 100;
const KINDS: [OriginKind | undefined, string][] = [
  [undefined, 'All'],
  ['edit', 'People'],
  ['function', 'Functions'],
  ['upstream', 'Upstream'],
];

/** The Kptfile's changes are mostly bookkeeping. */
function kptfileLast(a: FileDiff, b: FileDiff): number {
  return Number(a.file === 'Kptfile') - Number(b.file === 'Kptfile');
}

function Comparison(): ReactNode {
  const { revision, diff } = useViewing();
  const { parent, upstream } = revision;
  const [, bind] = useFilters('against');
  if (!upstream || diff.data?.deletion) return null;
  const [usual, other] = parent
    ? [splitRef(parent.ref)[1], ['upstream', 'Against its upstream'] as const]
    : ['its upstream', ['parent', 'Whole content'] as const];
  return <SelectFilter label={`Against ${usual}`} options={[other]} {...bind('against')} />;
}

/** The diff shows files, and only the cluster knows what goes with them. */
function Pruning(): ReactNode {
  const { id, publishedAt, checks } = useViewing().revision;
  const isChecked = !publishedAt && checks.some(({ name }) => name === 'cluster-dry-run');
  const { data } = useApi('getDryRunCheck', isChecked ? { id } : undefined);
  if (!isChecked || !data) return null;
  return <Deletions id={id} cluster={data.cluster} objects={data.resources} />;
}

/** It stands in for a page that could not be read, or that is of later content than the first. */
function Unseen({ page, paging }: { page: UseQueryResult; paging: Paging }): ReactNode {
  if (page.error) {
    const onRetry = paging.first ?? page.refetch;
    return <Problem error={page.error} title="The changes could not be read" onRetry={onRetry} />;
  }
  return (
    <Card flush>
      <Empty title="These changes are newer than those you opened">
        Show the latest to read them.
      </Empty>
    </Card>
  );
}

export default function Review(): ReactNode {
  const { revision, diff, reading, against } = useViewing();
  const { id, rejection, lifecycle, ref } = revision;
  const [filters, bind, setFilter] = useFilters('view', 'origin', 'file');
  const mode = filters.view === 'text' ? 'text' : 'fields';
  const kind = mode === 'fields' ? KINDS.find(([each]) => each === filters.origin)?.[0] : undefined;

  // Origins tell of this revision's values, and not of those that its deletion brings back.
  const fixedTo = diff.data?.deletion ? undefined : diff.data?.digest;
  const [reveal, setReveal] = useState(false);
  const summary = useSummary('diff', reveal);
  // With no cursor, file or secrets, this is the very query that `diff` is.
  const { query: page, paging } = usePage(
    'listFileDiffs',
    { id, against: against?.id, file: filters.file, reveal: reveal || undefined },
    { parameter: 'diffCursor', fixedTo: reading },
  );
  // The pager is below the files, and the next page is read from its start.
  const top = useRef<HTMLDivElement>(null);
  const cursor = useSearchParams()[0].get('diffCursor');
  const shownCursor = useRef(cursor);
  useEffect(() => {
    if (cursor === shownCursor.current || page.isPlaceholderData) return;
    shownCursor.current = cursor;
    if (!filters.file) top.current?.scrollIntoView({ block: 'center' });
  });
  const files = page.isPlaceholderData ? [] : (page.data?.items ?? []);
  const range = { id, firstFile: files[0]?.file, lastFile: files.at(-1)?.file };
  const hasOrigins = fixedTo && files.length > 0;
  const blame = useApi('getBlame', hasOrigins ? { ...range, limit: BLAMED_RESOURCES } : undefined, {
    fixedTo,
  });
  const isRebase = hasOrigins && revision.origin === 'rebase';
  const report = useApi('getMergeReport', isRebase ? range : undefined, { fixedTo });
  const origins = new Origins(
    blame.data?.items,
    report.data,
    against?.id === revision.parent?.id ? id : undefined,
  );
  const label = (change: ChangeAt): ReactNode =>
    origins.at(change).map((origin, index) => <OriginBadge key={index} {...origin} />);

  const comments = usePage('listComments', { id }, { parameter: 'commentsCursor' });
  const mayComment = useOffers('addComment', ref);
  const [writingAt, setWritingAt] = useKept<{ file: string; line: number }>(
    `line.${id}.${fixedTo}`,
  );
  const lineExtras = (file: string): LineExtras => ({
    onComment: mayComment ? (line) => setWritingAt({ file, line }) : undefined,
    beside(line) {
      const origin = origins.atLine(file, line);
      return (
        origin && (
          <span className="secondary">
            <OriginBadge {...origin} />
          </span>
        )
      );
    },
    below(line) {
      const thread =
        comments.query.data?.items.filter(
          (each) => each.file === file && each.line === line && each.digest === fixedTo,
        ) ?? [];
      const isWriting = writingAt?.file === file && writingAt.line === line;
      return (
        (thread.length > 0 || isWriting) && (
          <div className="thread stack">
            {thread.map((comment) => (
              <CommentBody key={comment.id} comment={comment} placed />
            ))}
            {isWriting && <CommentForm at={writingAt} onClose={() => setWritingAt(undefined)} />}
          </div>
        )
      );
    },
  });

  return (
    <div className="with-aside">
      <div className="stack">
        {rejection && lifecycle === 'Draft' && (
          <Notice tone="warning" title={`${rejection.by} rejected this`}>
            <p className="prose">{rejection.comment}</p>
          </Notice>
        )}
        <Pruning />
        <ConsumersNotice revision={revision} />
        {filters.file ? (
          <Notice
            tone="info"
            title={`Only ${filters.file} is shown`}
            action={
              <Button size="small" onClick={() => setFilter('file')}>
                Show all changes
              </Button>
            }
          />
        ) : (
          <SummaryCard {...summary} />
        )}
        <div ref={top} className="toolbar">
          <DiffModeSwitch
            value={mode}
            onChange={(view) => setFilter('view', view === 'text' ? view : '')}
          />
          {mode === 'fields' && (
            <Segments label="Changes by" options={KINDS} {...bind('origin')} value={kind} />
          )}
          <span className="grow" />
          <Reveal of={page.data} value={reveal} onChange={setReveal} />
          <Comparison />
        </div>
        <Problem
          error={blame.error}
          title="The origins of the changes could not be read"
          onRetry={blame.refetch}
        />
        <Loaded query={diff}>
          {(seen) => {
            // A summary that came later would push the diff away from under the reader.
            if (summary.page.query.isLoading || page.isLoading) return <Loading />;
            // The reader's steps carry the first page's digest, so no other content is shown.
            if (page.data?.digest !== seen.digest)
              return page.isPlaceholderData ? <Loading /> : <Unseen {...{ page, paging }} />;
            const { items, total } = page.data;
            const isPaged = Boolean(paging.first ?? paging.next);
            const shown = (kind ? origins.narrow(items, kind) : items).toSorted(kptfileLast);
            const folded = summary.isLarge && !filters.file;
            return (
              <div
                className="stack tight"
                aria-busy={blame.isLoading || page.isPlaceholderData || undefined}
              >
                {shown.length === 0 && items.length > 0 ? (
                  <Card flush>
                    <Empty title={`No change ${isPaged ? 'on this page ' : ''}has this origin`} />
                  </Card>
                ) : (
                  <FileDiffs
                    key={filters.file}
                    files={shown}
                    {...{ mode, label, lineExtras, folded }}
                  />
                )}
                <Pager paging={paging} />
                <p className="hint">
                  {count(total, 'file differs', 'files differ')}
                  {isPaged && `, and this page has ${items.length}`}.
                  {mode === 'fields'
                    ? ' YAML comments and layout show only as text.'
                    : mayComment && " Click a line's number to comment on it."}
                  {blame.data?.next &&
                    ` Origins are shown for the first ${BLAMED_RESOURCES} resources.`}
                </p>
              </div>
            );
          }}
        </Loaded>
        <Card title="Comments" flush>
          <PagedList page={comments} empty={<p className="padded muted">No comments yet.</p>}>
            {(items) => (
              <ol className="list">
                {items.map((comment) => (
                  <li key={comment.id}>
                    <CommentBody comment={comment} />
                  </li>
                ))}
              </ol>
            )}
          </PagedList>
          {mayComment && (
            <div className="padded comment-form">
              <CommentForm />
            </div>
          )}
        </Card>
      </div>
      <Standing revision={revision} />
    </div>
  );
}
