/** From the names that callers give to records, or to a problem that says which part is unknown. */
import { ProblemError } from '#contract/errors.js';
import { packageRef, parseRef, revisionRef, type PackageKey } from '#core/lifecycle/refs.js';
import { isPublished } from '#core/lifecycle/steps.js';
import type { Manifest } from './contents/manifest.js';
import type { PackageRecord, RepositoryRecord, RevisionRecord } from './ports/records.js';
import type { RevisionStore, Tables } from './ports/store.js';

export function notFound(what: string): ProblemError {
  return new ProblemError('NOT_FOUND', `There is no ${what}.`);
}

export async function getRepository(tables: Tables, name: string): Promise<RepositoryRecord> {
  const repository = await tables.repositories.find(name);
  if (!repository) throw notFound(`repository ${name}`);
  return repository;
}

export function parsePackageRef(text: string): PackageKey {
  const ref = parseRef(text);
  if (ref && 'package' in ref && ref.workspace === undefined) return ref;
  throw notFound(`package ${text}: a package is named repo/package`);
}

export async function getPackage(tables: Tables, key: PackageKey): Promise<PackageRecord> {
  const [found] = await tables.packages.find([key]);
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
  if (revision) return revision;
  if ('id' in ref) throw notFound(`revision ${text}`);
  const owner = await tables.packages.find([ref]);
  const isRepositoryKnown = owner.length > 0 || (await tables.repositories.find(ref.repository));
  if (!isRepositoryKnown) throw notFound(`revision ${text}: no repository ${ref.repository}`);
  if (owner.length === 0) throw notFound(`revision ${text}: no package ${packageRef(ref)}`);
  throw notFound(ref.workspace ? `revision ${text}` : `published revision of ${text}`);
}

export async function getPublished(tables: Tables, text: string): Promise<RevisionRecord> {
  const revision = await getRevision(tables, text);
  if (isPublished(revision.lifecycle)) return revision;
  const message = `${revisionRef(revision)} is ${revision.lifecycle}; it must be published first.`;
  throw new ProblemError('NOT_PUBLISHED', message);
}

export async function getFiles(
  tables: Tables,
  id: string,
): Promise<Awaited<ReturnType<RevisionStore['files']>>[number]> {
  const [files] = await tables.revisions.files([id]);
  if (!files) throw notFound(`revision ${id}`);
  return files;
}

/** No revision has no files. */
export async function getManifest(tables: Tables, id: string | null): Promise<Manifest> {
  return id === null ? [] : (await getFiles(tables, id)).manifest;
}
