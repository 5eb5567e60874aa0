import type { BulkRequest } from '#contract/bulk-updates.js';
import type { ResourceCriteria } from '#contract/search.js';
import { updateAddress } from '#contract/web.js';

export function targetsAddress(id: string, outcome: string): string {
  return `${updateAddress(id)}/packages?outcome=${outcome}`;
}

/** The form for a new update, with these fields and this search filled in. */
export function newUpdateAddress(
  given: Omit<BulkRequest['select'], 'names' | 'resources'> &
    ResourceCriteria & { carryFrom?: string; carryTo?: string },
): string {
  const entries = Object.entries<string | undefined>(given);
  const search = new URLSearchParams(entries.filter((it): it is [string, string] => !!it[1]));
  return `/updates/new?${search}`;
}
