import { z } from 'zod';
import { fileRange, Json, pageOf, paging, reveal, RevisionRef, text, Timestamp } from './common.js';
import { query } from './operation.js';
import { RevisionLink } from './revisions.js';

export const ORIGINS = ['upstream', 'function', 'binding', 'edit'] as const;

export const FieldOrigin = z
  .object({
    kind: z.enum(ORIGINS),
    revision: RevisionLink.nullable().describe(
      'The upstream revision, or the one that was edited. Null if it is gone or hidden from you',
    ),
    function: z.string().optional(),
    control: z.enum(['hard', 'soft']).optional(),
    binding: z.string().optional(),
    from: z.string().optional().describe("The binding's source"),
    version: z.string().optional().describe('That of the source when the value was read'),
    carriedFrom: RevisionLink.nullable()
      .optional()
      .describe("The other package's revision that an edit was carried from"),
    by: z.string().optional(),
    at: Timestamp.optional(),
  })
  .meta({ id: 'FieldOrigin' });
export type FieldOrigin = z.infer<typeof FieldOrigin>;

const field = { path: z.string(), line: z.int().optional(), value: Json.optional() };

const BlamedField = z
  .object({
    ...field,
    origin: FieldOrigin,
    source: FieldOrigin.optional().describe('Where the chain of upstreams had the value from'),
  })
  .meta({ id: 'BlamedField' });

const Rearrangement = z
  .object({ path: z.string(), origin: FieldOrigin })
  .meta({ id: 'Rearrangement' });

export const CONTROLS = [
  'locked',
  'waived',
  'hard',
  'soft',
  'function',
  'free',
  'unknown',
] as const;

const ControlledField = z
  .object({
    ...field,
    control: z.enum(CONTROLS).describe('`function` is a mutator that no policy lists'),
    function: z.string().optional(),
    overridden: z.boolean().describe("A person's value holds against the function"),
    change: z.string().optional().describe('What to change, to give the field another value'),
    reason: z.string().optional(),
  })
  .meta({ id: 'ControlledField' });

const resource = { file: z.string(), resource: z.string() };

export const Blame = pageOf(
  'Blame',
  z
    .object({
      ...resource,
      fields: z.array(BlamedField),
      rearranged: z
        .array(Rearrangement)
        .describe('Who or what took something out of a map or list, or reordered it'),
    })
    .meta({ id: 'BlamedResource' }),
);
export type Blame = z.infer<typeof Blame>;

export const FieldControls = pageOf(
  'FieldControls',
  z.object({ ...resource, fields: z.array(ControlledField) }).meta({ id: 'ControlledResource' }),
);
export type FieldControls = z.infer<typeof FieldControls>;

const chosenFields = {
  id: RevisionRef,
  file: text(1024).optional().describe('Only this file or folder'),
  resource: text(1024).optional().describe('Only this Kind, Kind/name or Kind/namespace/name'),
  path: text(1024).optional().describe('Only the fields at or below this path'),
  reveal,
  ...paging,
  limit: paging.limit.describe('Resources in a page'),
};
const errors = ['NOT_FOUND', 'INVALID_FIELD_PATH', 'STALE_DIGEST'] as const;

export const blameOperations = {
  getBlame: query({
    summary: "Show where each of a revision's values came from",
    input: z.strictObject({
      ...chosenFields,
      ...fileRange,
      origin: z.enum(ORIGINS).optional().describe('Only the fields with this origin'),
    }),
    output: Blame,
    errors,
    permission: 'read',
    http: 'GET /revisions/:id/blame',
    cli: 'revision blame <id>',
  }),
  getFieldControls: query({
    summary: 'Show which fields are locked, hard, soft or free, and what to change in their place',
    input: z.strictObject({
      ...chosenFields,
      control: z.enum(CONTROLS).optional().describe('Only the fields under this control'),
    }),
    output: FieldControls,
    errors,
    permission: 'read',
    http: 'GET /revisions/:id/fields',
    cli: 'revision fields <id>',
  }),
};
