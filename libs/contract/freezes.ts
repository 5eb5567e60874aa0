import { z } from 'zod';
import { RepositoryName, RevisionRef, text, Timestamp } from './common.js';
import { STEP_ERRORS } from './lifecycle.js';
import { mutation, query } from './operation.js';
import { Revision } from './revisions.js';
import { CurrentVersion, versioned } from './versions.js';

export const MOST_WINDOWS = 50;

export const FreezeReason = text(300, z.string().trim().min(1, 'must say why')).describe(
  'Why; kept in the audit log',
);

export const Frozen = z
  .object({
    window: z.string().nullable().describe('The window that is in force, or null for the stop'),
    until: Timestamp.nullable().describe('When publishing goes on, if an end is in sight'),
    message: z.string(),
  })
  .meta({ id: 'Frozen' })
  .nullable()
  .describe('What keeps anything from being published now');

const FreezeWindow = z
  .object({
    name: z.string(),
    from: z.string(),
    until: z.string(),
    timeZone: z.string().nullable(),
    reason: z.string().nullable(),
    state: z.enum(['Active', 'Upcoming', 'Over']),
    startsAt: Timestamp.nullable().describe('The start of its present or next span'),
    endsAt: Timestamp.nullable().describe('The end of that span'),
  })
  .meta({ id: 'FreezeWindow' });
export type FreezeWindow = z.infer<typeof FreezeWindow>;

export const Freezes = z
  .object({
    name: z.string().describe("The repository's name"),
    frozen: Frozen,
    stop: z
      .object({ reason: z.string(), by: z.string(), at: Timestamp })
      .meta({ id: 'FreezeStop' })
      .nullable(),
    windows: z.array(FreezeWindow),
    held: z.int().describe('The approved proposals that wait for the freeze to end'),
    version: CurrentVersion,
  })
  .meta({ id: 'Freezes' });
export type Freezes = z.infer<typeof Freezes>;

const name = RepositoryName.describe('The repository');
const window = RepositoryName.describe("The window's name");
const time = text(50, z.string().trim());

const change = {
  output: Freezes,
  errors: ['NOT_FOUND', 'STALE_VERSION'],
  permission: 'administer',
} as const;

export const freezeOperations = {
  getFreezes: query({
    summary: 'Show whether a repository is frozen, and its windows',
    input: z.strictObject({ name }),
    output: Freezes,
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /repositories/:name/freezes',
    cli: 'freeze get <name>',
  }),
  saveFreezeWindow: mutation({
    summary: 'Add or replace a window in which a repository publishes nothing',
    ...change,
    input: z.strictObject({
      name,
      window,
      from: time.describe('A date (2030-12-24T16:00), or what recurs: Fri 16:00, or 22:00'),
      until: time.describe('Written like `from`. A date with no time includes that day'),
      timeZone: text(100).optional().describe('Such as Europe/Berlin; needed without offsets'),
      reason: FreezeReason.optional(),
      ...versioned,
    }),
    errors: [...change.errors, 'LIMIT_EXCEEDED'],
    http: 'PUT /repositories/:name/freezes/windows/:window',
    cli: 'freeze set <name> <window>',
  }),
  deleteFreezeWindow: mutation({
    summary: 'Delete a window',
    ...change,
    input: z.strictObject({ name, window, ...versioned }),
    http: 'DELETE /repositories/:name/freezes/windows/:window',
    cli: 'freeze delete <name> <window>',
  }),
  freezeRepository: mutation({
    summary: 'Stop all publishing in a repository, until the stop is lifted',
    ...change,
    input: z.strictObject({ name, reason: FreezeReason }),
    errors: ['NOT_FOUND'],
    http: 'POST /repositories/:name/freezes/stop',
    cli: 'freeze now <name>',
  }),
  liftFreeze: mutation({
    summary: "Lift a repository's stop; its windows stay",
    ...change,
    input: z.strictObject({ name, ...versioned }),
    http: 'POST /repositories/:name/freezes/lift',
    cli: 'freeze lift <name>',
  }),
  passFreeze: mutation({
    summary: 'Carry out one approved proposal in spite of a freeze',
    input: z.strictObject({
      id: RevisionRef,
      reason: FreezeReason,
      digest: text(100)
        .optional()
        .describe('Refuse unless this is still its digest or reviewDigest'),
    }),
    output: Revision,
    errors: [...STEP_ERRORS, 'REVISION_IN_USE'],
    permission: 'administer',
    http: 'POST /revisions/:id/pass-freeze',
    cli: 'freeze pass <id>',
  }),
};
