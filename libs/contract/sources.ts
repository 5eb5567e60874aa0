import { z } from 'zod';
import { PackageSelector, Until, WaveRule } from './bulk-updates.js';
import { address, Json, pageOf, paging, RepositoryName, text, Timestamp } from './common.js';
import { mutation, query } from './operation.js';
import { GitCredential, SyncError } from './remotes.js';
import { RevisionLink } from './revisions.js';
import { CurrentVersion, versioned, versionedOrNew } from './versions.js';

const Range = text(200).min(1).default('*');
const range = Range.describe('A semver range, which may end in a variant: ^4.11, 1.x-alpine');
const plainHttp = z.boolean().optional().describe('The registry speaks HTTP, and not HTTPS');

export const HelmSource = z
  .strictObject({
    repository: address(2000).min(1).describe('https://… with an index.yaml, or oci://…'),
    chart: text(250)
      .regex(/^\w[\w.-]*$/, 'must be letters, digits, ".", "_" and "-"')
      .describe("The chart's name"),
    version: range,
    values: Json.optional().describe('They stay until they are given again, and {} removes them'),
    releaseName: RepositoryName.max(53).optional().describe("The default is the source's name"),
    namespace: RepositoryName.optional().describe("The release's namespace (default: default)"),
    kubeVersion: text(50)
      .regex(/^v?\d+\.\d+(\.\d+)?$/, 'must be a version such as 1.31')
      .optional()
      .describe('The version of Kubernetes that the chart is told of'),
    apiVersions: z
      .array(text(300).regex(/^\w[\w./-]*$/, 'must be a group/version, or group/version/Kind'))
      .max(200)
      .optional()
      .describe('The APIs that the chart is told of, besides the built-in ones'),
    plainHttp,
  })
  .meta({ id: 'HelmSource' });
export type HelmSource = z.infer<typeof HelmSource>;

const GitSource = z
  .strictObject({
    url: address(2000).min(1).describe('https://, http://, ssh:// or user@host:path'),
    version: range,
    path: text(1000).optional().describe('A file, or a folder of manifests or a kustomization'),
    tagPrefix: text(200).optional().describe('What stands before the version in a tag'),
  })
  .meta({ id: 'GitSource' });
export type GitSource = z.infer<typeof GitSource>;

const ImageSource = z
  .strictObject({
    name: address(1000).min(1).describe('The image as the packages name it, with no tag'),
    version: Range.describe('A semver range, or a moving tag such as latest'),
    plainHttp,
  })
  .meta({ id: 'ImageSource' });
export type ImageSource = z.infer<typeof ImageSource>;

const SourceUpdate = z
  .strictObject({
    select: PackageSelector.optional().describe('Narrows the copies, or the users of the image'),
    until: Until.default('Proposed'),
    waves: z.array(WaveRule).max(100).optional().describe('What none takes forms a last wave'),
  })
  .meta({ id: 'SourceUpdate' });

const SourceSpec = z.strictObject({
  helm: HelmSource.optional(),
  git: GitSource.optional(),
  image: ImageSource.optional(),
  prereleases: z.boolean().optional().describe('Take pre-releases too'),
  minimumAge: text(30).optional().describe('Take no version that is younger than this: 72h'),
  then: SourceUpdate.optional().describe('The bulk update that each new version starts'),
});
export type SourceSpec = z.infer<typeof SourceSpec>;

export const SourceError = z
  .object({
    code: z.enum([
      ...SyncError.shape.code.exclude(['BRANCH_NOT_FOUND', 'FORCE_PUSHED', 'PUSH_REJECTED'])
        .options,
      'RATE_LIMITED',
      'NOT_FOUND',
      'NO_MATCHING_VERSION',
      'DIGEST_MISMATCH',
      'RENDER_FAILED',
      'UPDATE_REFUSED',
    ]),
    message: z.string(),
  })
  .meta({ id: 'SourceError' });
export type SourceError = z.infer<typeof SourceError>;

const Release = z
  .object({
    version: z.string().describe('As the vendor spells it'),
    digest: z.string().nullable().describe("The chart's or a moving tag's digest, or the commit"),
    takenAt: Timestamp,
    madeUp: z
      .array(z.object({ resource: z.string(), path: z.string() }).meta({ id: 'MadeUpValue' }))
      .describe(
        'The chart makes these up at each render. They are kept, and all copies share them',
      ),
    notes: z.array(z.string()).describe('What the import left out, marked or guessed'),
  })
  .meta({ id: 'SourceRelease' });
export type Release = z.infer<typeof Release>;

export const Source = z
  .object({
    ref: z.string().describe('repo/name, which is also the package that it writes'),
    repository: z.string(),
    name: z.string(),
    kind: z.enum(['helm', 'git', 'image']),
    address: z.string().describe('What it follows, in one line'),
    range: z.string().describe('The versions that it takes'),
    spec: Json.describe('As it was saved. Values need `reveal`, and `then.select` an approver'),
    hasCredential: z.boolean(),
    hasValues: z.boolean(),
    state: z
      .enum(['Checking', 'Current', 'Behind', 'Failed'])
      .describe('Behind: the vendor has a newer version, outside the range or too young'),
    current: Release.nullable().describe('The version that it has taken'),
    revision: RevisionLink.nullable().describe("Its package's latest revision. An image has none"),
    newest: z.string().nullable().describe("The vendor's newest version, in the range or not"),
    newestInRange: z.string().nullable(),
    behind: z.boolean().describe('`newest` is newer than what it has taken'),
    update: z.string().nullable().describe('The last bulk update that it started'),
    checkedAt: Timestamp.nullable().describe('When it last looked'),
    error: SourceError.nullable().describe('Why the last check failed, if it did'),
    version: CurrentVersion,
    savedBy: z.string().describe("Its updates run with this user's rights"),
    savedAt: Timestamp,
  })
  .meta({ id: 'Source' });
export type Source = z.infer<typeof Source>;

const named = z.strictObject({
  repository: RepositoryName.describe('The repository'),
  name: RepositoryName.describe("The source's name, and that of its package"),
});

export const sourceOperations = {
  saveSource: mutation({
    summary: 'Create or replace a source: a chart, git release or image to follow',
    input: named.extend({
      ...versionedOrNew,
      ...SourceSpec.shape,
      credential: GitCredential.optional().describe(
        'username, password and ca, or sshKey and knownHosts. Each stays until it is given again, and none is ever shown',
      ),
    }),
    output: Source,
    errors: ['NOT_FOUND', 'ALREADY_EXISTS', 'READ_ONLY', 'NOT_CONFIGURED', 'STALE_VERSION'],
    // What a source writes is published with no review.
    permission: 'approve',
    http: 'PUT /repositories/:repository/sources/:name',
    cli: 'source save <repository> <name>',
  }),
  checkSource: mutation({
    summary: 'Have a source look for a new version now',
    input: named.extend({
      renew: z
        .boolean()
        .optional()
        .describe('Have the chart make up its passwords and certificates anew. Takes an approver'),
    }),
    output: Source,
    errors: ['NOT_FOUND'],
    permission: 'edit',
    http: 'POST /repositories/:repository/sources/:name/check',
    cli: 'source start-check <repository> <name>',
  }),
  getSource: query({
    summary: 'Show a source',
    input: named.extend({
      reveal: z.boolean().optional().describe("Show the chart's values. Takes an approver"),
    }),
    output: Source,
    errors: ['NOT_FOUND'],
    permission: 'read',
    http: 'GET /repositories/:repository/sources/:name',
    cli: 'source get <repository> <name>',
  }),
  listSources: query({
    summary: 'List sources',
    input: z.strictObject({
      repository: RepositoryName.optional().describe('Only those in this repository'),
      behind: z.boolean().optional().describe('Only those behind their vendor, or only the others'),
      ...paging,
    }),
    output: pageOf('SourcePage', Source),
    errors: [],
    permission: 'read',
    http: 'GET /sources',
    cli: 'source list',
  }),
  deleteSource: mutation({
    summary: 'Stop following a source. Its package stays, as an ordinary one',
    input: named.extend(versioned),
    output: Source,
    errors: ['NOT_FOUND', 'STALE_VERSION'],
    permission: 'administer',
    http: 'DELETE /repositories/:repository/sources/:name',
    cli: 'source delete <repository> <name>',
  }),
};
