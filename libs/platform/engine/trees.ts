/** Manifests become file trees here. The engine caches by object, so objects are used again. */
import { Memo } from '#core/memoise.js';
import type { FileTree, PackageFile } from '#core/package/files.js';
import { known } from '../attempts.js';
import { pack, spelledOut } from '../contents/differences.js';
import {
  describeFile,
  isSameEntry,
  manifestOf,
  type Contents,
  type Manifest,
  type ManifestEntry,
} from '../contents/manifest.js';

const SHARED_TREES = ['base', 'upstream', 'from', 'to', 'fromUpstream', 'toUpstream'];
const MIB = 2 ** 20;
/** A small file's parse is out of proportion to its text. */
const BYTES_A_FILE = 512;

interface KeptTree {
  readonly manifest: Manifest;
  readonly files: FileTree;
  readonly size: number;
  byKey?: ReadonlyMap<string, PackageFile>;
}

function keyOf({ hash, executable }: ManifestEntry): string {
  return executable ? `${hash}x` : hash;
}

function isSameManifest(a: Manifest, b: Manifest): boolean {
  return a === b || (a.length === b.length && a.every((entry, at) => isSameEntry(entry, b[at])));
}

/** The trees that were used last. A parse is many times the size of its text, so these bound a thread's memory. */
class Shelf {
  /** The latest comes first. */
  private trees: KeptTree[] = [];

  constructor(private readonly limits: { readonly trees: number; readonly bytes: number }) {}

  get manifests(): Manifest[] {
    return this.trees.map(({ manifest }) => manifest);
  }

  copy(): Shelf {
    return Object.assign(new Shelf(this.limits), { trees: this.trees });
  }

  tree(manifest: Manifest): KeptTree | undefined {
    return this.trees.find((each) => isSameManifest(each.manifest, manifest));
  }

  file(key: string): PackageFile | undefined {
    for (const tree of this.trees) {
      tree.byKey ??= new Map(tree.manifest.map((it) => [keyOf(it), known(tree.files, it.path)]));
      const file = tree.byKey.get(key);
      if (file) return file;
    }
    return undefined;
  }

  keep(tree: KeptTree): void {
    let bytes = 0;
    this.trees = [tree, ...this.trees.filter((each) => each !== tree)].filter(
      ({ size }, at) => at < this.limits.trees && (bytes += size) <= this.limits.bytes,
    );
  }
}

const SHELVES = {
  /** Many packages stand on each of these. */
  shared: new Shelf({ trees: 32, bytes: 24 * MIB }),
  /** A person's next write starts from one of these. */
  single: new Shelf({ trees: 32, bytes: 16 * MIB }),
  /** The next site has most files of these. Keeping more would cost more in garbage collection than it saves. */
  batch: new Shelf({ trees: 4, bytes: 24 * MIB }),
};
const ALL_SHELVES = Object.values(SHELVES);

const descriptions = new Memo<PackageFile, ManifestEntry>();

function kept(manifest: Manifest, files: FileTree): KeptTree {
  return {
    manifest,
    files,
    size: manifest.reduce((sum, { size }) => sum + size + BYTES_A_FILE, 0),
  };
}

function firstOn<T>(
  shelves: readonly Shelf[],
  find: (shelf: Shelf) => T | undefined,
): T | undefined {
  for (const shelf of shelves) {
    const found = find(shelf);
    if (found) return found;
  }
  return undefined;
}

/** It gives the hashes of the files that are neither given nor kept. */
export function lackingFor(manifests: readonly Manifest[], contents: Contents): string[] {
  const isLacking = (entry: ManifestEntry): boolean =>
    !contents.has(entry.hash) && !ALL_SHELVES.some((shelf) => shelf.file(keyOf(entry)));
  const bases = ALL_SHELVES.flatMap((shelf) => shelf.manifests);
  return manifests
    .flatMap((manifest) => spelledOut(pack(manifest, bases)))
    .flatMap((entry) => (isLacking(entry) ? entry.hash : []));
}

/** In one task's trees, each content is one object, however large, and so is each manifest. */
export class TaskTrees {
  /** These are the same objects from task to task, so that their policy is read once. */
  readonly ancestors: readonly FileTree[];
  private readonly own = new Shelf({ trees: Infinity, bytes: Infinity });
  /** Keeping one of the task's trees may push out another that it needs, so it looks in these. */
  private readonly shelves = [this.own, ...ALL_SHELVES.map((shelf) => shelf.copy())];

  constructor(
    private readonly contents: Contents,
    ancestors: readonly Manifest[],
    private readonly use: 'single' | 'batch',
  ) {
    this.ancestors = ancestors.map((manifest) => this.treeOf(manifest, SHELVES.shared));
  }

  of(manifest: Manifest): FileTree {
    return this.treeOf(manifest, SHELVES[this.use]);
  }

  named(name: string, manifest: Manifest): FileTree {
    return this.treeOf(manifest, SHELVES[SHARED_TREES.includes(name) ? 'shared' : this.use]);
  }

  /** It adds to `made` the contents that the task's trees lack. */
  manifestFor(files: FileTree, made: Map<string, Uint8Array>): Manifest {
    const entries = [...files].map(([path, file]) => {
      let entry = descriptions.get(file);
      if (entry?.path !== path)
        descriptions.set(file, (entry = entry ? { ...entry, path } : describeFile(path, file)));
      // The bytes are copied out of any larger buffer, all of which would travel with them.
      if (!this.contents.has(entry.hash) && !made.has(entry.hash) && !this.own.file(keyOf(entry)))
        made.set(entry.hash, new Uint8Array(file.bytes));
      return entry;
    });
    const manifest = manifestOf(entries);
    if (this.use === 'single' && !SHELVES.single.tree(manifest))
      SHELVES.single.keep(kept(manifest, files));
    return manifest;
  }

  private treeOf(manifest: Manifest, shelf: Shelf): FileTree {
    const tree =
      firstOn(this.shelves, (each) => each.tree(manifest)) ??
      kept(manifest, new Map(manifest.map((entry) => [entry.path, this.file(entry)])));
    this.own.keep(tree);
    shelf.keep(tree);
    return tree.files;
  }

  private file(entry: ManifestEntry): PackageFile {
    const key = keyOf(entry);
    let file = firstOn(this.shelves, (shelf) => shelf.file(key));
    if (!file) {
      file = { bytes: known(this.contents, entry.hash), executable: entry.executable };
      descriptions.set(file, entry);
    }
    return file;
  }
}
