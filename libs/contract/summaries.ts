import { z } from 'zod';
import { Json, pageOf, paging, reveal, RevisionRef } from './common.js';
import { ChangeKind, Conflict, place } from './conflicts.js';
import { against } from './files.js';
import { query } from './operation.js';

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

export const Topic = z.enum(Object.keys(TOPIC_TITLES) as Topic[]);

export function isImportant(topic: Topic): boolean {
  return Topic.options.indexOf(topic) < Topic.options.indexOf('other');
}

export const SummaryLine = z
  .object({
    topic: Topic,
    count: z.int().describe('The changes that it stands for'),
    resources: z.int().describe('The resources or files that hold them'),
    places: z.array(z.object(place).meta({ id: 'ChangePlace' })).describe('Of the first 50'),
    change: ChangeKind.optional().describe(
      'Absent for a conflict, and for various changes to one resource',
    ),
    path: z.string().optional().describe('The part of their paths that the changes share'),
    before: Json.optional(),
    after: Json.optional(),
    long: z.boolean().optional().describe('The values are left out for their size'),
    function: z.string().optional().describe('In a merge: the function that made the change'),
    conflict: Conflict.optional(),
  })
  .meta({ id: 'SummaryLine' });
export type SummaryLine = z.infer<typeof SummaryLine>;

/** It gives an image's move in short, with digests cut. The name is empty if it changed too. */
export function imageMove(line: SummaryLine): Record<'name' | 'from' | 'to', string> | undefined {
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

export const TopicTotal = z
  .object({ topic: Topic, lines: z.int(), changes: z.int() })
  .meta({ id: 'TopicTotal' });

export const summaryOperations = {
  summarizeChanges: query({
    summary: "List a revision's changes with the important first, and the repeated ones folded",
    input: z.strictObject({
      id: RevisionRef,
      against,
      merge: z
        .boolean()
        .optional()
        .describe('Summarize the report of its rebase or refresh, in place of its diff'),
      topics: z.array(Topic).optional().describe('Only the lines of these topics'),
      reveal,
      ...paging,
    }),
    output: pageOf('SummaryLines', SummaryLine)
      .extend({
        digest: z.string().describe("Of the revision's content when this was read"),
        totals: z.array(TopicTotal).describe('Over all pages'),
      })
      .meta({ id: 'SummaryLinePage' }),
    errors: ['NOT_FOUND', 'STALE_DIGEST'],
    permission: 'read',
    http: 'GET /revisions/:id/summary',
    cli: 'revision summary <id>',
  }),
};
