import { pipeline, Readable } from 'node:stream';
import { createGzip } from 'node:zlib';
import type { FileTree } from './files.js';

/** A gzipped tar of the files, in one folder. The same input gives the same bytes. */
export async function tarball(folder: string, files: FileTree, mtime: Date): Promise<Readable> {
  const { default: tar } = await import('tar-stream');
  const pack = tar.pack();
  for (const [path, { bytes, executable }] of files)
    pack.entry({ name: `${folder}/${path}`, mode: executable ? 0o755 : 0o644, mtime }, bytes);
  pack.finalize();
  // A failure reaches the reader as the last stream's error.
  return pipeline(Readable.from(pack), createGzip(), () => undefined);
}
