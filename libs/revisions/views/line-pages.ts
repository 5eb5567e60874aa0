/** Pages of a summary, which is worked out anew for each. */
import { createHash } from 'node:crypto';
import { ProblemError } from '#contract/errors.js';
import { groupBy } from '#core/group-by.js';
import type { SummaryLine } from '#core/summary/lines.js';
import { printJson } from '#json/numbers.js';
import type { Page, PageRequest } from '#platform/database/paging.js';
import { badCursor } from '#platform/input.js';

interface Total {
  readonly topic: SummaryLine['topic'];
  readonly lines: number;
  readonly changes: number;
}

/** A cursor counts lines, so it holds only while they stand in the same places. */
export function pageOfLines<Line extends SummaryLine>(
  lines: readonly Line[],
  { limit, cursor }: PageRequest,
  { subject, digest }: { subject: string; digest?: string },
): Pick<Page<Line>, 'items' | 'next'> & { totals: Total[] } {
  const [, from = '0', of] = /^(\d{1,9})-([0-9a-f]{16})$/.exec(cursor ?? '') ?? [];
  if (cursor && !of) throw badCursor();
  const order = printJson([digest, lines.map(({ topic, places }) => [topic, places[0]])]);
  const stamp = createHash('sha256').update(order).digest('hex').slice(0, 16);
  if (of && of !== stamp) {
    const message = `The summary of ${subject} has changed since the first page. Start again.`;
    throw new ProblemError('STALE_DIGEST', message);
  }
  const totals = [...groupBy(lines, ({ topic }) => topic)].map(([topic, own]) => ({
    topic,
    lines: own.length,
    changes: own.reduce((sum, { count }) => sum + count, 0),
  }));
  const end = Number(from) + limit;
  const next = end < lines.length ? `${end}-${stamp}` : null;
  return { items: lines.slice(Number(from), end), next, totals };
}
