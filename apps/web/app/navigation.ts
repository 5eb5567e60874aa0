import { GitPullRequestArrow, House, Package, ScanSearch, type LucideIcon } from 'lucide-react';
import type { Caller } from '../data/caller.js';

export interface Destination {
  readonly label: string;
  readonly to: string;
  readonly icon: LucideIcon;
  /** Pressed after `g`, it goes there. */
  readonly key?: string;
  readonly isShown?: (caller: Caller) => boolean;
}

export interface NavigationGroup {
  readonly heading?: string;
  readonly destinations: readonly Destination[];
}

const NAVIGATION: readonly NavigationGroup[] = [
  {
    destinations: [
      { label: 'Home', to: '/', icon: House, key: 'h' },
      { label: 'Packages', to: '/packages', icon: Package, key: 'p' },
      { label: 'Revisions', to: '/revisions', icon: GitPullRequestArrow, key: 'r' },
      { label: 'Search', to: '/search', icon: ScanSearch, key: 's' },
    ],
  },
  { heading: 'Fleets', destinations: [] },
  { heading: 'Admin', destinations: [] },
];

export function navigationFor(caller: Caller): NavigationGroup[] {
  return NAVIGATION.map(({ heading, destinations }) => ({
    heading,
    destinations: destinations.filter(({ isShown }) => isShown?.(caller) ?? true),
  })).filter(({ destinations }) => destinations.length > 0);
}
