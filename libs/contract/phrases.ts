/** How the CLI and the web app word a summary and a conflict. Offline verbs use it, so it loads no schema. */
import type { Conflict } from './conflicts.js';

/** A summary has its lines in this order. */
export const TOPIC_TITLES = {
  conflict: 'Conflicts',
  deletion: 'Deletions',
  image: 'Images',
  privilege: 'Privileges',
  rbac: 'RBAC',
  exposure: 'Exposure',
  other: 'Other changes',
  repeated: 'Repeated changes',
  schema: 'CRD schemas',
} as const;
export type Topic = keyof typeof TOPIC_TITLES;

export const TOPICS = Object.keys(TOPIC_TITLES) as Topic[];

export function isImportant(topic: Topic): boolean {
  return TOPICS.indexOf(topic) < TOPICS.indexOf('other');
}

/** It gives an image's move in short, with digests cut. The name is empty if it changed too. */
export function imageMove(line: {
  readonly topic: Topic;
  readonly before?: unknown;
  readonly after?: unknown;
}): Record<'name' | 'from' | 'to', string> | undefined {
  const { topic, before, after } = line;
  if (topic !== 'image' || typeof before !== 'string' || typeof after !== 'string')
    return undefined;
  // A bare tag says nothing without its field's path.
  if (!/[:/]/.test(before)) return undefined;
  const start = /^[^@]*:(?=[^/]*$)/.exec(before)?.[0] ?? '';
  const name = after.startsWith(start) ? start : '';
  const cut = (image: string): string => image.replace(/(@\w+:\w{12})\w+$/, '$1…');
  const [from, to] = cut(before) === cut(after) ? [before, after] : [cut(before), cut(after)];
  return { name, from: from.slice(name.length), to: to.slice(name.length) };
}

const SIDE_NAMES = {
  refresh: { base: 'Before both', upstream: 'Published since', local: 'This draft' },
  undo: { base: 'After the update', upstream: 'Before the update', local: 'Published now' },
};

/** In a refresh or an undo no side is an upstream, so people are told what each side is. */
export function sideName(
  { merge }: Pick<Conflict, 'merge'>,
  side: 'base' | 'upstream' | 'local',
): string | undefined {
  return merge && SIDE_NAMES[merge][side];
}
