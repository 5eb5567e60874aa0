/** A release goes through the write path as an import, and is stored as published. */
import { randomUUID } from 'node:crypto';
import type { Release } from '#contract/sources.js';
import { describeFinding } from '#core/findings.js';
import type { FileTree } from '#core/package/files.js';
import type { Db } from '#kernel/db.js';
import { SERVER_ACTOR } from '#kernel/rights/author.js';
import { editorOf } from '#kernel/rights/caller.js';
import { blobStore } from '#kernel/storage/blobs.js';
import type { Transaction } from '#kernel/transaction.js';
import { only } from '#platform/attempts.js';
import { commitOf } from '#platform/contents/git-objects.js';
import {
  describeFile,
  digestOf,
  manifestOf,
  type Contents,
  type Manifest,
} from '#platform/contents/manifest.js';
import { encodeFiles } from '#revisions/lookups/transfer.js';
import { obstaclesIn } from '#revisions/rules/checks.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { signedFiles, type DraftContent } from '#revisions/writes/drafts.js';
import { importRevisions, recordOf } from '#revisions/writes/new-revisions.js';
import { place, type Placement } from '#revisions/writes/placement.js';
import { runTasks } from '#revisions/writes/tasks.js';
import { prepareDrafts, type WriteNeeds } from '#revisions/writes/write.js';
import type { SourceRecord } from './store.js';
import { SourceFault, type Fetched } from './vendors/vendor.js';

export interface PreparedRelease extends Pick<Release, 'madeUp' | 'notes'> {
  readonly draft: Placement & DraftContent;
  readonly contents: Contents;
}

const MOST_TOLD = 200;

function upload(files: FileTree, uploads: Map<string, Uint8Array>): Manifest {
  return manifestOf(
    [...files].map(([path, file]) => {
      const entry = describeFile(path, file);
      uploads.set(entry.hash, file.bytes);
      return entry;
    }),
  );
}

export async function prepareRelease(
  needs: WriteNeeds,
  { repository, name, latest, wantsRenewal }: SourceRecord,
  { first, second, namespace, values, format }: Fetched,
): Promise<PreparedRelease> {
  const { db } = needs.storage;
  const uploads = new Map<string, Uint8Array>();
  const trees = {
    first: upload(first, uploads),
    second: second && upload(second, uploads),
    stored:
      second && latest && !wantsRenewal ? await revisionStore(db).lastImport(latest.id) : undefined,
  };
  const task = { name: 'release', trees, values: { namespace, values } } as const;
  const read = await runTasks<'release'>({ db, engine: needs.engine }, [{ task }], uploads);
  const { files: manifest, madeUp, notes } = only(read.outputs);
  const made = new Map([...uploads, ...read.contents]);
  const stored = await blobStore(db).read(
    manifest.flatMap(({ hash }) => (made.has(hash) ? [] : hash)),
  );
  const files = encodeFiles(manifest, new Map([...made, ...stored]));

  const destination = { repository, package: name, workspace: '', labels: {} };
  const intent = { kind: 'import', destination, files, format, isVendors: true } as const;
  const { drafts, contents } = await prepareDrafts(needs, editorOf(SERVER_ACTOR, repository), [
    intent,
  ]);
  const draft = only(drafts) as Placement & DraftContent;
  const [obstacle] = obstaclesIn(draft.render) ?? [];
  if (obstacle) throw new SourceFault('RENDER_FAILED', describeFinding(obstacle));
  return { draft, contents, madeUp: madeUp.slice(0, MOST_TOLD), notes: notes.slice(0, MOST_TOLD) };
}

/** A version that is rendered again gets a count, after a character that no version has. */
async function workspaceFor(
  db: Db,
  packageId: string | undefined,
  version: string,
): Promise<string> {
  const earlier = packageId ? await revisionStore(db).ofPackage(packageId) : [];
  const taken = new Set(earlier.map(({ workspace }) => workspace));
  let workspace = version;
  for (let count = 2; taken.has(workspace); count++) workspace = `${version}~${count}`;
  return workspace;
}

/** It tells whether it made a revision. The caller holds the repository's and the source's locks. */
export async function publishRelease(
  transaction: Transaction,
  source: SourceRecord,
  version: string,
  { draft, contents }: PreparedRelease,
): Promise<boolean> {
  const { db, actor: publishedBy, now: publishedAt } = transaction;
  const latest = source.latest ? await revisionStore(db).find(source.latest) : undefined;
  const isSameVersion = latest?.workspace.split('~')[0] === version;
  if (isSameVersion && latest.digest === digestOf(draft.manifest)) return false;
  const workspace = await workspaceFor(db, latest?.packageId, version);
  const placement = { ...draft, workspace, id: randomUUID() };
  const placed = only(await place(db, [placement], { holdsRules: true }));
  const stamp = { number: placed.surroundings.lastNumber + 1, publishedAt, publishedBy };
  const revision = {
    ...placed,
    ...recordOf(placed, transaction),
    ...signedFiles(placed, transaction),
    ...stamp,
    lifecycle: 'Published' as const,
    title: `Release ${version}`,
    commit: commitOf({ ...placed, ...stamp }, placed.manifest).id,
  };
  await importRevisions(transaction, [revision], contents, () => ({ version }));
  return true;
}
