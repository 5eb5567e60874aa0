import { isUtf8 } from 'node:buffer';
import type { Client } from '#client/client.js';
import type { File, Revision } from '#contract/revisions.js';
import type { FileTree } from '#core/package/files.js';

export function encodeFiles(files: FileTree): File[] {
  return [...files].map(([path, { bytes, executable }]) => {
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    // JSON spends six bytes on a control character.
    const text = isUtf8(buffer) ? buffer.toString() : undefined;
    return text === undefined || /(?![\t\n\r])\p{Cc}/u.test(text)
      ? { path, content: buffer.toString('base64'), encoding: 'base64', executable }
      : { path, content: text, executable };
  });
}

export function decodeFiles(files: readonly File[]): FileTree {
  return new Map(
    files.map(({ path, content, encoding, executable = false }) => [
      path,
      { bytes: Buffer.from(content, encoding), executable },
    ]),
  );
}

export interface Snapshot {
  readonly server: string;
  readonly revision: Revision;
  readonly files: FileTree;
}

/** A revision's files, with the revision as it was at that same version. */
export async function snapshotOf(client: Client, revision: Revision): Promise<Snapshot> {
  const { id } = revision;
  const { version, files } = await client.call('getFiles', { id });
  if (version === revision.version)
    return { server: client.url, revision, files: decodeFiles(files) };
  return snapshotOf(client, await client.call('getRevision', { id }));
}
