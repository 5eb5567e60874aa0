import type { Source } from '#contract/sources.js';
import type { Crumb } from '../../ui/page.js';

export const CRUMBS: Crumb[] = [['Sources', '/sources']];

export function sourceAddress({ ref }: Pick<Source, 'ref'>): string {
  return `/sources/${ref}`;
}
