import type { EventOf } from '#contract/actions.js';
import type { JournalEntry } from '#kernel/storage/journal.js';
import type { Membership } from './records.js';

export const versionName = (number: number): string => `v${number}`;

/** Whoever may read the source sees the entry, so its detail names no other package. */
export function trackEntry(
  { name, source }: Membership['track'],
  event: EventOf<'track'>,
  detail?: JournalEntry['detail'],
): JournalEntry {
  const { repository, package: path } = source;
  return { action: `track.${event}`, target: name, repository, package: path, detail };
}
