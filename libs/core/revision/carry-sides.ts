import type { Pair } from '../carry/changes.js';
import type { MergeSides } from './tasks.js';

type Sides<Tree> = {
  readonly [Key in keyof MergeSides]: Key extends 'mode' ? MergeSides[Key] : Tree;
};

/** The target is rebased where `trees` has a base and an upstream. */
export function carrySides<Tree>(
  { base, upstream, local }: { base?: Tree; upstream?: Tree; local: Tree },
  { before, after }: Pair<Tree>,
): Sides<Tree> {
  return base && upstream
    ? { mode: 'rebase', base, upstream, local, carriedBefore: before, carriedAfter: after }
    : { mode: 'carry', base: before, upstream: after, local };
}
