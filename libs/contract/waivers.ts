import { z } from 'zod';
import {
  Json,
  PackageRef,
  pageOf,
  paging,
  reveal,
  RevisionRef,
  text,
  Timestamp,
} from './common.js';
import { mutation, query } from './operation.js';
import { RevisionLink } from './revisions.js';

export const WAIVER_STATES = [
  'Requested',
  'Granted',
  'Denied',
  'Withdrawn',
  'Revoked',
  'Expired',
] as const;
export type WaiverState = (typeof WAIVER_STATES)[number];

export const WAIVER_STEPS = ['grant', 'deny', 'revoke', 'withdraw'] as const;
export type WaiverStep = (typeof WAIVER_STEPS)[number];

const WaiverNote = z
  .object({ by: z.string(), at: Timestamp, comment: z.string().nullable() })
  .meta({ id: 'WaiverNote' });

export const Waiver = z
  .object({
    id: z.string(),
    state: z.enum(WAIVER_STATES),
    package: z.string(),
    blueprint: z.string().nullable().describe('It owns the rule. Null if it is hidden from you'),
    rule: z
      .object({ path: z.string(), reason: z.string().optional() })
      .meta({ id: 'WaivedRule' })
      .describe("The lock in the blueprint's policy"),
    file: z.string(),
    resource: z.string().describe('As the package named it at the request'),
    path: z.string(),
    lockedValue: Json.optional().describe('At the request'),
    value: Json.optional().describe('Left out where the field may be removed'),
    reason: z.string(),
    expiresAt: Timestamp,
    requestedBy: z.string(),
    requestedAt: Timestamp,
    granted: WaiverNote.nullable(),
    ended: WaiverNote.nullable().describe('Who denied, withdrew or revoked it'),
    return: RevisionLink.nullable().describe('The revision that puts the locked value back'),
    returnFailure: z.string().nullable().describe('Why no return could be proposed'),
    actions: z.array(z.enum(WAIVER_STEPS)).describe('The steps that you may take now'),
  })
  .meta({ id: 'Waiver' });
export type Waiver = z.infer<typeof Waiver>;

const id = text(100).describe("The waiver's id");
const comment = text(10_000);
const step = z.strictObject({ id, comment: comment.optional() });
const stepWithReason = z.strictObject({ id, comment: comment.min(1).describe('The reason') });
const STEP_ERRORS = ['NOT_FOUND', 'ILLEGAL_TRANSITION'] as const;
const DECISION_ERRORS = [...STEP_ERRORS, 'APPROVAL_NOT_ALLOWED'] as const;

export const waiverOperations = {
  requestWaiver: mutation({
    summary: 'Ask the blueprints that lock a field to let one package hold another value there',
    input: z.strictObject({
      id: RevisionRef,
      resource: text(1024).min(1).describe('One resource: Kind, Kind/name or Kind/namespace/name'),
      file: text(1024).optional().describe("The resource's file, if its name is not enough"),
      path: text(1024).min(1).describe('The field, at or below a locked path'),
      value: Json.optional().describe('The one value that it may have'),
      remove: z.boolean().optional().describe('In place of a value: the field may be absent'),
      reason: text(10_000, z.string().trim()).min(1).describe('Why the package needs it'),
      expires: text(40).describe('An RFC 3339 time, a date, or a span in s, m, h or d such as 30d'),
    }),
    output: z
      .object({ items: z.array(Waiver).describe('One for each rule that locks the field') })
      .meta({ id: 'RequestedWaivers' }),
    errors: ['NOT_FOUND', 'ALREADY_EXISTS', 'INVALID_FIELD_PATH', 'NOT_WAIVABLE', 'READ_ONLY'],
    permission: 'edit',
    http: 'POST /revisions/:id/waivers',
    cli: 'waiver request <id> <resource> <path>',
  }),
  listWaivers: query({
    summary: 'List the waivers of packages that you may read, and of blueprints that you approve',
    input: z.strictObject({
      package: PackageRef.optional().describe("Only this package's waivers"),
      blueprint: PackageRef.optional().describe("Only waivers of this package's rules"),
      state: z.enum(WAIVER_STATES).optional().describe('Only those in this state'),
      open: z.boolean().optional().describe('Only those that are requested or granted'),
      waiting: z.boolean().optional().describe('Only the requests that you may grant'),
      reveal,
      ...paging,
    }),
    output: pageOf('WaiverPage', Waiver),
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /waivers',
    cli: 'waiver list',
  }),
  getWaiver: query({
    summary: 'Show a waiver',
    input: z.strictObject({ id, reveal }),
    output: Waiver,
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /waivers/:id',
    cli: 'waiver get <id>',
  }),
  grantWaiver: mutation({
    summary: 'Grant a request, as an approver of the blueprint that owns the rule',
    input: step,
    output: Waiver,
    errors: DECISION_ERRORS,
    permission: 'approve',
    http: 'POST /waivers/:id/grant',
    cli: 'waiver grant <id>',
  }),
  denyWaiver: mutation({
    summary: 'Deny a request, with a reason',
    input: stepWithReason,
    output: Waiver,
    errors: STEP_ERRORS,
    permission: 'approve',
    http: 'POST /waivers/:id/deny',
    cli: 'waiver deny <id>',
  }),
  revokeWaiver: mutation({
    summary: "End a granted waiver now, with a reason, and have the value's return proposed",
    input: stepWithReason,
    output: Waiver,
    errors: STEP_ERRORS,
    permission: 'approve',
    http: 'POST /waivers/:id/revoke',
    cli: 'waiver revoke <id>',
  }),
  withdrawWaiver: mutation({
    summary: 'Take back a request or give up a waiver, as an editor of its package',
    input: step,
    output: Waiver,
    errors: STEP_ERRORS,
    permission: 'edit',
    http: 'POST /waivers/:id/withdraw',
    cli: 'waiver withdraw <id>',
  }),
};
