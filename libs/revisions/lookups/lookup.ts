/**
 * A lookup gives the record that a caller names, or says which part of the name is unknown. What
 * the caller may not read is unknown too, in the same words.
 */
import { ProblemError } from '#contract/errors.js';
import {
  packageRef,
  parseRef,
  revisionRef,
  type PackageKey,
  type RevisionName,
} from '#core/lifecycle/refs.js';
import { isPublished } from '#core/lifecycle/steps.js';
import type { FileTree } from '#core/package/files.js';
import type { Db } from '#kernel/db.js';
import { covers, enters } from '#kernel/rights/caller.js';
import { blobStore } from '#kernel/storage/blobs.js';
import { known } from '#platform/attempts.js';
import { hashesOf, type Manifest } from '#platform/contents/manifest.js';
import { notFound } from '#platform/input.js';
import { formerNameStore } from '../storage/former-names.js';
import { packageStore } from '../storage/packages.js';
import type {
  PackageRecord,
  RepositoryRecord,
  RevisionRecord,
  StoredFiles,
} from '../storage/records.js';
import { repositoryStore } from '../storage/repositories.js';
import { revisionStore } from '../storage/revisions.js';

/** A message may name a revision that the caller didn't, but only if they may read it. */
export function mention(db: Db, revision: RevisionName): string {
  return covers(db.readable, revision) ? revisionRef(revision) : "a revision that you can't read";
}

async function findRepository(db: Db, name: string): Promise<RepositoryRecord | undefined> {
  return enters(db.readable, name) ? repositoryStore(db).find(name) : undefined;
}

async function findPackage(db: Db, key: PackageKey): Promise<PackageRecord | undefined> {
  return covers(db.readable, key) ? (await packageStore(db).find([key]))[0] : undefined;
}

export async function getRepository(db: Db, name: string): Promise<RepositoryRecord> {
  const repository = await findRepository(db, name);
  if (!repository) throw notFound(`repository ${name}`);
  return repository;
}

export function parsePackageRef(text: string): PackageKey {
  const ref = parseRef(text);
  if (ref && 'package' in ref && ref.workspace === undefined) return ref;
  throw notFound(`package ${text}: a package is named repo/package`);
}

/** A former name leads those to the new one who may read the package. Programs get it as a result. */
export async function checkNotMoved(db: Db, key: PackageKey, advice = ''): Promise<void> {
  const successor = await formerNameStore(db).successorOf(key);
  if (!successor || !covers(db.readable, successor) || (await findPackage(db, key))) return;
  const resource = packageRef(successor);
  const message = `${packageRef(key)} has moved to ${resource}.`;
  throw new ProblemError('NOT_FOUND', `${message} ${advice}`.trim(), [
    { severity: 'info', code: 'MOVED', resource, message },
  ]);
}

export async function getPackage(db: Db, key: PackageKey): Promise<PackageRecord> {
  const found = await findPackage(db, key);
  if (found) return found;
  await checkNotMoved(db, key);
  await getRepository(db, key.repository);
  throw notFound(`package ${packageRef(key)}`);
}

export async function getRevision(db: Db, text: string): Promise<RevisionRecord> {
  const ref = parseRef(text);
  if (!ref) {
    throw notFound(
      `revision ${text}: give an id, repo/package@v3, repo/package@workspace or repo/package`,
    );
  }
  const revision = await revisionStore(db).find(ref);
  if (revision && covers(db.readable, revision)) return revision;
  if ('id' in ref) throw notFound(`revision ${text}`);
  const owner = await findPackage(db, ref);
  if (!owner) await checkNotMoved(db, ref);
  const isRepositoryKnown = owner ?? (await findRepository(db, ref.repository));
  if (!isRepositoryKnown) throw notFound(`revision ${text}: no repository ${ref.repository}`);
  if (!owner) throw notFound(`revision ${text}: no package ${packageRef(ref)}`);
  throw notFound(ref.workspace ? `revision ${text}` : `published revision of ${text}`);
}

export async function getPublished(db: Db, text: string): Promise<RevisionRecord> {
  const revision = await getRevision(db, text);
  if (isPublished(revision.lifecycle)) return revision;
  const message = `${revisionRef(revision)} is ${revision.lifecycle}; it must be published first.`;
  throw new ProblemError('NOT_PUBLISHED', message);
}

export async function getFiles(db: Db, id: string): Promise<StoredFiles> {
  const [files] = await revisionStore(db).files([id]);
  if (!files) throw notFound(`revision ${id}`);
  return files;
}

/** Where there is no revision, as before a first one, the manifest is empty. */
export async function getManifest(db: Db, id: string | null): Promise<Manifest> {
  return id === null ? [] : (await getFiles(db, id)).manifest;
}

export async function loadTree(db: Db, manifest: Manifest): Promise<FileTree> {
  const contents = await blobStore(db).read(hashesOf([manifest]));
  return new Map(
    manifest.map(({ path, hash, executable }) => [
      path,
      { bytes: known(contents, hash), executable },
    ]),
  );
}
