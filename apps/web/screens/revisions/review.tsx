import './review.css';
import { useState, type ReactNode } from 'react';
import { useOffers } from '../../data/caller.js';
import { useFilters } from '../../data/filters.js';
import { useApi } from '../../data/hooks.js';
import { useKept } from '../../data/kept.js';
import { usePage } from '../../data/paging.js';
import { DiffModeSwitch, FileDiffs, type ChangeAt, type FileDiff } from '../../diff/file-diffs.js';
import { Reveal } from '../../diff/reveal.js';
import type { LineExtras } from '../../diff/text-diff.js';
import { Button, Segments } from '../../ui/button.js';
import { SelectFilter } from '../../ui/fields.js';
import { Card } from '../../ui/page.js';
import { Notice, Problem } from '../../ui/problem.js';
import { Empty, Loaded, Loading } from '../../ui/states.js';
import { PagedList } from '../../ui/table.js';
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

export default function Review(): ReactNode {
  const { revision, diff, against } = useViewing();
  const { id, rejection, lifecycle, ref } = revision;
  const [filters, bind, setFilter] = useFilters('view', 'origin', 'file');
  const mode = filters.view === 'text' ? 'text' : 'fields';
  const kind = mode === 'fields' ? KINDS.find(([each]) => each === filters.origin)?.[0] : undefined;

  // Origins tell of this revision's values, and not of those that its deletion brings back.
  const fixedTo = diff.data?.deletion ? undefined : diff.data?.digest;
  const [reveal, setReveal] = useState(false);
  const summary = useSummary('diff', reveal);
  const revealing = reveal ? { id, against: against?.id, reveal } : undefined;
  const revealed = useApi('diffRevision', revealing, { fixedTo });
  const blame = useApi('getBlame', fixedTo ? { id, limit: BLAMED_RESOURCES } : undefined, {
    fixedTo,
  });
  const report = useApi(
    'getMergeReport',
    fixedTo && revision.origin === 'rebase' ? { id } : undefined,
    { fixedTo },
  );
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
        <div className="toolbar">
          <DiffModeSwitch
            value={mode}
            onChange={(view) => setFilter('view', view === 'text' ? view : '')}
          />
          {mode === 'fields' && (
            <Segments label="Changes by" options={KINDS} {...bind('origin')} value={kind} />
          )}
          <span className="grow" />
          <Reveal of={diff.data} value={reveal} onChange={setReveal} />
          <Comparison />
        </div>
        <Problem error={revealed.error} title="The values could not be revealed" />
        <Problem
          error={blame.error}
          title="The origins of the changes could not be read"
          onRetry={blame.refetch}
        />
        <Loaded query={diff}>
          {(seen) => {
            // A summary that came later would push the diff away from under the reader.
            if (summary.page.query.isLoading) return <Loading />;
            // Only those of the content that is being reviewed.
            const { files } = revealed.data?.digest === seen.digest ? revealed.data : seen;
            const chosen = files.filter(({ file }) => file === (filters.file ?? file));
            const shown = (kind ? origins.narrow(chosen, kind) : chosen).toSorted(kptfileLast);
            const folded = summary.isLarge && !filters.file;
            return (
              <div className="stack tight" aria-busy={blame.isLoading || undefined}>
                {shown.length === 0 && chosen.length > 0 ? (
                  <Card flush>
                    <Empty title="No change has this origin" />
                  </Card>
                ) : (
                  <FileDiffs
                    key={filters.file}
                    files={shown}
                    {...{ mode, label, lineExtras, folded }}
                  />
                )}
                <p className="hint">
                  {count(files.length, 'file differs', 'files differ')}.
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
