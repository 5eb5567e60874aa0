/** What a reviewer is told about a group, before reading it. */
import { parseJson } from '#json/numbers.js';
import { yamlOf } from '../../diff/lines.js';
import type { BulkGroup } from '#contract/bulk-groups.js';
import { toneOf } from '../../ui/badge.js';
import type { Part } from '../../ui/meter.js';

export type Difference = BulkGroup['differences'][number];

export function shortKey(key: string): string {
  return key.slice(0, 8);
}

export function memberParts({ counts }: BulkGroup): Part[] {
  return [
    { name: 'published', size: counts.published, tone: toneOf('Published') },
    { name: 'proposed', size: counts.proposed, tone: toneOf('Proposed') },
    { name: 'in draft', size: counts.draft },
    { name: 'edited by hand', size: counts.edited },
    { name: 'discarded', size: counts.discarded },
    { name: 'being resolved', size: counts.resolving },
  ];
}

/** It leads to a group's edits in one resource or file. */
export function editsAddress(group: string, place: string): string {
  return `?${new URLSearchParams({ group, place })}`;
}

/** A place is a resource, or else a file. */
export function byPlace(differences: readonly Difference[]): [string, Difference[]][] {
  const places = new Map<string, Difference[]>();
  for (const difference of differences) {
    const place = difference.resource ?? difference.file ?? '';
    if (!places.get(place)?.push(difference)) places.set(place, [difference]);
  }
  return [...places];
}

/** A member's side of a conflict comes as JSON, and the other sides are shown as YAML. */
export function localText(json = ''): string {
  try {
    const value = parseJson(json);
    return typeof value === 'string' ? yamlOf(value) : json;
  } catch {
    return json;
  }
}
