/** A manifest lists a revision's files by hash, so most of the server reads no content. */
import { createHash } from 'node:crypto';
import { memoise } from '#core/memoise.js';
import { comparePaths, type PackageFile } from '#core/package/files.js';
import { gitObjectId } from './object-id.js';

export interface ManifestEntry {
  readonly path: string;
  /** The content is stored under this, its SHA-256. */
  readonly hash: string;
  readonly size: number;
  readonly executable: boolean;
  /** This is the content's id in git. */
  readonly blob: string;
}

/** The entries are in path order. */
export type Manifest = readonly ManifestEntry[];

/** Each content is keyed by its hash. */
export type Contents = ReadonlyMap<string, Uint8Array>;

export function sha256(data: Uint8Array | string): string {
  return createHash('sha256').update(data).digest('hex');
}

export function describeFile(path: string, { bytes, executable }: PackageFile): ManifestEntry {
  const blob = gitObjectId('blob', bytes);
  return { path, hash: sha256(bytes), size: bytes.length, executable, blob };
}

export function manifestOf(entries: Iterable<ManifestEntry>): Manifest {
  return [...entries].sort((a, b) => comparePaths(a.path, b.path));
}

/** A manifest of this many entries costs more to fetch and to copy than to keep track of. */
const LONG_MANIFEST = 256;

export function isLong(manifest: Manifest): boolean {
  return manifest.length >= LONG_MANIFEST;
}

export function isSameEntry(a: ManifestEntry, b: ManifestEntry | undefined): boolean {
  return a === b || (a.hash === b?.hash && a.path === b.path && a.executable === b.executable);
}

export const digestOf = memoise((manifest: Manifest): string => {
  const entries = manifest.map(({ path, hash, executable }) => [path, hash, executable]);
  return `sha256:${sha256(JSON.stringify(entries))}`;
});

export function hashesOf(manifests: readonly Manifest[]): Set<string> {
  return new Set(manifests.flatMap((manifest) => manifest.map(({ hash }) => hash)));
}

export function contentsIn(manifests: readonly Manifest[], contents: Contents): Contents {
  const named = new Map<string, Uint8Array>();
  for (const manifest of manifests) {
    for (const { hash } of manifest) {
      const bytes = contents.get(hash);
      if (bytes) named.set(hash, bytes);
    }
  }
  return named;
}
