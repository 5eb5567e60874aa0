/**
 * `main` is one line of commits, numbered from 1. No tree is stored: each is made again from the
 * packages that the commit holds.
 */
import type { Storage } from '#kernel/storage.js';
import type { Publication } from '#platform/contents/git-objects.js';
import type { Manifest } from '#platform/contents/manifest.js';
import type { RecordOf } from '#platform/database/columns.js';
import type { FormerTagEntity, MainCommitEntity, MainEntryEntity } from './entities.js';

export type MainCommit = RecordOf<MainCommitEntity, 'repository'>;

/** A version is a package's files, as `main` holds them from one commit on. */
export type MainVersion = RecordOf<MainEntryEntity, 'repository' | 'until'>;
export type MainEntry = Pick<MainVersion, 'package' | 'tree'>;

/** This package's latest revision may no longer be the one on `main`. */
export interface BacklogItem {
  readonly package: string;
  /** These are its rows in the backlog. */
  readonly ids: readonly string[];
  readonly latestId: string | null;
  readonly number: number | null;
}

export interface MainAdvance {
  readonly commit: MainCommit;
  /** The commit changes or removes these packages. */
  readonly packages: readonly string[];
  readonly added: readonly (MainEntry & { readonly revisionId: string })[];
}

export interface TagRecord extends Pick<Publication, 'package' | 'number' | 'workspace'> {
  readonly commit: string;
}

export type FormerTag = RecordOf<FormerTagEntity>;

export interface TaggedRevision extends Publication, TagRecord {
  readonly manifest: Manifest;
}

export interface ServingNeeds {
  readonly storage: Storage;
  readonly writeWaitMs: number;
}
