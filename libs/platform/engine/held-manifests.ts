import { pack, sameBase, unpack, type Packed } from '../contents/differences.js';
import { isLong, type Manifest } from '../contents/manifest.js';
import { mapManifests, type RunOf, type TaskRun } from './tasks.js';

const MOST_HELD = 8;

export type PackedRun = RunOf<Packed>;

/**
 * These are the long manifests that were last sent to one thread. Both ends keep one of these, and
 * stay in step because they see the same runs in the same order.
 */
export class HeldManifests {
  constructor(private latest: readonly Manifest[] = []) {}

  copy(): HeldManifests {
    return new HeldManifests(this.latest);
  }

  pack(run: TaskRun): PackedRun {
    return mapManifests(run, (manifest: Manifest) => {
      const packed = pack(manifest, this.latest);
      this.hold(manifest, packed);
      return packed;
    });
  }

  unpack(run: PackedRun): TaskRun {
    return mapManifests(run, (packed: Packed) => {
      const manifest = unpack(packed, this.latest);
      this.hold(manifest, packed);
      return manifest;
    }) as TaskRun;
  }

  private hold(manifest: Manifest, packed: Packed): void {
    if (!isLong(manifest)) return;
    const same = sameBase(packed, this.latest);
    this.latest = [manifest, ...this.latest.filter((_, at) => at !== same)].slice(0, MOST_HELD);
  }
}
