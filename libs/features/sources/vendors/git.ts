/** A release in git is a tag. Only its own files are fetched, and no history. */
import { LRUCache } from 'lru-cache';
import type { GitSource } from '#contract/sources.js';
import { trimSlashes } from '#contract/remotes.js';
import {
  baseName,
  folderOf,
  joinPath,
  KPTFILE,
  type FileTree,
  type PackageFile,
} from '#core/package/files.js';
import { mayHoldResources } from '#core/package/package.js';
import { basesOf, kustomizationIn, leavesPackage, pathFrom } from '#core/rollout/kustomization.js';
import { entryName, TAGS } from '#platform/contents/git-objects.js';
import { buildConfined, onPath } from '#platform/programs.js';
import { GitClient } from '../../remotes/git/client.js';
import { GitReader } from '../../remotes/reader.js';
import type { OpenRemote } from '../../remotes/transport.js';
import { SourceFault, type Access, type Fetched, type Vendor } from './vendor.js';

/** A tag's time takes a fetch, which a poll should not repeat while the release ages. */
const times = new LRUCache<string, Date>({ max: 10_000 });

const fileOf = (bytes: Uint8Array): PackageFile => ({ bytes, executable: false });

/** A kustomization's bases may lie anywhere in the repository. */
async function withBases(git: GitReader, root: string, top: string): Promise<FileTree> {
  const files = new Map<string, PackageFile>();
  const folders = new Set([top]);
  for (const folder of folders) {
    const tree = kustomizationIn(files, folder) ? undefined : await git.treeAt(root, folder);
    for (const [path, file] of tree ? await git.files(tree) : [])
      files.set(joinPath(folder, path), file);
    const own = kustomizationIn(files, folder);
    for (const base of own ? basesOf(files, own) : [])
      if (!leavesPackage(pathFrom(folder, base))) folders.add(pathFrom(folder, base));
  }
  return files;
}

async function manifestsAt(
  remote: OpenRemote,
  root: string,
  path: string,
  signal: AbortSignal,
): Promise<Omit<Fetched, 'digest'> | undefined> {
  const git = new GitReader(remote);
  if (!(await git.treeAt(root, path))) {
    const entry = (await git.entries(await git.treeAt(root, folderOf(path)))).get(
      entryName(baseName(path)),
    );
    const blob = entry?.mode.startsWith('100') ? await remote.read(entry.id) : undefined;
    return blob && { first: new Map([[path, fileOf(blob.bytes)]]), format: 'manifests' };
  }
  const files = await withBases(git, root, path);
  if (!kustomizationIn(files, path)) {
    const plain = [...files].filter(
      ([file]) => mayHoldResources(file) && baseName(file) !== KPTFILE,
    );
    return { first: new Map(plain), format: 'manifests' };
  }
  if (!onPath('kustomize'))
    throw new SourceFault(
      'NOT_CONFIGURED',
      'kustomize is not on the PATH of the worker. Install it there.',
    );
  const built = await buildConfined(files, path, signal);
  if ('failure' in built) throw new SourceFault('RENDER_FAILED', built.failure);
  const first = new Map([[`the build of ${path || '.'}`, fileOf(Buffer.from(built.output))]]);
  return { first, format: 'kustomize' };
}

export async function gitVendor(
  { url, path = '', tagPrefix = '' }: GitSource,
  access: Access,
): Promise<Vendor> {
  const client = new GitClient(access);
  const stop = (): void => client.stop();
  access.signal.addEventListener('abort', stop);
  const remote = await client.open({ repository: '', url }, access.credential);
  const prefix = TAGS + tagPrefix;
  const [tags, fetched] = [new Map<string, string>(), new Set<string>()];

  async function fetchTag(version: string): Promise<string> {
    const id = tags.get(version) ?? '';
    if (!fetched.has(id)) await remote.fetch(id);
    fetched.add(id);
    return id;
  }

  return {
    async versions() {
      for (const [ref, id] of await remote.list())
        if (ref.startsWith(prefix)) tags.set(ref.slice(prefix.length), id);
      return [...tags.keys()];
    },
    async releasedAt(version) {
      const id = tags.get(version) ?? '';
      if (times.has(id)) return times.get(id);
      const head = (await remote.read(await fetchTag(version)))?.bytes.toString();
      const seconds = /^(?:tagger|committer) [^>\n]*> (\d{1,11}) /m.exec(head ?? '')?.[1];
      if (seconds) times.set(id, new Date(Number(seconds) * 1000));
      return times.get(id);
    },
    async fetch(version) {
      const commit = await new GitReader(remote).commit(await fetchTag(version));
      const inner = pathFrom('', trimSlashes(path));
      const found = commit && (await manifestsAt(remote, commit.tree, inner, access.signal));
      if (commit && found) return { ...found, digest: commit.id };
      throw new SourceFault(
        'RENDER_FAILED',
        `the tag ${tagPrefix}${version} has no file or folder ${path}`,
      );
    },
    close() {
      access.signal.removeEventListener('abort', stop);
      return client.close();
    },
  };
}
