import { z } from 'zod';
import {
  Finding,
  Json,
  PackageRef,
  pageOf,
  paging,
  RepositoryName,
  text,
  Timestamp,
} from './common.js';
import { ResourceMatch } from './functions.js';
import { mutation, query } from './operation.js';
import { RevisionLink } from './revisions.js';
import { CurrentVersion, versioned, versionedOrNew } from './versions.js';

const Text = text(20_000);
const Texts = z.record(text(1000), Text);

const Steps = z
  .array(
    z
      .strictObject({
        name: Text.min(1).optional().describe("Tells it from the package's other steps"),
        image: Text.min(1),
        configMap: Texts.optional(),
        configPath: Text.min(1).optional(),
        selectors: z.array(ResourceMatch).optional(),
        exclude: z.array(ResourceMatch).optional(),
      })
      .meta({ id: 'VariantStep' }),
  )
  .max(50)
  .optional();

const Injector = z
  .strictObject({
    package: Text.optional().describe('The published package that holds the resource'),
    cluster: Text.optional().describe('Or else the cluster'),
    name: Text.min(1),
    namespace: Text.optional(),
    kind: Text.optional().describe('Only for injection points of this kind'),
    group: Text.optional(),
    apiVersion: Text.optional(),
  })
  .meta({ id: 'VariantInjector' });

const Template = z
  .strictObject({
    repository: Text.optional().describe("Default: the target's `repository`, or the selected one"),
    package: Text.optional().describe("Default: the target's `package`, or the upstream's name"),
    labels: Texts.optional(),
    context: Texts.optional().describe('Keys of the package context'),
    removeContext: z.array(Text).max(100).optional().describe('Keys that it must not have'),
    mutators: Steps.describe("They run before the package's own"),
    validators: Steps,
    injectors: z
      .array(Injector)
      .max(50)
      .optional()
      .describe('They fill injection points, in order'),
  })
  .meta({ id: 'VariantTemplate' });

const TargetGroup = z
  .strictObject({
    list: z.array(z.record(z.string(), Json)).optional().describe('A target for each item'),
    matrix: z.record(z.string(), z.array(Json)).optional().describe('One for each combination'),
    repositorySelector: text(4000).optional().describe('One for each repository with these labels'),
    clusterSelector: text(4000).optional().describe('One for each cluster with these labels'),
    template: Template.optional().describe(
      'Its keys and values may hold CEL: web-${target.region}',
    ),
    adopt: z.boolean().optional().describe('Take over packages that exist already'),
    onRemoval: z.enum(['orphan', 'delete']).optional().describe('Default: orphan'),
  })
  .meta({ id: 'VariantTargets' });

export const VariantSetSpec = z.strictObject({
  upstream: PackageRef.describe('repo/package follows the latest, and repo/package@v3 pins'),
  targets: z.array(TargetGroup).max(100).describe('Groups of targets, each with its template'),
  until: z.enum(['Draft', 'Proposed', 'Published']).default('Proposed').describe('How far to go'),
});
export type VariantSetSpec = z.infer<typeof VariantSetSpec>;

const VariantState = z.enum([
  'Current',
  'Updating',
  'InReview',
  'Conflicted',
  'Waiting',
  'Held',
  'Failed',
  'Deleting',
]);
export type VariantState = z.infer<typeof VariantState>;

export const VariantSet = z
  .object({
    repository: z.string(),
    name: z.string(),
    spec: Json.describe('Its upstream, targets and until, as they were saved'),
    version: CurrentVersion,
    savedBy: z.string().describe('It acts with the rights of this user'),
    savedAt: Timestamp,
    reconciling: z.boolean().describe('Something has changed that the rest does not show yet'),
    upstream: RevisionLink.nullable().describe('The revision that it gives its variants'),
    problem: z.string().nullable().describe('Why it can do nothing at all'),
    faults: z.array(z.string()).describe('The first targets that give no package, and why'),
    counts: z.record(z.string(), z.int()).describe('Its variants, by state'),
    lastAction: z.string().nullable(),
    lastActionAt: Timestamp.nullable(),
    lastUpdate: z.string().nullable().describe('The id of its last bulk update'),
  })
  .meta({ id: 'VariantSet' });
export type VariantSet = z.infer<typeof VariantSet>;

export const Variant = z
  .object({
    package: z.string().describe('repo/package'),
    state: VariantState,
    message: z.string().nullable().describe('Why it failed, or what it waits for'),
    update: z.string().nullable().describe('The id of the last bulk update that took it'),
  })
  .meta({ id: 'Variant' });
export type Variant = z.infer<typeof Variant>;

const repository = RepositoryName.describe('The repository that holds the set');
export const VariantSetKey = z.strictObject({
  repository,
  name: RepositoryName.describe("The set's name"),
});
export type VariantSetKey = z.infer<typeof VariantSetKey>;

const VariantEffect = z.enum(['create', 'adopt', 'take-back', 'fail', 'orphan', 'delete', 'drop']);
export type VariantEffect = z.infer<typeof VariantEffect>;

/** What becomes of the packages, as the end of a sentence. */
export const VARIANT_EFFECTS: Record<VariantEffect, string> = {
  create: 'will be created',
  adopt: 'will be adopted',
  'take-back': 'will be taken back',
  fail: 'will fail, since the name is taken or you may not edit it',
  orphan: 'will leave the set, and stay published',
  delete: 'will leave the set, and be proposed for deletion',
  drop: "will leave the set unpublished, and the set's untouched drafts be discarded",
};

const VariantSetPreview = z
  .object({
    changes: z.array(
      z
        .object({
          effect: VariantEffect,
          count: z.int(),
          packages: z.array(z.string()).describe('The first 100'),
        })
        .meta({ id: 'VariantSetChange' }),
    ),
    exists: z.boolean().describe('The save would replace a set'),
    staying: z.int().describe('The packages that are in the set, and stay'),
    faults: z.array(z.string()).describe('Targets that give no package. With any, none leaves yet'),
  })
  .meta({ id: 'VariantSetPreview' });
export type VariantSetPreview = z.infer<typeof VariantSetPreview>;

export const variantSetOperations = {
  saveVariantSet: mutation({
    summary: 'Create or replace a variant set, which from then on acts with your rights',
    input: VariantSetKey.extend({ ...versionedOrNew, ...VariantSetSpec.shape }),
    output: VariantSet,
    errors: ['NOT_FOUND', 'NOT_PUBLISHED', 'STALE_VERSION'],
    permission: 'edit',
    http: 'PUT /repositories/:repository/variant-sets/:name',
    cli: 'variants save <repository> <name>',
  }),
  previewVariantSet: query({
    summary: 'Show which packages a save would add to a variant set, and which it would remove',
    input: VariantSetKey.extend(VariantSetSpec.shape),
    output: VariantSetPreview,
    errors: ['NOT_FOUND', 'NOT_PUBLISHED'],
    permission: 'edit',
    http: 'POST /repositories/:repository/variant-sets/:name/preview',
    cli: 'variants preview <repository> <name>',
  }),
  getVariantSet: query({
    summary: 'Show a variant set, and what it last did',
    input: VariantSetKey,
    output: VariantSet,
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /repositories/:repository/variant-sets/:name',
    cli: 'variants get <repository> <name>',
  }),
  listVariantSets: query({
    summary: 'List variant sets',
    input: z.strictObject({ repository: repository.optional(), ...paging }),
    output: pageOf('VariantSetPage', VariantSet),
    errors: [],
    permission: 'read',
    http: 'GET /variant-sets',
    cli: 'variants list',
  }),
  listVariants: query({
    summary: "List a variant set's packages, each with its state",
    input: VariantSetKey.extend({
      state: VariantState.optional().describe('Only those in it'),
      ...paging,
    }),
    output: pageOf('VariantPage', Variant),
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /repositories/:repository/variant-sets/:name/variants',
    cli: 'variants packages <repository> <name>',
  }),
  reconcileVariantSet: mutation({
    summary: 'Have a variant set look at its targets now',
    input: VariantSetKey.extend({
      retry: z.boolean().optional().describe('Try failed and held variants again'),
    }),
    output: VariantSet,
    errors: ['NOT_FOUND'],
    permission: 'edit',
    http: 'POST /repositories/:repository/variant-sets/:name/reconcile',
    cli: 'variants reconcile <repository> <name>',
  }),
  deleteVariantSet: mutation({
    summary: 'Delete a variant set; its packages stay',
    input: VariantSetKey.extend(versioned),
    output: VariantSet,
    errors: ['NOT_FOUND', 'STALE_VERSION'],
    permission: 'edit',
    http: 'DELETE /repositories/:repository/variant-sets/:name',
    cli: 'variants delete <repository> <name>',
  }),
  importVariantSets: mutation({
    summary:
      "Make a variant set of each of Porch's PackageVariants and PackageVariantSets in a text",
    input: z.strictObject({
      repository,
      yaml: text(2 ** 20).describe('One or more YAML documents'),
      cluster: RepositoryName.optional().describe('The registered cluster that `injectors` read'),
      partial: z.boolean().optional().describe("Leave out and report what can't be carried over"),
      dryRun: z.boolean().optional().describe('Only convert: check and save nothing'),
    }),
    output: z
      .object({
        sets: z.array(
          z.object({ name: z.string(), spec: Json }).meta({ id: 'ImportedVariantSet' }),
        ),
        leftOut: z.array(Finding),
      })
      .meta({ id: 'VariantSetImport' }),
    errors: ['NOT_FOUND', 'NOT_PUBLISHED', 'ALREADY_EXISTS', 'INVALID_YAML'],
    permission: 'edit',
    http: 'POST /repositories/:repository/variant-set-imports',
    cli: 'variants import-text <repository>',
  }),
};
