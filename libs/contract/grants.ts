import { z } from 'zod';
import { PackageName, pageOf, paging, RepositoryName, text, Timestamp } from './common.js';
import { mutation, query } from './operation.js';
import { ROLES } from './permissions.js';
import { SubjectName } from './users.js';

export const Role = z.enum(ROLES).meta({ id: 'Role' });

export const HeldRole = z
  .object({
    role: Role,
    repository: z.string().nullable().describe('Null for the whole server'),
    path: z.string().nullable().describe('Null for the whole repository'),
  })
  .meta({ id: 'HeldRole' });

export const Grant = z
  .object({
    id: z.string(),
    user: z.string().nullable(),
    group: z.string().nullable(),
    ...HeldRole.shape,
    createdAt: Timestamp,
  })
  .meta({ id: 'Grant' });
export type Grant = z.infer<typeof Grant>;

export const grantOperations = {
  createGrant: mutation({
    summary: 'Give a user or a group a role on the server, a repository or a path',
    input: z.strictObject({
      role: Role,
      user: SubjectName.optional().describe('The user who gets it'),
      group: SubjectName.optional().describe('The group that gets it'),
      repository: RepositoryName.optional().describe('Only in this repository'),
      path: PackageName.optional().describe('Only on this package or folder of the repository'),
    }),
    output: Grant,
    errors: ['NOT_FOUND', 'ALREADY_EXISTS'],
    permission: 'administer',
    http: 'POST /grants',
    cli: 'grant create <role>',
  }),
  listGrants: query({
    summary: 'List the grants that you administer, newest first',
    input: z.strictObject({
      user: SubjectName.optional().describe('Only those to this user'),
      withGroups: z
        .boolean()
        .optional()
        .describe('With `user` or `search`: also those that reach a user through a group'),
      search: text(255)
        .optional()
        .describe('Only those to a user or a group with this in its name'),
      group: SubjectName.optional().describe('Only those to this group'),
      repository: RepositoryName.optional().describe('Only those in this repository'),
      ...paging,
    }),
    output: pageOf('GrantPage', Grant),
    errors: ['NOT_FOUND'],
    permission: 'administer',
    http: 'GET /grants',
    cli: 'grant list',
  }),
  deleteGrant: mutation({
    summary: 'Take a role away',
    input: z.strictObject({ id: text(100) }),
    output: Grant,
    errors: ['NOT_FOUND'],
    permission: 'administer',
    http: 'DELETE /grants/:id',
    cli: 'grant delete <id>',
  }),
};
