import { z } from 'zod';
import { Labels, pageOf, paging, Problem, reveal, RevisionRef, text } from './common.js';
import { change, ChangeKind } from './conflicts.js';
import { mutation, query } from './operation.js';
import {
  DeletionEffect,
  File,
  FileInput,
  Revision,
  RevisionLink,
  WRITE_ERRORS,
} from './revisions.js';
import { Version } from './versions.js';

export const FieldDiff = z.object({ path: z.string(), ...change }).meta({ id: 'FieldDiff' });

const ResourceDiff = z
  .object({
    resource: z.string(),
    change: ChangeKind,
    movedFrom: z.string().optional(),
    fields: z.array(FieldDiff),
  })
  .meta({ id: 'ResourceDiff' });

export const FileDiff = z
  .object({
    file: z.string(),
    change: ChangeKind,
    patch: z.string().optional().describe('A unified diff; absent for a binary file'),
    executable: z.boolean().optional().describe('The new executable bit, where it changed'),
    marksOnly: z
      .boolean()
      .optional()
      .describe('True where nothing changed but the identity marks that a copy gets'),
    resources: z.array(ResourceDiff),
  })
  .meta({ id: 'FileDiff' });

/** Its answer is no JSON, so only REST has it. */
export const revisionArchive = {
  summary: "Download a revision's files as a gzipped tar",
  input: z.strictObject({ id: RevisionRef }),
  http: 'GET /revisions/:id/archive',
} as const;

export const against = RevisionRef.optional().describe(
  "The other revision (default: its parent; for the latest's proposed deletion, what that leaves)",
);

const compared = {
  from: RevisionLink.nullable(),
  to: RevisionLink,
  deletion: DeletionEffect.nullable().describe(
    'Set where the files show what a proposed deletion does',
  ),
  digest: z.string().describe('Of the content shown'),
  reviewDigest: z.string().describe('Of all that would be published: send it with an approval'),
  labels: Labels.describe('What publishing adds to the labels of the package'),
};

const patch = {
  files: z.array(FileInput).optional(),
  delete: z.array(z.string()).optional().describe('Paths to delete'),
};

export const fileOperations = {
  getFiles: query({
    summary: "Read a revision's files",
    input: z.strictObject({
      id: RevisionRef,
      imported: z
        .boolean()
        .optional()
        .describe('Give its last import, without the edits since. It is empty where none is known'),
    }),
    output: z.object({ version: z.int(), files: z.array(File) }).meta({ id: 'RevisionFiles' }),
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /revisions/:id/files',
    cli: 'revision files <id>',
  }),
  replaceFiles: mutation({
    summary: "Replace all of a draft's files",
    input: z.strictObject({ id: RevisionRef, version: Version, files: z.array(FileInput) }),
    output: Revision,
    errors: [...WRITE_ERRORS, 'ILLEGAL_TRANSITION', 'STALE_PARENT', 'STALE_VERSION'],
    permission: 'edit',
    http: 'PUT /revisions/:id/files',
    cli: 'revision replace-files <id>',
  }),
  patchFiles: mutation({
    summary: "Write or delete some of a draft's files",
    input: z.strictObject({ id: RevisionRef, version: Version, ...patch }),
    output: Revision,
    errors: [...WRITE_ERRORS, 'ILLEGAL_TRANSITION', 'STALE_PARENT', 'STALE_VERSION'],
    permission: 'edit',
    http: 'PATCH /revisions/:id/files',
    cli: 'revision patch-files <id>',
  }),
  previewFiles: query({
    summary: "Show what writing some of a revision's files would come to, and store nothing",
    input: z.strictObject({ id: RevisionRef, ...patch, reveal }),
    output: z
      .object({
        version: z.int().describe('Of the draft that it was tried on'),
        refusal: Problem.nullable().describe('What the write would be refused with'),
        render: Revision.shape.render
          .nullable()
          .describe('Its lines are those of the rendered files'),
        files: z.array(FileDiff).describe('What the pipeline would change in the files as given'),
      })
      .meta({ id: 'FilesPreview' }),
    errors: ['NOT_FOUND'],
    permission: 'edit',
    http: 'POST /revisions/:id/files-preview',
    cli: 'revision preview-files <id>',
  }),
  diffRevision: query({
    summary: 'Compare a revision with another, by file, resource and field',
    input: z.strictObject({
      id: RevisionRef,
      against,
      reveal,
    }),
    output: z.object({ ...compared, files: z.array(FileDiff) }).meta({ id: 'Diff' }),
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /revisions/:id/diff',
    cli: 'revision diff <id>',
  }),
  listFileDiffs: query({
    summary: "List a revision's diff, a page of files at a time",
    input: z.strictObject({
      id: RevisionRef,
      against,
      file: text(1024).optional().describe('Only this file'),
      reveal,
      ...paging,
      limit: paging.limit.describe('Files in a page. One with long diffs has fewer'),
    }),
    output: pageOf('FileDiffs', FileDiff)
      .extend({ ...compared, total: z.int().describe('All the files that differ') })
      .meta({ id: 'FileDiffPage' }),
    errors: ['NOT_FOUND', 'STALE_DIGEST'],
    permission: 'read',
    http: 'GET /revisions/:id/diff/files',
    cli: 'revision file-diffs <id>',
  }),
};
