import { z } from 'zod';
import { Json, pageOf, paging, Problem, RepositoryName, text, Timestamp } from './common.js';
import { query } from './operation.js';

/** A write that was answered with 202. */
export const OperationStatus = z
  .object({
    id: z.string(),
    name: z.string().describe('The operation that was called'),
    state: z.enum(['Pending', 'Succeeded', 'Failed']),
    result: Json.optional().describe('What the call would have returned'),
    error: Problem.optional(),
    createdAt: Timestamp,
  })
  .meta({ id: 'OperationStatus' });
export type OperationStatus = z.infer<typeof OperationStatus>;

export const AuditRecord = z
  .object({
    id: z.string(),
    at: Timestamp,
    actor: z.string(),
    action: z.string().describe('What happened: revision.published'),
    target: z.string().describe('Its name or ref at the time'),
    repository: z.string().nullable(),
    requestId: z.string(),
    detail: Json,
  })
  .meta({ id: 'AuditRecord' });
export type AuditRecord = z.infer<typeof AuditRecord>;

export const activityOperations = {
  getOperation: query({
    summary: 'Follow a write that was answered with 202',
    input: z.strictObject({ id: text(100) }),
    output: OperationStatus,
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /operations/:id',
    cli: 'operation get <id>',
  }),
  listAuditRecords: query({
    summary: 'List who changed what, newest first',
    input: z.strictObject({
      repository: RepositoryName.optional().describe('Only changes in this repository'),
      actor: text(255).optional().describe('Only changes by this caller'),
      ...paging,
    }),
    output: pageOf('AuditPage', AuditRecord),
    errors: [],
    permission: 'administer',
    http: 'GET /audit',
    cli: 'audit list',
  }),
  whoami: query({
    summary: 'Show who the token belongs to',
    input: z.strictObject({}),
    output: z.object({ name: z.string(), admin: z.boolean() }).meta({ id: 'Caller' }),
    errors: [],
    permission: 'read',
    http: 'GET /whoami',
    cli: 'whoami',
  }),
};
