import { z } from 'zod';
import { fileRange, Json, reveal, RevisionRef } from './common.js';
import { change, Conflict, OnConflict, place } from './conflicts.js';
import { mutation, query } from './operation.js';
import { Revision, WRITE_ERRORS } from './revisions.js';
import { versioned } from './versions.js';

export const MergeReport = z
  .object({
    fromUpstream: z.array(
      z
        .object({
          ...place,
          ...change,
          undoesEdit: z
            .boolean()
            .optional()
            .describe(
              "In a rebase onto another package: it takes back an edit of the former upstream's own",
            ),
        })
        .meta({ id: 'UpstreamChange' }),
    ),
    fromFunctions: z.array(
      z.object({ ...place, ...change, function: z.string() }).meta({ id: 'FunctionChange' }),
    ),
    masked: z.array(
      z
        .object({
          ...place,
          upstream: Json.optional(),
          value: Json.optional(),
          by: z.string(),
          message: z.string(),
        })
        .meta({ id: 'MaskedChange' }),
    ),
    notes: z.array(z.object({ ...place, message: z.string() }).meta({ id: 'MergeNote' })),
    conflicts: z.array(Conflict),
    inDraft: z
      .array(
        z
          .object({
            id: z.string().describe("The conflict's id"),
            side: z
              .enum(['local', 'upstream'])
              .nullable()
              .describe('Null for a value of neither side'),
            value: Json.optional().describe(
              'That value, unless it is absent. For a part, it may be the whole list or text',
            ),
          })
          .meta({ id: 'DraftValue' }),
      )
      .optional()
      .describe('What the files hold, where that is no longer the side that a conflict took'),
  })
  .meta({ id: 'MergeReport' });
export type MergeReport = z.infer<typeof MergeReport>;

export const Resolution = z
  .strictObject({
    id: z.string().describe("The conflict's id"),
    take: z.enum(['local', 'upstream', 'value']),
    value: Json.optional().describe('With take: value. Left out, it removes the field'),
  })
  .meta({ id: 'Resolution' });

const draft = { id: RevisionRef, ...versioned };
const DRAFT_ERRORS = ['ILLEGAL_TRANSITION', 'STALE_VERSION'] as const;

export const mergeOperations = {
  getMergeReport: query({
    summary: 'Show what a rebase or refresh took, what functions changed, and what conflicts',
    input: z.strictObject({ id: RevisionRef, ...fileRange, reveal }),
    output: MergeReport,
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /revisions/:id/report',
    cli: 'revision report <id>',
  }),
  acceptConflicts: mutation({
    summary: "Accept a draft's conflicts as they stand",
    input: z.strictObject({
      ...draft,
      conflicts: z.array(z.string()).optional().describe('Their ids (default: all that are open)'),
    }),
    output: Revision,
    errors: ['NOT_FOUND', 'INVALID_RESOLUTION', ...DRAFT_ERRORS],
    permission: 'edit',
    http: 'POST /revisions/:id/accept-conflicts',
    cli: 'revision accept-conflicts <id>',
  }),
  resolveConflicts: mutation({
    summary: "Resolve a draft's conflicts to local, upstream or a new value",
    input: z.strictObject({ ...draft, resolutions: z.array(Resolution).min(1) }),
    output: Revision,
    errors: [...WRITE_ERRORS, 'INVALID_RESOLUTION', ...DRAFT_ERRORS],
    permission: 'edit',
    http: 'POST /revisions/:id/resolve-conflicts',
    cli: 'revision resolve-conflicts <id>',
  }),
  refreshRevision: mutation({
    summary: "Merge the package's latest revision into a stale draft",
    input: z.strictObject({ ...draft, onConflict: OnConflict.optional() }),
    output: Revision,
    errors: [
      ...WRITE_ERRORS,
      'INVALID_LINEAGE',
      'MERGE_CONFLICT',
      'UNRESOLVED_CONFLICTS',
      ...DRAFT_ERRORS,
    ],
    permission: 'edit',
    http: 'POST /revisions/:id/refresh',
    cli: 'revision refresh <id>',
  }),
};
