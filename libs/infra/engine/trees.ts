/** Between manifests and the engine's file trees. What the engine knows of a file or tree, it keeps by its object. */
import { LRUCache } from 'lru-cache';
import { known } from '#application/attempts.js';
import {
  describeFile,
  digestOf,
  manifestOf,
  type Contents,
  type Manifest,
  type ManifestEntry,
} from '#application/contents/manifest.js';
import type { FileTree, PackageFile } from '#core/package/files.js';

const sizeOf = ({ bytes }: PackageFile): number => bytes.length + 256;

// A parse is many times the size of its text. So these small caches bound a thread's memory, and a
// fleet's shared files stay in them.
const files = new LRUCache<string, PackageFile>({ maxSize: 4 * 2 ** 20, sizeCalculation: sizeOf });
const ancestorTrees = new LRUCache<string, FileTree>({
  maxSize: 2 * 2 ** 20,
  sizeCalculation: (tree) => [...tree.values()].reduce((sum, file) => sum + sizeOf(file), 256),
});
const descriptions = new WeakMap<PackageFile, ManifestEntry>();
const digests = new WeakMap<Manifest, string>();

function keyOf({ hash, executable }: ManifestEntry): string {
  return executable ? `${hash}x` : hash;
}

/** One task's trees. A content is one object in all of them, however large. */
export class TaskTrees {
  /** The same objects from task to task, so that their policy is read once. */
  readonly ancestors: readonly FileTree[];
  private readonly used = new Map<string, PackageFile>();

  constructor(
    private readonly contents: Contents,
    ancestors: readonly Manifest[],
  ) {
    this.ancestors = ancestors.map((manifest) => this.ancestor(manifest));
  }

  of(manifest: Manifest): FileTree {
    return new Map(manifest.map((entry) => [entry.path, this.file(entry)]));
  }

  private ancestor(manifest: Manifest): FileTree {
    const digest = digests.get(manifest) ?? digestOf(manifest);
    digests.set(manifest, digest);
    const tree = ancestorTrees.get(digest) ?? this.of(manifest);
    ancestorTrees.set(digest, tree);
    for (const entry of manifest) {
      if (!this.used.has(keyOf(entry))) this.used.set(keyOf(entry), known(tree, entry.path));
    }
    return tree;
  }

  private file(entry: ManifestEntry): PackageFile {
    const key = keyOf(entry);
    let file = this.used.get(key) ?? files.get(key);
    if (!file) {
      file = { bytes: known(this.contents, entry.hash), executable: entry.executable };
      files.set(key, file);
      descriptions.set(file, entry);
    }
    this.used.set(key, file);
    return file;
  }
}

/** Adds to `made` the contents that weren't given. */
export function manifestFor(
  tree: FileTree,
  given: Contents,
  made: Map<string, Uint8Array>,
): Manifest {
  const entries = [...tree].map(([path, file]) => {
    const entry = { ...(descriptions.get(file) ?? describeFile(path, file)), path };
    // Copied out of any larger buffer, all of which would travel with it.
    if (!given.has(entry.hash)) made.set(entry.hash, new Uint8Array(file.bytes));
    return entry;
  });
  return manifestOf(entries);
}
