import type { FileTree } from '#core/package/files.js';
import { known } from '../attempts.js';
import type { Tables } from '../ports/store.js';
import { hashesOf, type Manifest } from './manifest.js';

export async function loadTree(tables: Tables, manifest: Manifest): Promise<FileTree> {
  const contents = await tables.blobs.read(hashesOf([manifest]));
  return new Map(
    manifest.map(({ path, hash, executable }) => [
      path,
      { bytes: known(contents, hash), executable },
    ]),
  );
}
