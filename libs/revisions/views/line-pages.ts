/** Pages of a summary or a diff, which is worked out anew for each. */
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

/** A cursor counts items, so it holds only while `order`, which stands for them, is the same. */
export function countedPage(
  cursor: string | undefined,
  order: unknown,
  subject: string,
): { from: number; cursorAt: (end: number, total: number) => string | null } {
  const [, from = '0', of] = /^(\d{1,9})-([0-9a-f]{16})$/.exec(cursor ?? '') ?? [];
  if (cursor && !of) throw badCursor();
  const stamp = createHash('sha256').update(printJson(order)).digest('hex').slice(0, 16);
  if (of && of !== stamp) {
    const message = `The ${subject} has changed since the first page. Start again.`;
    throw new ProblemError('STALE_DIGEST', message);
  }
  return { from: Number(from), cursorAt: (end, total) => (end < total ? `${end}-${stamp}` : null) };
}

export function pageOfLines<Line extends SummaryLine>(
  lines: readonly Line[],
  { limit, cursor }: PageRequest,
  { subject, digest }: { subject: string; digest?: string },
): Pick<Page<Line>, 'items' | 'next'> & { totals: Total[] } {
  const order = [digest, lines.map(({ topic, places }) => [topic, places[0]])];
  const { from, cursorAt } = countedPage(cursor, order, `summary of ${subject}`);
  const totals = [...groupBy(lines, ({ topic }) => topic)].map(([topic, own]) => ({
    topic,
    lines: own.length,
    changes: own.reduce((sum, { count }) => sum + count, 0),
  }));
  const end = from + limit;
  return { items: lines.slice(from, end), next: cursorAt(end, lines.length), totals };
}
