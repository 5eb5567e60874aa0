import type { EventOf } from '#contract/actions.js';
import { packageRef, revisionRef, type PackageKey } from '#core/lifecycle/refs.js';
import type { JournalEntry } from '#kernel/storage/journal.js';
import type { RevisionRecord } from '../storage/records.js';

export function revisionEntry(
  revision: RevisionRecord,
  {
    event,
    detail,
  }: { readonly event: EventOf<'revision'>; readonly detail?: JournalEntry['detail'] },
): JournalEntry {
  const { id, repository, lifecycle, version, digest } = revision;
  return {
    action: `revision.${event}`,
    target: revisionRef(revision),
    repository,
    package: revision.package,
    detail: { id, lifecycle, version, digest, ...detail },
  };
}

export function packageEntry(
  key: PackageKey,
  event: EventOf<'package'>,
  detail?: JournalEntry['detail'],
): JournalEntry {
  const { repository, package: name } = key;
  return { action: `package.${event}`, target: packageRef(key), repository, package: name, detail };
}
