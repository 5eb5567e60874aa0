import type { Readable } from 'node:stream';
import { revisionArchive } from '#contract/files.js';
import { baseName } from '#core/package/files.js';
import { tarball } from '#core/package/tarball.js';
import type { Caller } from '../access/caller.js';
import { seenBy } from '../access/visibility.js';
import { parseInput } from '../input.js';
import { getManifest, getRevision } from '../lookup.js';
import type { Tables } from '../ports/store.js';
import { loadTree } from './load.js';

export interface Archive {
  readonly name: string;
  readonly content: Readable;
}

/** Whoever can find a revision may read it. */
export async function archiveOf(tables: Tables, caller: Caller, input: unknown): Promise<Archive> {
  const { id } = parseInput(revisionArchive.input, input);
  const revision = await getRevision(seenBy(caller, tables), id);
  const files = await loadTree(tables, await getManifest(tables, revision.id));
  const folder = baseName(revision.package);
  const content = await tarball(folder, files, revision.publishedAt ?? revision.updatedAt);
  return { name: `${folder}.tar.gz`, content };
}
