/**
 * From the names that callers give to records, or to a problem that says which part is unknown.
 * What the caller may not read is unknown too, in the same words.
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
import { covers, enters } from './access/caller.js';
import type { Manifest } from './contents/manifest.js';
import type { PackageRecord, RepositoryRecord, RevisionRecord } from './ports/records.js';
import type { StoredFiles, Tables } from './ports/store.js';

export function notFound(what: string): ProblemError {
  return new ProblemError('NOT_FOUND', `There is no ${what}.`);
}

/** For a message about a revision that the caller didn't name. */
export function mention(tables: Tables, revision: RevisionName): string {
  return covers(tables.readable, revision)
    ? revisionRef(revision)
    : "a revision that you can't read";
}

async function findRepository(tables: Tables, name: string): Promise<RepositoryRecord | undefined> {
  return enters(tables.readable, name) ? tables.repositories.find(name) : undefined;
}

async function findPackage(tables: Tables, key: PackageKey): Promise<PackageRecord | undefined> {
  return covers(tables.readable, key) ? (await tables.packages.find([key]))[0] : undefined;
}

export async function getRepository(tables: Tables, name: string): Promise<RepositoryRecord> {
  const repository = await findRepository(tables, name);
  if (!repository) throw notFound(`repository ${name}`);
  return repository;
}

export function parsePackageRef(text: string): PackageKey {
  const ref = parseRef(text);
  if (ref && 'package' in ref && ref.workspace === undefined) return ref;
  throw notFound(`package ${text}: a package is named repo/package`);
}

export async function getPackage(tables: Tables, key: PackageKey): Promise<PackageRecord> {
  const found = await findPackage(tables, key);
  if (found) return found;
  await getRepository(tables, key.repository);
  throw notFound(`package ${packageRef(key)}`);
}

export async function getRevision(tables: Tables, text: string): Promise<RevisionRecord> {
  const ref = parseRef(text);
  if (!ref) {
    throw notFound(
      `revision ${text}: give an id, repo/package@v3, repo/package@workspace or repo/package`,
    );
  }
  const revision = await tables.revisions.find(ref);
  if (revision && covers(tables.readable, revision)) return revision;
  if ('id' in ref) throw notFound(`revision ${text}`);
  const owner = await findPackage(tables, ref);
  const isRepositoryKnown = owner ?? (await findRepository(tables, ref.repository));
  if (!isRepositoryKnown) throw notFound(`revision ${text}: no repository ${ref.repository}`);
  if (!owner) throw notFound(`revision ${text}: no package ${packageRef(ref)}`);
  throw notFound(ref.workspace ? `revision ${text}` : `published revision of ${text}`);
}

export async function getPublished(tables: Tables, text: string): Promise<RevisionRecord> {
  const revision = await getRevision(tables, text);
  if (isPublished(revision.lifecycle)) return revision;
  const message = `${revisionRef(revision)} is ${revision.lifecycle}; it must be published first.`;
  throw new ProblemError('NOT_PUBLISHED', message);
}

export async function getFiles(tables: Tables, id: string): Promise<StoredFiles> {
  const [files] = await tables.revisions.files([id]);
  if (!files) throw notFound(`revision ${id}`);
  return files;
}

/** No revision has no files. */
export async function getManifest(tables: Tables, id: string | null): Promise<Manifest> {
  return id === null ? [] : (await getFiles(tables, id)).manifest;
}
