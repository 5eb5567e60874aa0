import { z } from 'zod';
import { RevisionRef, text, Workspace } from './common.js';
import { mutation } from './operation.js';
import { People } from './review-state.js';
import { Revision } from './revisions.js';

const comment = text(10_000).optional().describe("Why; kept with the revision's comments");

const Step = z.strictObject({
  id: RevisionRef,
  digest: text(100).optional().describe('Refuse unless this is still its digest or reviewDigest'),
  comment,
});

const reviewers = People.optional().describe('Whom to ask: users, and groups as group:NAME');

export const STEP_ERRORS = ['NOT_FOUND', 'ILLEGAL_TRANSITION', 'STALE_DIGEST'] as const;

export const lifecycleOperations = {
  proposeRevision: mutation({
    summary: 'Propose a draft for publishing',
    input: Step.extend({
      title: text(200).optional().describe('What reviewers see first'),
      reviewers,
    }),
    output: Revision,
    errors: [
      ...STEP_ERRORS,
      'NOT_PROPOSABLE',
      'RENDER_FAILED',
      'STALE_RENDER',
      'UNRESOLVED_CONFLICTS',
      'WAIVER_ENDED',
    ],
    permission: 'edit',
    http: 'POST /revisions/:id/propose',
    cli: 'revision propose <id>',
  }),
  approveRevision: mutation({
    summary: 'Approve a proposal; the approval that meets the rule publishes it',
    input: Step,
    output: Revision,
    errors: [
      ...STEP_ERRORS,
      'APPROVAL_NOT_ALLOWED',
      'POLICY_VIOLATION',
      'REVISION_IN_USE',
      'STALE_PARENT',
      'WAIVER_ENDED',
    ],
    permission: 'approve',
    http: 'POST /revisions/:id/approve',
    cli: 'revision approve <id>',
  }),
  rejectRevision: mutation({
    summary: 'Reject a proposal or a proposed deletion, with a reason',
    input: Step.extend({ comment: text(10_000).describe('The reason') }),
    output: Revision,
    errors: STEP_ERRORS,
    permission: 'approve',
    http: 'POST /revisions/:id/reject',
    cli: 'revision reject <id>',
  }),
  withdrawRevision: mutation({
    summary: 'Take back a proposal or a proposed deletion',
    input: Step,
    output: Revision,
    errors: STEP_ERRORS,
    permission: 'edit',
    http: 'POST /revisions/:id/withdraw',
    cli: 'revision withdraw <id>',
  }),
  discardRevision: mutation({
    summary: 'Delete a draft',
    input: Step,
    output: Revision,
    errors: STEP_ERRORS,
    permission: 'edit',
    http: 'POST /revisions/:id/discard',
    cli: 'revision discard <id>',
  }),
  proposeDeletion: mutation({
    summary: 'Propose deleting a published revision',
    input: Step.extend({ reviewers }),
    output: Revision,
    errors: [...STEP_ERRORS, 'POLICY_VIOLATION', 'REVISION_IN_USE', 'WAIVER_ENDED'],
    permission: 'edit',
    http: 'POST /revisions/:id/propose-deletion',
    cli: 'revision propose-deletion <id>',
  }),
  approveDeletion: mutation({
    summary: 'Approve a deletion; the approval that meets the rule deletes the revision',
    input: Step,
    output: Revision,
    errors: [
      ...STEP_ERRORS,
      'APPROVAL_NOT_ALLOWED',
      'POLICY_VIOLATION',
      'REVISION_IN_USE',
      'WAIVER_ENDED',
    ],
    permission: 'approve',
    http: 'POST /revisions/:id/approve-deletion',
    cli: 'revision approve-deletion <id>',
  }),
  rollbackRevision: mutation({
    summary: 'Propose a copy of an old revision, and publish it if your approval meets the rule',
    input: z.strictObject({ id: RevisionRef, workspace: Workspace.optional(), comment }),
    output: Revision,
    errors: ['NOT_FOUND', 'ALREADY_EXISTS', 'ILLEGAL_TRANSITION', 'NOT_PUBLISHED'],
    permission: 'approve',
    http: 'POST /revisions/:id/rollback',
    cli: 'revision rollback <id>',
  }),
};
