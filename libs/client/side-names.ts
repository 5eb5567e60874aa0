/** The CLI's offline verbs use this too, so it loads none of the contract. */
import type { Conflict } from '#contract/conflicts.js';

const SIDE_NAMES = {
  refresh: { base: 'Before both', upstream: 'Published since', local: 'This draft' },
  undo: { base: 'After the update', upstream: 'Before the update', local: 'Published now' },
};

/** In a refresh or an undo no side is an upstream, so people are told what each side is. */
export function sideName(
  { merge }: Pick<Conflict, 'merge'>,
  side: 'base' | 'upstream' | 'local',
): string | undefined {
  return merge && SIDE_NAMES[merge][side];
}
