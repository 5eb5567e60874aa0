/** Manifests become file trees here. The engine caches by object, so objects are used again. */
import { LRUCache } from 'lru-cache';
import { Memo } from '#core/memoise.js';
import type { FileTree, PackageFile } from '#core/package/files.js';
import { known } from '../attempts.js';
import {
  describeFile,
  digestOf,
  hashesOf,
  manifestOf,
  type Contents,
  type Manifest,
  type ManifestEntry,
} from '../contents/manifest.js';
import { treesOf, type Batch } from './tasks.js';

const SHARED_TREES = ['base', 'upstream'];

const sizeOf = ({ bytes }: PackageFile): number => bytes.length + 256;

// A parse is many times the size of its text. So these small caches bound a thread's memory, and a
// fleet's shared files stay in them. The counts are for small files, whose parses are the most out
// of proportion.
const files = new LRUCache<string, PackageFile>({
  max: 30000,
  maxSize: 32 * 2 ** 20,
  sizeCalculation: sizeOf,
});
const sharedTrees = new LRUCache<string, FileTree>({
  max: 32,
  maxSize: 32 * 2 ** 20,
  sizeCalculation: (tree) => [...tree.values()].reduce((sum, file) => sum + sizeOf(file), 256),
});
const descriptions = new Memo<PackageFile, ManifestEntry>();
const digests = new Memo<Manifest, string>();

function keyOf({ hash, executable }: ManifestEntry): string {
  return executable ? `${hash}x` : hash;
}

type Keeps = (hash: string) => boolean;

const KEEP_ALL: Keeps = () => true;

/**
 * It tells which of the packages' own files to keep for later tasks. In a fleet most are read once,
 * and keeping their parses costs more in garbage collection than reading them did.
 */
export function worthKeeping(tasks: Batch['tasks']): Keeps {
  if (tasks.length === 1) return KEEP_ALL;
  const users = new Map<string, number>();
  for (const { task } of tasks) {
    const own = [...treesOf(task)].filter(([name]) => !SHARED_TREES.includes(name));
    for (const hash of hashesOf(own.map(([, manifest]) => manifest)))
      users.set(hash, (users.get(hash) ?? 0) + 1);
  }
  return (hash) => (users.get(hash) ?? 0) > 1;
}

/** In one task's trees, each content is one object, however large, and so is each manifest. */
export class TaskTrees {
  /** These are the same objects from task to task, so that their policy is read once. */
  readonly ancestors: readonly FileTree[];
  private readonly used = new Map<string, PackageFile>();
  private readonly trees = new Map<Manifest, FileTree>();

  constructor(
    private readonly contents: Contents,
    ancestors: readonly Manifest[],
    private readonly keeps: Keeps,
  ) {
    this.ancestors = ancestors.map((manifest) => this.shared(manifest));
  }

  of(manifest: Manifest): FileTree {
    let tree = this.trees.get(manifest);
    if (!tree) this.trees.set(manifest, (tree = this.make(manifest, this.keeps)));
    return tree;
  }

  named(name: string, manifest: Manifest): FileTree {
    return SHARED_TREES.includes(name) ? this.shared(manifest) : this.of(manifest);
  }

  /** Many packages stand on such a tree, so it is cached whole. */
  private shared(manifest: Manifest): FileTree {
    const digest = digests.get(manifest) ?? digestOf(manifest);
    digests.set(manifest, digest);
    const tree = sharedTrees.get(digest) ?? this.make(manifest, KEEP_ALL);
    sharedTrees.set(digest, tree);
    this.trees.set(manifest, tree);
    for (const entry of manifest) {
      if (!this.used.has(keyOf(entry))) this.used.set(keyOf(entry), known(tree, entry.path));
    }
    return tree;
  }

  private make(manifest: Manifest, keeps: Keeps): FileTree {
    return new Map(manifest.map((entry) => [entry.path, this.file(entry, keeps)]));
  }

  private file(entry: ManifestEntry, keeps: Keeps): PackageFile {
    const key = keyOf(entry);
    let file = this.used.get(key) ?? files.get(key);
    if (!file) {
      file = { bytes: known(this.contents, entry.hash), executable: entry.executable };
      if (keeps(entry.hash)) files.set(key, file);
      descriptions.set(file, entry);
    }
    this.used.set(key, file);
    return file;
  }
}

/** It adds to `made` the contents that weren't given. */
export function manifestFor(
  tree: FileTree,
  given: Contents,
  made: Map<string, Uint8Array>,
): Manifest {
  const entries = [...tree].map(([path, file]) => {
    const entry = { ...(descriptions.get(file) ?? describeFile(path, file)), path };
    // The bytes are copied out of any larger buffer, all of which would travel with them.
    if (!given.has(entry.hash)) made.set(entry.hash, new Uint8Array(file.bytes));
    return entry;
  });
  return manifestOf(entries);
}
