import { z } from 'zod';
import { Json, PackageName, PackageRef, pageOf, paging, RepositoryName, text } from './common.js';
import { mutation, query } from './operation.js';
import { RevisionLink } from './revisions.js';

const BindingReason = z.enum([
  'Current',
  'Pending',
  'Proposed',
  'Held',
  'Waiting',
  'RenderFailed',
  'SourceMissing',
  'PathMissing',
  'SourceUnavailable',
  'Forbidden',
  'Cycle',
  'Imported',
]);
export type BindingReason = z.infer<typeof BindingReason>;

const BindingSource = z
  .object({
    name: z.string(),
    from: z.string().describe('The resource, and its package or cluster'),
    package: z.string().nullable().describe('That package, if it is read'),
    version: z.string().nullable().describe('The version of the source that was last seen'),
    publishedVersion: z.string().nullable().describe('The one that the published values are from'),
    values: z
      .array(z.object({ path: z.string(), value: Json }).meta({ id: 'BoundValue' }))
      .optional()
      .describe(
        'The published values, by their paths in the source. A list has them only if it is asked',
      ),
  })
  .meta({ id: 'BindingSource' });

export const Binding = z
  .object({
    package: z.string().describe('repo/package'),
    name: z.string(),
    file: z.string(),
    ready: z.boolean().describe("The latest published revision holds its sources' values"),
    reason: BindingReason,
    message: z.string().nullable(),
    proposal: RevisionLink.nullable().describe('The revision that brings the new values'),
    sources: z.array(BindingSource),
  })
  .meta({ id: 'Binding' });
export type Binding = z.infer<typeof Binding>;

export const bindingOperations = {
  listBindings: query({
    summary: 'List the bindings of the latest published revisions, and whether each is ready',
    input: z.strictObject({
      repository: RepositoryName.optional().describe('Only in this repository'),
      package: PackageName.optional().describe('Only in this package. Needs a repository'),
      source: PackageRef.optional().describe(
        'Only those that read from this package: repo/package',
      ),
      values: z.boolean().optional().describe('Show the values too'),
      ready: z.boolean().optional().describe('Only those that are ready, or those that are not'),
      ...paging,
    }),
    output: pageOf('BindingPage', Binding),
    errors: [],
    permission: 'read',
    http: 'GET /bindings',
    cli: 'binding list',
  }),
  getBinding: query({
    summary: 'Show a binding, and the version of each source that it last saw',
    input: z.strictObject({
      ref: PackageRef,
      name: text(1300).min(1).describe("The binding's name, after its subpackage's folder"),
    }),
    output: Binding,
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /packages/:ref/bindings/:name',
    cli: 'binding get <ref> <name>',
  }),
  retryBindings: mutation({
    summary: "Read a package's sources now, and propose again what was turned down or failed",
    input: z.strictObject({ ref: PackageRef }),
    output: z.object({ items: z.array(Binding) }).meta({ id: 'RetriedBindings' }),
    errors: ['NOT_FOUND'],
    permission: 'edit',
    http: 'POST /packages/:ref/retry-bindings',
    cli: 'binding retry <ref>',
  }),
};
