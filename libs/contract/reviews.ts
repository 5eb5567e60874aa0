import { z } from 'zod';
import { address, pageOf, paging, RepositoryName, RevisionRef, text, Timestamp } from './common.js';
import { STEP_ERRORS } from './lifecycle.js';
import { mutation, query } from './operation.js';
import { CheckName, CheckStatus } from './review-state.js';
import { Revision } from './revisions.js';

export const Comment = z
  .object({
    id: z.string(),
    by: z.string(),
    at: Timestamp,
    text: z.string(),
    step: z.string().nullable().describe('The step that it came with, such as reject'),
    file: z.string().nullable(),
    line: z.int().nullable(),
    digest: z.string().describe('Of the content that it was written about'),
    outdated: z.boolean().describe('The content has changed since'),
  })
  .meta({ id: 'Comment' });
export type Comment = z.infer<typeof Comment>;

export const reviewOperations = {
  postCheck: mutation({
    summary: "Report an outside system's check; the one that meets the rule publishes",
    input: z.strictObject({
      id: RevisionRef,
      name: CheckName,
      status: CheckStatus,
      digest: text(100).describe('The digest or reviewDigest of what was checked'),
      url: address(2000)
        .refine((url) => /^https?:\/\/\S+$/i.test(url) && URL.canParse(url), 'must be an HTTP URL')
        .optional()
        .describe('Where the details are'),
      message: text(1000).optional().describe('The outcome, in short'),
    }),
    output: Revision,
    errors: [...STEP_ERRORS, 'APPROVAL_NOT_ALLOWED', 'LIMIT_EXCEEDED'],
    permission: 'approve',
    http: 'POST /revisions/:id/checks',
    cli: 'revision post-check <id> <name>',
  }),
  addComment: mutation({
    summary: 'Comment on a revision, or on a line of one of its files',
    input: z.strictObject({
      id: RevisionRef,
      text: text(10_000).regex(/\S/, 'must not be blank'),
      file: text(4096).optional().describe('A file that it has, or removes'),
      line: z.int().min(1).optional().describe('A line of that file'),
      digest: text(100).optional().describe('Refuse unless this is still its digest'),
    }),
    output: Comment,
    errors: ['NOT_FOUND', 'STALE_DIGEST'],
    permission: 'edit',
    http: 'POST /revisions/:id/comments',
    cli: 'revision comment <id> <text>',
  }),
  listComments: query({
    summary: "List a revision's comments, oldest first",
    input: z.strictObject({ id: RevisionRef, ...paging }),
    output: pageOf('CommentPage', Comment),
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /revisions/:id/comments',
    cli: 'revision comments <id>',
  }),
  listInbox: query({
    summary: 'List the proposals that wait for you, newest first',
    input: z.strictObject({
      repository: RepositoryName.optional().describe('Only those in this repository'),
      requested: z.boolean().optional().describe('Only those that ask for you, or that do not'),
      deletions: z.boolean().optional().describe('Only the proposed deletions, or only the others'),
      ...paging,
    }),
    output: pageOf('InboxPage', Revision),
    errors: [],
    permission: 'read',
    http: 'GET /inbox',
    cli: 'inbox',
  }),
};
