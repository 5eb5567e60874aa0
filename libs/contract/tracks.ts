import { z } from 'zod';
import { BulkUpdate, checkResult, Gate, GateRule, PackageSelector, Until } from './bulk-updates.js';
import {
  Json,
  PackageRef,
  pageOf,
  paging,
  RepositoryName,
  RevisionRef,
  text,
  Timestamp,
} from './common.js';
import { OnConflict } from './conflicts.js';
import { mutation, query } from './operation.js';
import { RevisionLink } from './revisions.js';
import { CurrentVersion, versioned, versionedOrNew } from './versions.js';

/** The source goes by this name wherever a stage is named. */
export const SOURCE_STAGE = 'source';

const StageName = RepositoryName.describe("The stage's name");
const SourceVersion = z.string().describe('A revision of the source: v3');

const StageRule = z
  .strictObject({
    name: StageName,
    select: PackageSelector.omit({ where: true, resources: true }).meta({ id: 'StageSelector' }),
    gate: GateRule.optional().describe('What a version needs to pass it, once it is published'),
    until: Until.exclude(['Preview']).default('Proposed').describe('How far a promotion goes'),
    automatic: z.boolean().optional().describe('Promote by itself, with the rights of its saver'),
  })
  .meta({ id: 'StageRule' });
export type StageRule = z.infer<typeof StageRule>;

export const TrackSpec = z.strictObject({
  source: PackageRef.describe('The package whose changes are promoted: repo/package'),
  start: RevisionRef.optional().describe(
    'Changes after this revision are promoted (default: its latest when the track is made)',
  ),
  gate: GateRule.optional().describe('What a version needs to leave the source'),
  stages: z.array(StageRule).min(1).max(20).describe('In the order of promotion'),
});
export type TrackSpec = z.infer<typeof TrackSpec>;

export const MemberState = z.enum([
  'Current',
  'Behind',
  'Updating',
  'Proposed',
  'Draft',
  'Conflicted',
  'Rejected',
  'Discarded',
  'Failed',
]);
export type MemberState = z.infer<typeof MemberState>;

const StageAction = z
  .enum(['promote', 'openGate', 'postCheck', 'release'])
  .meta({ id: 'StageAction' });
export type StageAction = z.infer<typeof StageAction>;

export const TrackStage = z
  .object({
    name: z.string(),
    packages: z.int().describe('Those of its packages that you may read'),
    counts: z.record(z.string(), z.int()).describe('Those packages, by state'),
    holds: SourceVersion.nullable().describe('All of its packages have this version, or a later'),
    passed: SourceVersion.nullable().describe('The newest version that it passes on'),
    next: SourceVersion.nullable().describe('What a promotion would carry into it now'),
    gate: Gate.extend({ revision: SourceVersion })
      .meta({ id: 'StageGate' })
      .nullable()
      .describe('Its gate, for the version that all of its packages hold'),
    hold: z
      .object({ message: z.string(), by: z.string(), at: Timestamp })
      .meta({ id: 'StageHold' })
      .nullable()
      .describe('A rollback or an undo holds it until it is released'),
    automatic: z.boolean(),
    update: z.string().nullable().describe('The id of its last promotion, or of the undo of that'),
    waits: z.array(z.string()).describe('What waits, and why'),
    actions: z.array(StageAction).describe('The steps that you can take now'),
  })
  .meta({ id: 'TrackStage' });
export type TrackStage = z.infer<typeof TrackStage>;

const trackHead = {
  name: z.string(),
  source: z.string().describe('repo/package'),
  version: CurrentVersion,
  savedBy: z.string().describe('Its automatic stages act with the rights of this user'),
  savedAt: Timestamp,
};

export const Track = z
  .object({
    ...trackHead,
    spec: Json.describe('Its source, start, gate and stages, as a save takes them'),
    stages: z.array(TrackStage).describe('The first is the source, under the name `source`'),
  })
  .meta({ id: 'Track' });
export type Track = z.infer<typeof Track>;

export const TrackSummary = z
  .object({
    ...trackHead,
    stages: z.array(z.string()),
    held: z.array(z.string()).describe('The stages that a rollback or an undo holds'),
  })
  .meta({ id: 'TrackSummary' });
export type TrackSummary = z.infer<typeof TrackSummary>;

export const TrackMember = z
  .object({
    package: z.string().describe('repo/package'),
    stage: z.string(),
    holds: SourceVersion.describe('The last version of the source that it received'),
    state: MemberState,
    message: z.string().nullable().describe('Why it failed, or what it waits for'),
    revision: RevisionLink.nullable().describe('What a promotion made, if that is unpublished'),
  })
  .meta({ id: 'TrackMember' });
export type TrackMember = z.infer<typeof TrackMember>;

const alike = {
  count: z.int().describe('The packages that have it'),
  packages: z.array(z.string()).describe('The first of them'),
};

export const StageDifference = z
  .object({
    kind: z.string().describe("As in a bulk update's group: field, item, resource, file, …"),
    place: z.string().describe('The resource as its blueprint knows it, or the file'),
    path: z.string().optional(),
    source: Json.optional().describe("What the source's latest revision has, if anything"),
    stages: z.array(
      z
        .object({
          stage: z.string(),
          count: z.int().describe('Its packages that differ here'),
          distinct: z.int().describe('The number of their distinct values'),
          values: z
            .array(z.object({ value: Json.optional(), ...alike }).meta({ id: 'StageValue' }))
            .describe('The commonest of those'),
        })
        .meta({ id: 'StageValues' }),
    ),
  })
  .meta({ id: 'StageDifference' });
export type StageDifference = z.infer<typeof StageDifference>;

export const Hotfix = z
  .object({
    revision: RevisionLink.describe('It made the edit. A carry back goes from `parent` to this'),
    parent: RevisionLink,
    title: z.string().nullable(),
    stages: z.array(z.string()),
    ...alike,
    edits: z.int().describe('The number of its changes that the source lacks'),
    changes: z
      .array(
        z
          .object({
            place: z.string(),
            path: z.string().optional(),
            before: Json.optional(),
            after: Json.optional(),
            conflict: z.boolean().describe('The source has changed this too'),
          })
          .meta({ id: 'HotfixChange' }),
      )
      .describe('The first of those'),
  })
  .meta({ id: 'Hotfix' });
export type Hotfix = z.infer<typeof Hotfix>;

const comparison = {
  total: z.int().describe('Over all pages'),
  pending: z.int().describe('So many are not compared yet. Ask again until it is 0'),
  faults: z.array(z.string()).describe('The first packages that could not be compared, and why'),
};

const track = z.strictObject({ name: RepositoryName.describe("The track's name") });
const stage = track.extend({ stage: StageName });
const GivenVersion = z
  .string()
  .regex(/^v[1-9]\d{0,8}$/, 'must be a version of the source, such as v3');
const atGate = stage.extend({
  revision: GivenVersion.describe("The source's version that was verified: v3"),
});
const reading = { errors: ['NOT_FOUND'], permission: 'read' } as const;
const steering = {
  output: Track,
  errors: ['NOT_FOUND', 'ILLEGAL_TRANSITION'],
  permission: 'edit',
} as const;

export const trackOperations = {
  saveTrack: mutation({
    summary: 'Create or replace a track, whose automatic stages from then on act with your rights',
    input: track.extend({ ...versionedOrNew, ...TrackSpec.shape }),
    output: Track,
    errors: ['NOT_FOUND', 'NOT_PUBLISHED', 'ALREADY_EXISTS', 'STALE_VERSION'],
    permission: 'edit',
    http: 'PUT /tracks/:name',
    cli: 'track save <name>',
  }),
  getTrack: query({
    summary: "Show each stage's version, and what waits",
    input: track,
    output: Track,
    ...reading,
    http: 'GET /tracks/:name',
    cli: 'track status <name>',
  }),
  listTracks: query({
    summary: 'List tracks',
    input: z.strictObject(paging),
    output: pageOf('TrackPage', TrackSummary),
    errors: [],
    permission: 'read',
    http: 'GET /tracks',
    cli: 'track list',
  }),
  listTrackMembers: query({
    summary: "List a track's packages, each with its version and state",
    input: track.extend({
      stage: StageName.optional().describe('Only those in this stage'),
      state: MemberState.optional().describe('Only those in this state'),
      ...paging,
    }),
    output: pageOf('TrackMemberPage', TrackMember),
    ...reading,
    http: 'GET /tracks/:name/packages',
    cli: 'track packages <name>',
  }),
  listTrackDifferences: query({
    summary: "List each place where a stage's packages differ from the source",
    input: track.extend(paging),
    output: pageOf('StageDifferences', StageDifference)
      .extend(comparison)
      .meta({ id: 'StageDifferencePage' }),
    ...reading,
    http: 'GET /tracks/:name/differences',
    cli: 'track differences <name>',
  }),
  listTrackHotfixes: query({
    summary: "List the edits in a track's stages that the source lacks",
    input: track.extend(paging),
    output: pageOf('Hotfixes', Hotfix)
      .extend({ ...comparison, source: trackHead.source })
      .meta({ id: 'HotfixPage' }),
    ...reading,
    http: 'GET /tracks/:name/hotfixes',
    cli: 'track hotfixes <name>',
  }),
  promoteStage: mutation({
    summary: 'Start carrying the newest version that passed the stage before into a stage',
    input: stage.extend({
      revision: GivenVersion.optional().describe('Refuse if it would carry any other version: v3'),
      until: Until.optional().describe("How far to go (default: the stage's)"),
      onConflict: OnConflict.optional(),
      title: text(200).optional().describe('What reviewers see first'),
    }),
    ...steering,
    output: z
      .object({
        revision: SourceVersion,
        update: BulkUpdate.nullable().describe('Null if the stage has that version already'),
        started: z.boolean().describe('False if an earlier call started the update'),
      })
      .meta({ id: 'Promotion' }),
    http: 'POST /tracks/:name/stages/:stage/promote',
    cli: 'track start-promotion <name> <stage>',
  }),
  openStageGate: mutation({
    summary: "Open a stage's gate by hand, for one version",
    input: atGate,
    ...steering,
    http: 'POST /tracks/:name/stages/:stage/open',
    cli: 'track open <name> <stage> <revision>',
  }),
  postStageCheck: mutation({
    summary: "Post the result of a check that a stage's gate waits for",
    input: atGate.extend({ check: text(63).min(1).describe("The check's name"), ...checkResult }),
    ...steering,
    http: 'POST /tracks/:name/stages/:stage/checks',
    cli: 'track check <name> <stage> <revision> <check>',
  }),
  releaseStage: mutation({
    summary: 'End the hold that a rollback or an undo put on a stage',
    input: stage,
    ...steering,
    http: 'POST /tracks/:name/stages/:stage/release',
    cli: 'track release <name> <stage>',
  }),
  deleteTrack: mutation({
    summary: 'Delete a track; its packages and their revisions stay',
    input: track.extend(versioned),
    output: TrackSummary,
    errors: ['NOT_FOUND', 'STALE_VERSION'],
    permission: 'edit',
    http: 'DELETE /tracks/:name',
    cli: 'track delete <name>',
  }),
};
