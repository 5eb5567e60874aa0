/**
 * What one object leads to, read for many objects in a fixed number of statements. The keys come from
 * objects that the caller has been shown, and what they may not read is left out of the answer.
 */
import { z } from 'zod';
import { paging } from '#contract/common.js';
import { ProblemError } from '#contract/errors.js';
import { operations } from '#contract/operations.js';
import { Package } from '#contract/packages.js';
import { Repository } from '#contract/repositories.js';
import { File, Revision } from '#contract/revisions.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { LIMITS } from '#core/limits.js';
import { covers, enters } from '../access/caller.js';
import { hashesOf, type Manifest } from '../contents/manifest.js';
import { encodeFiles } from '../contents/transfer.js';
import { repositoryViews } from '../handlers/repositories.js';
import { parsePackageRef } from '../lookup.js';
import { requirementsOf } from '../package-filter.js';
import type { PackageRecord, RevisionRecord } from '../ports/records.js';
import type { Page, Tables } from '../ports/store.js';
import { packageView, pageView, revisionView } from '../views.js';

export interface Relation<Args extends z.ZodObject = z.ZodObject> {
  readonly args: Args;
  readonly output: z.ZodType;
  load(keys: string[], tables: Tables, args: z.output<Args>): Promise<Map<string, unknown>>;
}

const relation = <Args extends z.ZodObject>(declared: Relation<Args>): Relation<Args> => declared;

const { listPackages, listRevisions } = operations;
// Smaller than a list's own default, since these pages come by the hundred.
const limit = paging.limit.unwrap().default(20).describe('Items in a page');
const NO_ARGS = z.strictObject({});
const PACKAGE_ARGS = listPackages.input
  .pick({ labelSelector: true, outdated: true, cursor: true })
  .extend({ limit });
const REVISION_ARGS = listRevisions.input.pick({ lifecycle: true, cursor: true }).extend({ limit });

function findPackages(refs: string[], tables: Tables): Promise<PackageRecord[]> {
  const keys = refs.map(parsePackageRef).filter((key) => covers(tables.readable, key));
  return tables.packages.find(keys);
}

async function findRevisions(ids: string[], tables: Tables): Promise<RevisionRecord[]> {
  return (await tables.revisions.get(ids)).filter((each) => covers(tables.readable, each));
}

/** Gives by ref what `load` gives by id. */
async function byPackage<T>(
  refs: string[],
  tables: Tables,
  load: (ids: string[]) => Promise<Map<string, T>>,
): Promise<Map<string, T | undefined>> {
  const packages = await findPackages(refs, tables);
  const loaded = await load(packages.map(({ id }) => id));
  return new Map(packages.map((each) => [packageRef(each), loaded.get(each.id)]));
}

function pageViews<T>(pages: Map<string, Page<T>>, view: (item: T) => object): Map<string, object> {
  return new Map([...pages].map(([key, page]) => [key, pageView(page, view)]));
}

async function packagePages(
  by: 'repository' | 'upstreamPackageId',
  keys: string[],
  { packages, readable }: Tables,
  { labelSelector = '', outdated, ...page }: z.output<typeof PACKAGE_ARGS>,
): Promise<Map<string, object>> {
  const filter = { within: readable, labels: requirementsOf(labelSelector), outdated };
  return pageViews(await packages.listEach(by, keys, filter, page), packageView);
}

async function revisionPages(
  by: 'packageId' | 'upstreamId',
  keys: string[],
  { revisions, readable }: Tables,
  { lifecycle, ...page }: z.output<typeof REVISION_ARGS>,
): Promise<Map<string, object>> {
  const filter = { within: readable, lifecycle };
  return pageViews(await revisions.listEach(by, keys, filter, page), revisionView);
}

function checkSize(manifests: readonly Manifest[]): void {
  const bytes = manifests.flat().reduce((sum, { size }) => sum + size, 0);
  if (bytes <= LIMITS.packageBytes) return;
  const message = `The files are over the limit of ${LIMITS.packageBytes / 2 ** 20} MiB in all. Ask for fewer revisions or paths.`;
  throw new ProblemError('LIMIT_EXCEEDED', message);
}

export const relations = {
  /** By name. */
  repository: relation({
    args: NO_ARGS,
    output: Repository,
    async load(names, tables) {
      const found = await tables.repositories.get(
        names.filter((name) => enters(tables.readable, name)),
      );
      return new Map((await repositoryViews(tables, found)).map((each) => [each.name, each]));
    },
  }),
  packagesOfRepository: relation({
    args: PACKAGE_ARGS,
    output: listPackages.output,
    load: (names, tables, args) => packagePages('repository', names, tables, args),
  }),

  /** By ref. */
  package: relation({
    args: NO_ARGS,
    output: Package,
    load: async (refs, tables) =>
      new Map((await findPackages(refs, tables)).map((it) => [packageRef(it), packageView(it)])),
  }),
  downstreamsOfPackage: relation({
    args: PACKAGE_ARGS,
    output: listPackages.output,
    load: (refs, tables, args) =>
      byPackage(refs, tables, (ids) => packagePages('upstreamPackageId', ids, tables, args)),
  }),
  revisionsOfPackage: relation({
    args: REVISION_ARGS,
    output: listRevisions.output,
    load: (refs, tables, args) =>
      byPackage(refs, tables, (ids) => revisionPages('packageId', ids, tables, args)),
  }),

  /** By id. */
  revision: relation({
    args: NO_ARGS,
    output: Revision,
    load: async (ids, tables) =>
      new Map((await findRevisions(ids, tables)).map((each) => [each.id, revisionView(each)])),
  }),
  downstreamsOfRevision: relation({
    args: REVISION_ARGS,
    output: listRevisions.output,
    load: (ids, tables, args) => revisionPages('upstreamId', ids, tables, args),
  }),
  filesOfRevision: relation({
    args: z.strictObject({ paths: z.array(z.string()).optional().describe('Only these files') }),
    output: z.array(File),
    async load(ids, tables, { paths }) {
      const wanted = paths && new Set(paths);
      const readable = (await findRevisions(ids, tables)).map(({ id }) => id);
      const chosen = (await tables.revisions.files(readable)).map(({ id, manifest }) => ({
        id,
        manifest: manifest.filter(({ path }) => wanted?.has(path) ?? true),
      }));
      const manifests = chosen.map(({ manifest }) => manifest);
      checkSize(manifests);
      const contents = await tables.blobs.read(hashesOf(manifests));
      return new Map(chosen.map(({ id, manifest }) => [id, encodeFiles(manifest, contents)]));
    },
  }),
};

export type RelationName = keyof typeof relations;
