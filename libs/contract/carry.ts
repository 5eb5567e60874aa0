import { z } from 'zod';
import { Json, PackageRef, pageOf, paging, reveal } from './common.js';
import { change, place } from './conflicts.js';
import { query } from './operation.js';
import { CARRY_STATES } from './phrases.js';
import { carriedRange, RevisionLink, WRITE_ERRORS } from './revisions.js';

export const CarriedChange = z
  .object({
    id: z
      .string()
      .optional()
      .describe(
        "For `only`. What can't leave the source has none, nor has a conflict of the upgrade",
      ),
    ...place,
    ...change,
    state: z.enum(CARRY_STATES).describe('`present` means that the target has it already'),
    reason: z.string().optional().describe('Why it conflicts, stays behind, or fails the render'),
    own: Json.optional().describe("In a conflict: the target's value"),
  })
  .meta({ id: 'CarriedChange' });
export type CarriedChange = z.infer<typeof CarriedChange>;

export const CarryPreview = pageOf('CarriedChanges', CarriedChange)
  .extend({
    from: RevisionLink,
    to: RevisionLink,
    target: RevisionLink.describe(
      "The package's latest revision, which the draft would start from",
    ),
    rebase: RevisionLink.nullable().describe(
      'The upstream revision that the target is rebased onto first. Its id for `only` is `upstream`',
    ),
    totals: z
      .object({ conflict: z.int(), applies: z.int(), present: z.int(), staysBehind: z.int() })
      .meta({ id: 'CarryTotals' }),
  })
  .meta({ id: 'CarryPreview' });
export type CarryPreview = z.infer<typeof CarryPreview>;

export const carryOperations = {
  previewCarry: query({
    summary: "List another package's changes, and what a carry would do with each",
    input: z.strictObject({
      ref: PackageRef.describe('The target'),
      from: carriedRange.from,
      to: carriedRange.to,
      reveal,
      ...paging,
    }),
    output: CarryPreview,
    errors: [...WRITE_ERRORS, 'INVALID_LINEAGE', 'NOT_PUBLISHED', 'STALE_DIGEST'],
    permission: 'read',
    http: 'GET /packages/:ref/carry',
    cli: 'package preview-carry <ref> <to>',
  }),
};
