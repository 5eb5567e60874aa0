import { z } from 'zod';
import {
  Json,
  PackageRef,
  pageOf,
  paging,
  Problem,
  RepositoryName,
  reveal,
  RevisionRef,
  text,
  Timestamp,
  Workspace,
} from './common.js';
import { OnConflict, Strategy } from './conflicts.js';
import { functionCall, ResourceMatch } from './functions.js';
import { mutation, query } from './operation.js';
import { carriedRange, Revision, RevisionLink } from './revisions.js';
import { ResourceCriteria } from './search.js';

const LabelSelector = text(4000).min(1).describe('As in Kubernetes: tier=edge,region in (eu,us)');
const Test = text(10_000).min(1);
const Name = text(63).min(1);

export const PackageSelector = z
  .strictObject({
    repository: RepositoryName.optional().describe('Packages in this repository'),
    labelSelector: LabelSelector.optional(),
    upstream: PackageRef.optional().describe('Copies of this package, or of this revision'),
    names: z
      .array(text(400).min(1))
      .min(1)
      .max(100_000)
      .optional()
      .describe('Each as repo/package, or as its path where a repository is given'),
    where: Test.optional().describe("A CEL test on a package's `resources`"),
    resources: ResourceCriteria.meta({ id: 'ResourceCriteria' })
      .optional()
      .describe(
        'Packages in which this search has hits. A `set`, `image` or `function` changes only those',
      ),
  })
  .meta({ id: 'PackageSelector' });

const BulkRebase = z
  .strictObject({
    to: RevisionRef.optional().describe("The target (default: each upstream's latest revision)"),
    onConflict: OnConflict.optional(),
    strategy: Strategy.optional(),
    cascade: z.boolean().optional().describe('Go on down the lineage as each level is published'),
  })
  .meta({ id: 'BulkRebase' });

const BulkCarry = z
  .strictObject({ ...carriedRange, onConflict: OnConflict.optional() })
  .meta({ id: 'BulkCarry' });

const BulkSet = z
  .strictObject({
    select: ResourceMatch,
    path: text(2000).describe('The field: spec.template.spec.containers[name=web].image'),
    value: Json.optional(),
    remove: z.boolean().optional().describe('Remove the field, in place of a value'),
  })
  .meta({ id: 'BulkSet' });

const BulkFunctionImage = z
  .strictObject({
    from: text(1000).optional().describe('The image to replace (default: any version of `to`)'),
    to: text(1000).describe('The new image, with its tag or digest'),
  })
  .meta({ id: 'BulkFunctionImage' });

const BulkImage = z
  .strictObject({
    name: text(500).min(1).describe('The image, in any spelling: nginx, docker.io/library/nginx'),
    tag: text(128).min(1).optional().describe('The new tag. Each use keeps its own variant'),
    digest: text(200)
      .min(1)
      .optional()
      .describe("That tag's digest; with no tag, that of `latest`"),
  })
  .meta({ id: 'BulkImage' });

const BulkOperation = z
  .strictObject({
    rebase: BulkRebase.optional(),
    carry: BulkCarry.optional(),
    function: z.strictObject(functionCall).meta({ id: 'BulkFunction' }).optional(),
    set: BulkSet.optional(),
    image: BulkImage.optional(),
    functionImage: BulkFunctionImage.optional(),
  })
  .meta({ id: 'BulkOperation' });

export const GateRule = z
  .strictObject({
    manual: z.boolean().optional().describe('Someone must open it'),
    checks: z.array(Name).max(20).optional().describe('These must be posted as passed'),
    healthyFor: text(30).optional().describe('Its rollouts must be healthy this long: 10m'),
  })
  .meta({ id: 'WaveGateRule' });
export type GateRule = z.infer<typeof GateRule>;

export const WaveRule = z
  .strictObject({
    name: Name.optional(),
    labelSelector: LabelSelector.optional(),
    count: z.int().min(1).optional(),
    percent: z.number().positive().max(100).optional(),
    gate: GateRule.optional().describe('What the next wave waits for, once this one is published'),
  })
  .meta({ id: 'WaveRule' });

export const Until = z
  .enum(['Preview', 'Draft', 'Proposed', 'Published'])
  .describe('How far to go');
const MaxFailures = z.int().min(0).max(1e9).describe('Pause when more have failed or conflicted');

const BulkRequest = z.strictObject({
  select: PackageSelector,
  operation: BulkOperation,
  until: Until,
  workspace: Workspace.optional(),
  title: text(200).optional().describe('What reviewers see first'),
  expect: Test.optional().describe("A CEL test that each result's `resources` must pass"),
  waves: z.array(WaveRule).max(100).optional().describe('What none takes forms a last wave'),
  maxFailures: MaxFailures.optional(),
});
export type BulkRequest = z.infer<typeof BulkRequest>;

export const Outcome = z.enum(['pending', 'changed', 'unchanged', 'conflicted', 'failed']);
export type Outcome = z.infer<typeof Outcome>;

const State = z.enum(['Running', 'Paused', 'Done', 'Cancelled']);

const BulkAction = z
  .enum(['start', 'pause', 'resume', 'cancel', 'retry', 'undo', 'openGate', 'postCheck'])
  .meta({ id: 'BulkAction' });
export type BulkAction = z.infer<typeof BulkAction>;

const RevisionCounts = z
  .object({
    published: z.int(),
    proposed: z.int(),
    draft: z.int(),
    rejected: z.int().describe('Drafts that a reviewer sent back, which `draft` leaves out'),
    discarded: z.int(),
    unchanged: z.int().describe('Packages that needed no revision'),
    failed: z.int().describe('Packages that got none, though they needed one'),
  })
  .meta({ id: 'BulkRevisionCounts' });
export type RevisionCounts = z.infer<typeof RevisionCounts>;

const revisions = RevisionCounts.nullable()
  .default(null)
  .describe('Where its revisions stand now; null until workers have stopped making them');

export const Gate = z.object({
  openedBy: z.string().nullable().describe('Who opened its gate by hand'),
  checks: z.array(
    z
      .object({
        name: z.string(),
        status: z.enum(['Pending', 'Passed', 'Failed']),
        message: z.string().nullable(),
        by: z.string().nullable(),
      })
      .meta({ id: 'WaveCheck' }),
  ),
  manual: z.boolean(),
  soak: z
    .object({
      seconds: z.int().describe('How long its rollouts must have been healthy'),
      passed: z.boolean(),
      message: z.string().nullable().describe('How they stand'),
    })
    .meta({ id: 'WaveSoak' })
    .optional(),
});
export type Gate = z.infer<typeof Gate>;

const Wave = z
  .object({
    number: z.int(),
    name: z.string().nullable(),
    size: z.int(),
    started: z.boolean(),
    revisions,
    ...Gate.shape,
  })
  .meta({ id: 'Wave' });
export type Wave = z.infer<typeof Wave>;

export const BulkUpdate = z
  .object({
    id: z.string(),
    state: State,
    message: z.string().nullable().describe('What it waits for, why it stopped, or what it lacks'),
    waiting: z.boolean().describe('It is running, but needs an approval or a gate to go on'),
    actions: z
      .array(BulkAction)
      .describe('The steps that it can take now. Each needs a role on all of its packages'),
    counts: z
      .object({
        total: z.int(),
        pending: z.int(),
        changed: z.int(),
        unchanged: z.int(),
        conflicted: z.int(),
        failed: z.int(),
      })
      .meta({ id: 'BulkCounts' }),
    revisions,
    leftOut: z
      .object({
        forbidden: z.int().describe('Its starter may read them, but not edit them'),
        unpublished: z.int().describe('They have no published revision'),
        untested: z.int().describe('`where` could not be evaluated on them'),
      })
      .meta({ id: 'BulkLeftOut' }),
    title: z.string(),
    select: Json,
    operation: Json,
    until: Until,
    workspace: z.string(),
    expect: z.string().nullable(),
    maxFailures: z.int().nullable(),
    waves: z.array(Wave),
    undoes: z.string().nullable().describe('The update that this one reverses'),
    undoneBy: z.string().nullable(),
    preview: z.string().nullable().default(null).describe('The preview that this one carries out'),
    startedAs: z
      .string()
      .nullable()
      .default(null)
      .describe('Of a preview: the update that carries it out'),
    createdBy: z.string(),
    createdAt: Timestamp,
    finishedAt: Timestamp.nullable(),
  })
  .meta({ id: 'BulkUpdate' });
export type BulkUpdate = z.infer<typeof BulkUpdate>;

export const BulkTarget = z
  .object({
    package: z.string().describe('repo/package'),
    wave: z.int(),
    outcome: Outcome,
    reason: Problem.nullable().describe('Why it failed, or went less far than was asked'),
    revision: RevisionLink.nullable(),
    lifecycle: Revision.shape.lifecycle.nullable().describe("The revision's, as it is now"),
    digest: z.string().nullable().describe('Of the content that the update made'),
    group: z.string().nullable(),
    values: z.record(z.string(), z.string()).describe("What its group's placeholders stand for"),
  })
  .meta({ id: 'BulkTarget' });
export type BulkTarget = z.infer<typeof BulkTarget>;

export const BulkId = text(100).describe("The bulk update's id");
export const GroupKey = text(100).describe("The group's key");
const WaveNumber = z.int().min(1).max(101).describe("The wave's number, from 1");

export const checkResult = { status: z.enum(['Passed', 'Failed']), message: text(2000).optional() };

const update = z.strictObject({ id: BulkId });
const furtherUpdate = update.extend({ until: Until.exclude(['Preview']).default('Proposed') });
const control = {
  output: BulkUpdate,
  errors: ['NOT_FOUND', 'ILLEGAL_TRANSITION'],
  permission: 'edit',
} as const;

export const bulkUpdateOperations = {
  startBulkUpdate: mutation({
    summary: 'Start one operation over many packages',
    input: BulkRequest,
    output: BulkUpdate,
    errors: ['NOT_FOUND', 'NOT_PUBLISHED', 'INVALID_FIELD_PATH'],
    permission: 'edit',
    http: 'POST /bulk-updates',
    cli: 'bulk create',
  }),
  startPreviewedUpdate: mutation({
    summary: 'Carry out a preview, once; a package whose result would differ fails',
    input: furtherUpdate,
    ...control,
    http: 'POST /bulk-updates/:id/start',
    cli: 'bulk create-from <id>',
  }),
  getBulkUpdate: query({
    summary: 'Show a bulk update',
    input: update.extend({ reveal }),
    output: BulkUpdate,
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /bulk-updates/:id',
    cli: 'bulk get <id>',
  }),
  listBulkUpdates: query({
    summary: 'List bulk updates, newest first',
    input: z.strictObject({ state: State.optional().describe('Only those in it'), ...paging }),
    output: pageOf('BulkUpdatePage', BulkUpdate),
    errors: [],
    permission: 'read',
    http: 'GET /bulk-updates',
    cli: 'bulk list',
  }),
  listBulkTargets: query({
    summary: "List a bulk update's packages, each with its outcome",
    input: update.extend({
      outcome: Outcome.optional().describe('Only those with this outcome'),
      group: GroupKey.optional(),
      wave: WaveNumber.optional(),
      ...paging,
    }),
    output: pageOf('BulkTargetPage', BulkTarget),
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /bulk-updates/:id/targets',
    cli: 'bulk targets <id>',
  }),
  pauseBulkUpdate: mutation({
    summary: 'Stop a bulk update until it is resumed',
    input: update,
    ...control,
    http: 'POST /bulk-updates/:id/pause',
    cli: 'bulk pause <id>',
  }),
  resumeBulkUpdate: mutation({
    summary: 'Go on with a paused bulk update; the failures so far no longer count',
    input: update.extend({ maxFailures: MaxFailures.optional() }),
    ...control,
    http: 'POST /bulk-updates/:id/resume',
    cli: 'bulk resume <id>',
  }),
  cancelBulkUpdate: mutation({
    summary: 'Stop a bulk update for good; what it has made stays',
    input: update,
    ...control,
    http: 'POST /bulk-updates/:id/cancel',
    cli: 'bulk cancel <id>',
  }),
  retryBulkUpdate: mutation({
    summary: "Try a bulk update's failed packages again",
    input: update,
    ...control,
    http: 'POST /bulk-updates/:id/retry',
    cli: 'bulk retry <id>',
  }),
  undoBulkUpdate: mutation({
    summary: "Discard a bulk update's drafts, and start an update that reverses what was published",
    input: furtherUpdate,
    ...control,
    http: 'POST /bulk-updates/:id/undo',
    cli: 'bulk undo <id>',
  }),
  openWaveGate: mutation({
    summary: "Open a wave's gate by hand",
    input: update.extend({ wave: WaveNumber }),
    ...control,
    http: 'POST /bulk-updates/:id/waves/:wave/open',
    cli: 'bulk open <id> <wave>',
  }),
  postWaveCheck: mutation({
    summary: "Post the result of a check that a wave's gate waits for",
    input: update.extend({ wave: WaveNumber, name: Name, ...checkResult }),
    ...control,
    http: 'POST /bulk-updates/:id/waves/:wave/checks',
    cli: 'bulk check <id> <wave> <name>',
  }),
};
