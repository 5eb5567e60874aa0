import { z } from 'zod';
import { BulkId, BulkUpdate, GroupKey } from './bulk-updates.js';
import { Finding, Json, pageOf, paging, Problem, reveal, text } from './common.js';
import { Conflict } from './conflicts.js';
import { FreezeReason } from './freezes.js';
import { Resolution } from './merges.js';
import { mutation, query } from './operation.js';
import { SummaryLine, Topic, TopicTotal } from './summaries.js';

const Difference = z
  .object({
    kind: z.enum([
      'resource',
      'field',
      'item',
      'lines',
      'order',
      'comments',
      'location',
      'file',
      'executable',
    ]),
    file: z.string().optional().describe('Where the change is to no one resource'),
    resource: z.string().optional().describe('As its blueprint knows it'),
    path: z.string().optional(),
    removed: Json.optional(),
    added: Json.optional(),
  })
  .meta({ id: 'GroupDifference' });

export const BulkGroup = z
  .object({
    key: z.string(),
    version: z.int().describe('Stands for the members and digests that are counted here'),
    size: z.int(),
    counts: z
      .object({
        draft: z.int(),
        proposed: z.int(),
        published: z.int(),
        discarded: z.int(),
        resolving: z.int(),
        edited: z.int().describe('Changed since by hand, so no longer covered by this diff'),
      })
      .meta({ id: 'GroupCounts' }),
    held: z.int().describe('Those of the proposed that only a freeze blocks'),
    masked: z.boolean().describe('Its change holds values that only `reveal` shows'),
    edits: z.int().describe('The number of its differences'),
    differences: z.array(Difference).describe('Empty with `brief`'),
    conflicts: z.array(Conflict),
    findings: z.array(Finding),
    examples: z
      .array(
        z
          .object({ package: z.string(), values: z.record(z.string(), z.string()) })
          .meta({ id: 'GroupMember' }),
      )
      .describe("The first members, with their placeholders' values. The targets list has all"),
  })
  .meta({ id: 'BulkGroup' });
export type BulkGroup = z.infer<typeof BulkGroup>;

/** It tells whether the local side is each package's own, which its `values` then hold. */
export function ownLocal({ id, local }: Conflict): boolean {
  return local === `\${local.${id}}`;
}

export const BulkSummaryLine = SummaryLine.extend({
  packages: z.int().describe('The packages that have it'),
  drafts: z.int().describe('Those of them that are in draft'),
  groups: z.array(z.string()).describe('The keys of the first 50 groups that have it'),
  examples: z
    .array(
      z
        .object({
          package: z.string(),
          local: z.string().optional().describe('Its side of the conflict, as JSON'),
        })
        .meta({ id: 'BulkSummaryExample' }),
    )
    .describe('The first of those packages'),
  varies: z.boolean().optional().describe('Its groups have different values behind the same masks'),
  lacking: z.boolean().optional().describe('With `group`: the largest has it, and this one not'),
}).meta({ id: 'BulkSummaryLine' });
export type BulkSummaryLine = z.infer<typeof BulkSummaryLine>;

export const GroupResult = z
  .object({
    accepted: z.int().describe('The members for which the step was taken, or begun'),
    published: z.int().describe('Those of them that it published'),
    held: z.int().default(0).describe('Those of them that now wait only for a freeze to end'),
    refused: z.int(),
    refusals: z
      .array(z.object({ package: z.string(), reason: Problem }).meta({ id: 'GroupRefusal' }))
      .describe('The first 100'),
    update: BulkUpdate,
  })
  .meta({ id: 'GroupResult' });
export type GroupResult = z.infer<typeof GroupResult>;

const brief = z.boolean().optional().describe('Leave out the differences, which may be thousands');
const group = z.strictObject({ id: BulkId, key: GroupKey });
const shown = group.extend({
  version: z.int().min(0).max(1e9).describe("The group's version when it was read"),
});
const step = {
  input: shown.extend({ comment: text(10_000).optional().describe('Why; kept in the audit log') }),
  output: GroupResult,
  errors: ['NOT_FOUND', 'ILLEGAL_TRANSITION', 'STALE_VERSION'],
} as const;

export const bulkGroupOperations = {
  listBulkGroups: query({
    summary: "List a bulk update's distinct changes, the largest group first",
    input: z.strictObject({ id: BulkId, reveal, brief, ...paging }),
    output: pageOf('BulkGroupPage', BulkGroup),
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /bulk-updates/:id/groups',
    cli: 'bulk group list <id>',
  }),
  getBulkGroup: query({
    summary: 'Show a group and its change',
    input: group.extend({ reveal, brief }),
    output: BulkGroup,
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /bulk-updates/:id/groups/:key',
    cli: 'bulk group get <id> <key>',
  }),
  listBulkGroupDifferences: query({
    summary: "List a group's differences in full",
    input: group.extend({
      place: text(2000).optional().describe('Only those of this resource or file'),
      reveal,
      ...paging,
    }),
    output: pageOf('GroupDifferencePage', Difference),
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /bulk-updates/:id/groups/:key/differences',
    cli: 'bulk group differences <id> <key>',
  }),
  summarizeBulkUpdate: query({
    summary: 'List each distinct difference and conflict once, with the important first',
    input: z.strictObject({
      id: BulkId,
      group: GroupKey.optional().describe('Only where this group departs from the largest'),
      topics: z.array(Topic).optional().describe('Only the lines of these topics'),
      reveal,
      ...paging,
    }),
    output: pageOf('BulkSummaryLines', BulkSummaryLine)
      .extend({
        version: z.int().describe('Stands for the packages and digests that are counted here'),
        packages: z.int().describe('In all the groups, or in the one asked for'),
        totals: z.array(TopicTotal).describe('Over all pages'),
      })
      .meta({ id: 'BulkSummaryPage' }),
    errors: ['NOT_FOUND', 'STALE_DIGEST'],
    permission: 'read',
    http: 'GET /bulk-updates/:id/summary',
    cli: 'bulk summary <id>',
  }),
  resolveBulkConflicts: mutation({
    summary: 'Have workers resolve conflicts in every package that has them open, in any group',
    ...step,
    input: z.strictObject({
      id: BulkId,
      version: shown.shape.version.describe("The summary's version when it was read"),
      resolutions: z.array(Resolution).min(1).describe("`local` keeps each package's own"),
    }),
    errors: [...step.errors, 'INVALID_RESOLUTION'],
    permission: 'edit',
    http: 'POST /bulk-updates/:id/resolve-conflicts',
    cli: 'bulk resolve-conflicts <id>',
  }),
  proposeBulkGroup: mutation({
    summary: "Propose a group's drafts",
    ...step,
    permission: 'edit',
    http: 'POST /bulk-updates/:id/groups/:key/propose',
    cli: 'bulk group propose <id> <key>',
  }),
  approveBulkGroup: mutation({
    summary: 'Approve the proposals of a group, as it was shown',
    ...step,
    permission: 'approve',
    http: 'POST /bulk-updates/:id/groups/:key/approve',
    cli: 'bulk group approve <id> <key>',
  }),
  passBulkGroupFreeze: mutation({
    summary: 'Publish the approved proposals of a group, as it was shown, in spite of a freeze',
    ...step,
    input: shown.extend({ reason: FreezeReason }),
    permission: 'administer',
    http: 'POST /bulk-updates/:id/groups/:key/pass-freeze',
    cli: 'bulk group pass-freeze <id> <key>',
  }),
  rejectBulkGroup: mutation({
    summary: 'Reject the proposals of a group, as it was shown',
    ...step,
    permission: 'approve',
    http: 'POST /bulk-updates/:id/groups/:key/reject',
    cli: 'bulk group reject <id> <key>',
  }),
  resolveBulkGroup: mutation({
    summary: "Have workers resolve a group's conflicts, and take its drafts on as the update would",
    ...step,
    input: shown.extend({ resolutions: z.array(Resolution).min(1) }),
    errors: [...step.errors, 'INVALID_RESOLUTION'],
    permission: 'edit',
    http: 'POST /bulk-updates/:id/groups/:key/resolve-conflicts',
    cli: 'bulk group resolve-conflicts <id> <key>',
  }),
};
