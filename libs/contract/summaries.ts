import { z } from 'zod';
import { Json, pageOf, paging, reveal, RevisionRef } from './common.js';
import { ChangeKind, Conflict, place } from './conflicts.js';
import { against } from './files.js';
import { query } from './operation.js';
import { TOPICS } from './phrases.js';

export const Topic = z.enum(TOPICS);
export type Topic = z.infer<typeof Topic>;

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
