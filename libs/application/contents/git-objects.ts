/**
 * A published revision as git objects. They follow from stored data alone, so they can be made
 * again whenever they are asked for. Clones record the commit's id: these bytes must never change.
 */
import { createHash } from 'node:crypto';
import type { PackageKey } from '#core/lifecycle/refs.js';
import type { Manifest } from './manifest.js';

export interface GitObject {
  readonly type: 'tree' | 'commit';
  readonly id: string;
  readonly body: Buffer;
}

export interface Publication extends PackageKey {
  readonly number: number;
  readonly publishedAt: Date;
  readonly publishedBy: string;
}

type Leaf = { readonly blob: string; readonly executable: boolean };
type Folder = Map<string, Folder | Leaf>;

export function gitObjectId(type: GitObject['type'] | 'blob', body: Uint8Array): string {
  return createHash('sha1').update(`${type} ${body.length}\0`).update(body).digest('hex');
}

export function gitTag(name: string, number: number): string {
  return `${name}/v${number}`;
}

function nest(prefix: string, manifest: Manifest): Folder {
  const root: Folder = new Map();
  for (const file of manifest) {
    const names = `${prefix}/${file.path}`.split('/');
    let folder = root;
    for (const [depth, name] of names.entries()) {
      const child =
        folder.get(name) ?? (depth === names.length - 1 ? file : new Map<string, Folder | Leaf>());
      folder.set(name, child);
      if (child instanceof Map) folder = child;
    }
  }
  return root;
}

function addObject(type: GitObject['type'], body: Buffer, objects: GitObject[]): string {
  const id = gitObjectId(type, body);
  objects.push({ type, id, body });
  return id;
}

function addTree(folder: Folder, objects: GitObject[]): string {
  const entries = [...folder].map(([name, child]) =>
    // Git orders entries by their bytes, as if a folder's name ended in a slash.
    child instanceof Map
      ? { name, order: Buffer.from(`${name}/`), mode: '40000', id: addTree(child, objects) }
      : {
          name,
          order: Buffer.from(name),
          mode: child.executable ? '100755' : '100644',
          id: child.blob,
        },
  );
  entries.sort((a, b) => Buffer.compare(a.order, b.order));
  const parts = entries.flatMap(({ mode, name, id }) => [
    Buffer.from(`${mode} ${name}\0`),
    Buffer.from(id, 'hex'),
  ]);
  return addObject('tree', Buffer.concat(parts), objects);
}

/** A commit with no parent that holds only this package, at its path; and its trees. */
export function commitOf(
  publication: Publication,
  manifest: Manifest,
): { id: string; objects: GitObject[] } {
  const { repository, package: name, number, publishedAt, publishedBy } = publication;
  const objects: GitObject[] = [];
  const time = `${Math.floor(publishedAt.getTime() / 1000)} +0000`;
  const author = publishedBy.replace(/[<>\p{Cc}]/gu, '').trim() || 'unknown';
  const lines = [
    `tree ${addTree(nest(name, manifest), objects)}`,
    `author ${author} <${author}> ${time}`,
    `committer Stemma <stemma@stemma.invalid> ${time}`,
    '',
    `Publish ${repository}/${name}@v${number}\n`,
  ];
  return { id: addObject('commit', Buffer.from(lines.join('\n')), objects), objects };
}
