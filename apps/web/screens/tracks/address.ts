import type { Hotfix } from '#contract/tracks.js';
import type { Crumb } from '../../ui/page.js';

export const CRUMBS: Crumb[] = [['Tracks', '/tracks']];

/** Every page has a last part, so that a track may be named `new`. */
export function trackAddress(
  name: string,
  page: 'stages' | 'packages' | 'edit' = 'stages',
): string {
  return `/tracks/${name}/${page}`;
}

export function carryBackAddress({ parent, revision }: Hotfix, source: string): string {
  return `/carry?${new URLSearchParams({ from: parent.id, to: revision.id, into: source })}`;
}
