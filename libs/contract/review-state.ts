/** The approval rule, and where a revision stands under it. */
import { z } from 'zod';
import { text, Timestamp } from './common.js';
import { SubjectName } from './users.js';

const Person = text(300).refine(
  (name) => SubjectName.safeParse(name.replace(/^group:/, '')).success,
  "must be a user's name, or a group's as group:NAME",
);

export const People = z.array(Person).max(100);

export const CheckName = z
  .string()
  .max(100)
  .regex(/^\w([\w ./:-]*\w)?$/, 'must be letters and digits, with inner spaces or "._/:-"');

export const MOST_CHECKS = 50;

export const ApprovalRule = z
  .object({
    count: z.int(),
    allowSelf: z.boolean(),
    approvers: z.array(z.string()).readonly(),
    requiredChecks: z.array(z.string()).readonly(),
    autoApprove: z.string().nullable(),
  })
  .meta({ id: 'ApprovalRule' });

export const ApprovalRuleInput = z
  .strictObject({
    count: z.int().min(1).max(100).optional().describe('How many people must approve'),
    allowSelf: z.boolean().optional().describe('Whether those who wrote to a draft count'),
    approvers: People.optional().describe('Only these count: users, and groups as group:NAME'),
    requiredChecks: z.array(CheckName).max(MOST_CHECKS).optional().describe('These must pass'),
    autoApprove: text(10_000)
      .nullable()
      .optional()
      .describe('A CEL test for changes that need no approval; empty for none'),
  })
  .meta({ id: 'ApprovalRuleInput' });
export type ApprovalRuleInput = z.infer<typeof ApprovalRuleInput>;

export const CheckStatus = z.enum(['Pending', 'Passed', 'Failed']);

const Approval = z
  .object({
    by: z.string(),
    digest: z.string(),
    comment: z.string().nullable(),
    at: Timestamp,
  })
  .meta({ id: 'Approval' });

const Check = z
  .object({
    name: z.string(),
    status: CheckStatus,
    url: z.string().nullable(),
    message: z.string().nullable(),
    digest: z.string(),
    by: z.string(),
    at: Timestamp,
  })
  .meta({ id: 'Check' });

const Blocker = z
  .object({
    code: z.enum([
      'RENDER_FAILED',
      'STALE_RENDER',
      'WAIVER_ENDED',
      'NOT_PROPOSABLE',
      'UNRESOLVED_CONFLICTS',
      'STALE_PARENT',
      'GATE_OPEN',
      'CHECK_PENDING',
      'CHECK_FAILED',
      'DELETION_NOT_CONFIRMED',
      'OBJECTS_REMAIN',
      'APPROVALS_MISSING',
      'FROZEN',
    ]),
    message: z.string(),
    name: z.string().optional().describe('Of the gate, the check, the freeze or the waiver'),
  })
  .meta({ id: 'Blocker' });

/** Fields of a revision. */
export const review = {
  reviewDigest: z
    .string()
    .describe(
      'Of its content, lineage and labels, or of its proposed deletion. Send it as `digest`',
    ),
  approvalRule: ApprovalRule,
  proposedBy: z.string().nullable(),
  reviewers: z.array(z.string()).describe('Who was asked to review it'),
  approvals: z.array(Approval),
  checks: z.array(Check),
  autoApproval: z
    .object({ approved: z.boolean(), reason: z.string() })
    .meta({ id: 'AutoApproval' })
    .nullable()
    .describe("What the rule's autoApprove made of it"),
  rejection: z
    .object({ by: z.string(), comment: z.string().nullable(), at: Timestamp })
    .meta({ id: 'Rejection' })
    .nullable(),
  blockers: z.array(Blocker).describe('What keeps it from being published, or deleted'),
  held: z.boolean().default(false).describe('It is carried out by itself when the freeze ends'),
};
