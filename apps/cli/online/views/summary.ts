/** Long changes as a summary: one line to a decision. */
import { imageMove, isImportant, isOwnValue, OWN_VALUE, TOPIC_TITLES } from '#contract/phrases.js';
import type { SummaryLine, Topic } from '#contract/summaries.js';
import { groupBy } from '#core/group-by.js';
import { capped, conflictLines, describeChange, signed, SIGNS } from './changes.js';
import { brief, section } from './values.js';

/** Output up to this long is printed whole. */
export const SCREEN_LINES = 50;

const MOST_LINES = { important: 50, rest: 10 };
/** A role's rule says little until its verbs, which come last. */
const IMPORTANT_WIDTH = 200;

function whereOf({ places, resources }: SummaryLine): string {
  const [first, second] = new Set(places.map(({ resource, file }) => resource ?? file));
  if (resources === 1) return first ?? '';
  return resources === 2 && second ? `${first}, ${second}` : `${first} and ${resources - 1} more`;
}

function describeLine(line: SummaryLine): string {
  const { topic, change, path, count, long } = line;
  const where = whereOf(line);
  if (!change) return signed(`~ ${where}: ${count} changes${path ? ` in ${path}` : ''}`);
  const by = line.function ? `, by ${line.function}` : '';
  const move = imageMove(line);
  if (move) return `${signed(`~ ${move.name}${move.from} -> ${move.to}`)} (${where}${by})`;
  const width = isImportant(topic) ? IMPORTANT_WIDTH : undefined;
  if (path === undefined) {
    // A new role or Service comes with its content.
    const content = line.after === undefined ? '' : `: ${brief(line.after, width)}`;
    return signed(`${SIGNS[change]} ${where} ${change}${by}${content}`);
  }
  if (isOwnValue(line.before))
    return `${signed(`${SIGNS[change]} ${path}: ${OWN_VALUE} -> ${brief(line.after, width)}`)} (${where})`;
  const told = long
    ? signed(`${SIGNS[change]} ${path}: a long value`)
    : describeChange({ ...line, change }, width);
  return `${told} (${where}${by})`;
}

/** A `note` follows the line, and says who has it. */
export type NotedLine = SummaryLine & { readonly note?: string };

function linesOf(lines: readonly NotedLine[]): string[] {
  const conflicts = lines.flatMap(({ conflict }) => conflict ?? []);
  return conflicts.length > 0
    ? conflictLines(conflicts)
    : lines.map((line) => describeLine(line) + (line.note ? ` [${line.note}]` : ''));
}

function sections(
  lines: readonly NotedLine[],
  cut: (told: string[], topic: Topic) => string[],
): string[] {
  return [...groupBy(lines, ({ topic }) => topic)].flatMap(([topic, own]) =>
    section(TOPIC_TITLES[topic], cut(linesOf(own), topic)),
  );
}

export function wholeSummary(lines: readonly NotedLine[]): string[] {
  return lines.length > 0 ? sections(lines, (told) => told).slice(1) : ['No changes.'];
}

/** Each topic but the conflicts is cut short, and says by how much. */
export function briefSummary(lines: readonly NotedLine[]): string[] {
  return sections(lines, (told, topic) =>
    topic === 'conflict'
      ? told
      : capped(told, MOST_LINES[isImportant(topic) ? 'important' : 'rest']),
  );
}

/** A summary under one heading, with no topics. */
export function flatSummary(lines: readonly SummaryLine[]): string[] {
  return capped(lines.map(describeLine), MOST_LINES.rest);
}
