import { z } from 'zod';
import {
  address,
  Json,
  pageOf,
  paging,
  RepositoryName,
  reveal,
  RevisionRef,
  selector,
  Strings,
  text,
  Timestamp,
} from './common.js';
import { FileDiff } from './files.js';
import { mutation, query } from './operation.js';
import { Revision, WRITE_ERRORS } from './revisions.js';
import { CurrentVersion, versioned, versionedOrNew } from './versions.js';

const Image = text(400).min(1);

export const AvailableFunction = z
  .object({
    name: z.string().describe("What a step's `image` or `exec` must say; `*` is any image"),
    field: z.enum(['image', 'exec']).describe('The field of a step that names it'),
    runtime: z.enum(['built-in', 'program', 'service', 'container']),
    summary: z.string().nullable(),
    configSchema: Json.optional().describe('The JSON Schema of its whole config resource'),
  })
  .meta({ id: 'AvailableFunction' });
export type AvailableFunction = z.infer<typeof AvailableFunction>;

export const FunctionService = z
  .object({
    name: z.string(),
    image: z.string(),
    url: z.string(),
    hasToken: z.boolean(),
    summary: z.string().nullable(),
    configSchema: Json.optional(),
    version: CurrentVersion,
    updatedAt: Timestamp,
  })
  .meta({ id: 'FunctionService' });
export type FunctionService = z.infer<typeof FunctionService>;

export const ResourceMatch = z.strictObject(selector).meta({ id: 'ResourceMatch' });

/** The fields that name a function, with at most one config. */
export const functionCall = {
  image: Image.describe('The function, as a pipeline would name it'),
  configMap: Strings.optional().describe('Its config, as strings'),
  config: Json.optional().describe('Its config, as a whole resource'),
  configPath: text(4096).min(1).optional().describe('Its config, as a file of the package'),
  selectors: z.array(ResourceMatch).optional().describe('It gets what matches any (default: all)'),
  exclude: z.array(ResourceMatch).optional().describe("It doesn't get what matches any"),
};
export type FunctionCallInput = z.infer<z.ZodObject<typeof functionCall>>;

const EVAL_ERRORS = [...WRITE_ERRORS, 'FUNCTION_FAILED'] as const;

export const functionOperations = {
  listFunctions: query({
    summary: 'List the functions that this server can run, with the schemas of their configs',
    input: z.strictObject({}),
    output: z.object({ functions: z.array(AvailableFunction) }).meta({ id: 'AvailableFunctions' }),
    errors: [],
    permission: 'read',
    http: 'GET /functions',
    cli: 'function list',
  }),
  evalFunction: mutation({
    summary: 'Run a function once on a draft, as an edit of it',
    input: z.strictObject({ id: RevisionRef, ...versioned, ...functionCall }),
    output: Revision,
    errors: [...EVAL_ERRORS, 'ILLEGAL_TRANSITION', 'STALE_VERSION'],
    permission: 'edit',
    http: 'POST /revisions/:id/eval',
    cli: 'revision eval <id>',
  }),
  previewFunction: query({
    summary: 'Show what running a function once would make of a revision, and store nothing',
    input: z.strictObject({ id: RevisionRef, ...functionCall, reveal }),
    output: z
      .object({
        version: z.int().describe('Of the revision that it ran on: send it with the real run'),
        render: Revision.shape.render,
        files: z.array(FileDiff),
      })
      .meta({ id: 'FunctionPreview' }),
    errors: EVAL_ERRORS,
    permission: 'edit',
    http: 'POST /revisions/:id/eval-preview',
    cli: 'revision eval-preview <id>',
  }),
  registerFunctionService: mutation({
    summary: 'Register or replace an HTTP service that stands for a function image',
    input: z.strictObject({
      name: RepositoryName,
      ...versionedOrNew,
      image: Image.describe('With no tag or digest, it stands for all versions'),
      url: address(2000).describe('Where the ResourceList is posted'),
      token: z
        .string()
        .max(8192)
        .regex(/^[!-~]*$/, 'must be printable ASCII with no spaces')
        .optional()
        .describe(
          'Sent as a bearer token, and never shown. By default the stored one stays; empty for none',
        ),
      summary: text(500).optional(),
      configSchema: Json.optional().describe('The JSON Schema of its config, for the listing'),
    }),
    output: FunctionService,
    errors: ['ALREADY_EXISTS', 'NOT_CONFIGURED', 'STALE_VERSION'],
    permission: 'administer',
    http: 'PUT /function-services/:name',
    cli: 'function register-service <name>',
  }),
  listFunctionServices: query({
    summary: 'List the registered function services',
    input: z.strictObject(paging),
    output: pageOf('FunctionServicePage', FunctionService),
    errors: [],
    permission: 'administer',
    http: 'GET /function-services',
    cli: 'function list-services',
  }),
  deleteFunctionService: mutation({
    summary: 'Remove a registered function service',
    input: z.strictObject({ name: text(63), ...versioned }),
    output: FunctionService,
    errors: ['NOT_FOUND', 'STALE_VERSION'],
    permission: 'administer',
    http: 'DELETE /function-services/:name',
    cli: 'function delete-service <name>',
  }),
};
