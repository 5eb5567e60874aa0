/** A process keeps long manifests by digest. A digest stands for all entries, so none goes stale. */
import { LRUCache } from 'lru-cache';
import { known } from '../attempts.js';
import { digestOf, isLong, type Manifest } from './manifest.js';

const MOST_MANIFESTS = 32;
/** These take some 30 MiB if no manifests share any. */
const MOST_ENTRIES = 100_000;

export class ManifestCache {
  private readonly byDigest = new LRUCache<string, Manifest>({
    max: MOST_MANIFESTS,
    maxSize: MOST_ENTRIES,
    sizeCalculation: ({ length }) => length,
  });

  keep(manifest: Manifest): void {
    if (isLong(manifest)) this.byDigest.set(digestOf(manifest), manifest);
  }

  /** `select` leaves out the manifest of each row that has one of these digests. */
  async fill<Row extends { readonly digest: string; readonly manifest: Manifest | null }>(
    select: (digests: string[]) => Promise<Row[]>,
  ): Promise<(Row & { readonly manifest: Manifest })[]> {
    // Other requests may push these out while the statement runs.
    const held = new Map(this.byDigest.entries());
    return (await select([...held.keys()])).map((row) => {
      const manifest = row.manifest ?? known(held, row.digest);
      this.keep(manifest);
      return { ...row, manifest };
    });
  }
}
