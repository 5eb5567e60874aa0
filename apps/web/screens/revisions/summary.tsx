import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import type { SummaryLine, Topic } from '#contract/summaries.js';
import { TOPIC_TITLES } from '#contract/phrases.js';
import { revisionAddress } from '#contract/web.js';
import { usePage, type Paged } from '../../data/paging.js';
import { SummaryLines, TopicTotals, type SummaryPage } from '../../diff/summary.js';
import { Card } from '../../ui/page.js';
import { Problem } from '../../ui/problem.js';
import { openConflicts } from '../../ui/revisions.js';
import { Pager } from '../../ui/table.js';
import { mergeAddress } from './addresses.js';
import { useViewing } from './viewing.js';

/** Up to this many changes are all in sight without a summary. */
const FEW_CHANGES = 5;
const MANY_CHANGES = 100;
const LINES_A_PAGE = 100;

/** The merge's own tab has the conflicts above its summary. */
const MERGE_TOPICS = (Object.keys(TOPIC_TITLES) as Topic[]).filter((it) => it !== 'conflict');

interface Summary {
  readonly page: Paged<SummaryPage>;
  readonly isShown: boolean;
  /** The changes are too many to unfold at once. */
  readonly isLarge: boolean;
}

export function useSummary(of: 'diff' | 'merge', reveal: boolean): Summary {
  const { revision, diff, against } = useViewing();
  const { id, lifecycle } = revision;
  // It doesn't wait for the diff, which is slower, but stays with the content that the diff shows.
  const digest = (of === 'diff' && diff.data?.digest) || revision.digest;
  const fixedTo = `${digest} ${lifecycle === 'DeletionProposed'} ${openConflicts(revision).length}`;
  const subject = of === 'diff' ? { against: against?.id } : { merge: true, topics: MERGE_TOPICS };
  const page = usePage(
    'summarizeChanges',
    { id, ...subject, reveal, limit: LINES_A_PAGE },
    { parameter: 'summaryCursor', fixedTo },
  );
  const { data, isPlaceholderData } = page.query;
  const totals = data && (data.digest === digest || isPlaceholderData) ? data.totals : [];
  const changes = totals.reduce((sum, total) => sum + total.changes, 0);
  const isShown = changes > FEW_CHANGES || totals[0]?.topic === 'conflict';
  return { page, isShown, isLarge: changes > MANY_CHANGES };
}

export function SummaryCard({ page, isShown }: Summary): ReactNode {
  const { id } = useViewing().revision;
  const [search] = useSearchParams();
  const { data, error, isPlaceholderData, refetch } = page.query;
  const addressOf = ({ conflict }: SummaryLine, file: string): string => {
    const kept = [...search].filter(([name]) => name === 'against' || name === 'view');
    const query = new URLSearchParams([...kept, ['file', file]]).toString();
    return conflict ? mergeAddress(id) : `${revisionAddress(id)}?${query}`;
  };
  if (error) {
    const onRetry = page.paging.first ?? refetch;
    return <Problem error={error} title="The summary could not be read" onRetry={onRetry} />;
  }
  if (!data || !isShown) return null;
  return (
    <Card flush title="Summary" actions={<TopicTotals totals={data.totals} />}>
      <div aria-busy={isPlaceholderData || undefined}>
        <SummaryLines lines={data.items} addressOf={addressOf} />
        <Pager paging={page.paging} />
      </div>
    </Card>
  );
}
