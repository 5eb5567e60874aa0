import { z } from 'zod';
import { BulkId, BulkUpdate, GroupKey } from './bulk-updates.js';
import { Finding, Json, pageOf, paging, Problem, reveal, text } from './common.js';
import { Conflict } from './conflicts.js';
import { Resolution } from './merges.js';
import { mutation, query } from './operation.js';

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
    differences: z.array(Difference),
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

export const GroupResult = z
  .object({
    accepted: z.int().describe('The members for which the step was taken, or begun'),
    published: z.int().describe('Those of them that it published'),
    refused: z.int(),
    refusals: z
      .array(z.object({ package: z.string(), reason: Problem }).meta({ id: 'GroupRefusal' }))
      .describe('The first 100'),
    update: BulkUpdate,
  })
  .meta({ id: 'GroupResult' });
export type GroupResult = z.infer<typeof GroupResult>;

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
    input: z.strictObject({ id: BulkId, reveal, ...paging }),
    output: pageOf('BulkGroupPage', BulkGroup),
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /bulk-updates/:id/groups',
    cli: 'bulk group list <id>',
  }),
  getBulkGroup: query({
    summary: 'Show a group and its change',
    input: group.extend({ reveal }),
    output: BulkGroup,
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /bulk-updates/:id/groups/:key',
    cli: 'bulk group get <id> <key>',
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
