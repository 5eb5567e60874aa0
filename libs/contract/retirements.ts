import { z } from 'zod';
import { PackageRef, text } from './common.js';
import { mutation, query } from './operation.js';
import { People } from './review-state.js';
import { Retirement, Revision } from './revisions.js';

const retirement = {
  ref: PackageRef,
  removeObjects: z
    .boolean()
    .optional()
    .describe('Take its objects out of its cluster (default: leave them running)'),
};

export const retirementOperations = {
  previewRetirement: query({
    summary: 'Show what of a package is running, who uses it, and whether it can be retired',
    input: z.strictObject(retirement),
    output: z
      .object({
        retirement: Retirement,
        obstacles: z.array(z.string()).describe('Each gives a reason, and the way on'),
      })
      .meta({ id: 'RetirementPreview' }),
    errors: ['NOT_FOUND', 'NOT_PUBLISHED'],
    permission: 'edit',
    http: 'GET /packages/:ref/retire',
    cli: 'package preview-retire <ref>',
  }),
  retirePackage: mutation({
    summary: 'Propose deleting a whole package. Its latest revision carries the review',
    input: z.strictObject({
      ...retirement,
      reviewers: People.optional().describe('Whom to ask: users, and groups as group:NAME'),
      comment: text(10_000).optional().describe('Why'),
    }),
    output: Revision,
    errors: ['NOT_FOUND', 'NOT_PUBLISHED', 'NOT_RETIRABLE'],
    permission: 'edit',
    http: 'POST /packages/:ref/retire',
    cli: 'package retire <ref>',
  }),
};
