import { z } from 'zod';
import { Labels, PackageRef, pageOf, paging, RepositoryName, text, Timestamp } from './common.js';
import { mutation, query } from './operation.js';
import { RevisionLink } from './revisions.js';
import { CurrentVersion, versioned } from './versions.js';

export const Package = z
  .object({
    ref: z.string(),
    repository: z.string(),
    name: z.string(),
    labels: Labels,
    latest: RevisionLink.nullable().describe('The latest published revision'),
    upstream: RevisionLink.nullable(),
    outdated: z.boolean().describe('Its upstream has a newer published revision'),
    version: CurrentVersion.describe('Of its labels. A write names the one that it read'),
    createdAt: Timestamp,
  })
  .meta({ id: 'Package' });
export type Package = z.infer<typeof Package>;

/** The input fields that choose packages. */
export const packageNarrowing = {
  repository: RepositoryName.optional().describe('Only those in this repository'),
  labelSelector: text(4000).optional().describe('As in Kubernetes: tier=edge,region in (eu,us)'),
  upstream: PackageRef.optional().describe('Only copies of this package, or of this revision'),
  outdated: z.boolean().optional().describe('Only those behind their upstream'),
};

const HistoryEntry = z
  .object({
    id: z.string(),
    at: Timestamp,
    actor: z.string(),
    action: z.string().describe('What happened: revision.published'),
    target: z.string().describe('Its ref at the time'),
    revisionId: z.string().nullable().describe('The revision may have been deleted since'),
    carriedFrom: RevisionLink.nullable()
      .optional()
      .describe('Where a carry made the revision: the revision that it took the change of'),
  })
  .meta({ id: 'HistoryEntry' });

export const packageOperations = {
  listPackages: query({
    summary: 'List packages',
    input: z.strictObject({
      search: text(400)
        .optional()
        .describe('Only those whose repo/package holds this text, in any case'),
      ...packageNarrowing,
      ...paging,
    }),
    output: pageOf('PackagePage', Package),
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /packages',
    cli: 'package list',
  }),
  getPackage: query({
    summary: 'Show a package',
    input: z.strictObject({ ref: PackageRef }),
    output: Package,
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /packages/:ref',
    cli: 'package get <ref>',
  }),
  listPackageHistory: query({
    summary: 'List who did what to a package and its revisions, newest first',
    input: z.strictObject({ ref: PackageRef, ...paging }),
    output: pageOf('HistoryPage', HistoryEntry),
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /packages/:ref/history',
    cli: 'package history <ref>',
  }),
  setPackageLabels: mutation({
    summary: "Replace a package's labels",
    input: z.strictObject({ ref: PackageRef, ...versioned, labels: Labels }),
    output: Package,
    errors: ['NOT_FOUND', 'STALE_VERSION'],
    // Labels decide which updates and rules reach a package, and this way skips review.
    permission: 'approve',
    http: 'PUT /packages/:ref/labels',
    cli: 'package label <ref>',
  }),
};
