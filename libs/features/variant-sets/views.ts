import type { EventOf } from '#contract/actions.js';
import type { Variant, VariantSet, VariantSetKey } from '#contract/variant-sets.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { enters, type Reach } from '#kernel/rights/caller.js';
import type { JournalEntry } from '#kernel/storage/journal.js';
import type { ListedSet, VariantRecord } from './records.js';

export function setRef({ repository, name }: VariantSetKey): string {
  return `${repository}/${name}`;
}

export function setEntry(
  set: VariantSetKey,
  event: EventOf<'variant-set'>,
  detail?: JournalEntry['detail'],
): JournalEntry {
  return {
    action: `variant-set.${event}`,
    target: setRef(set),
    repository: set.repository,
    detail,
  };
}

export function setView(set: ListedSet, readable: Reach): VariantSet {
  const { repository, name, spec, version, savedBy, savedAt, reconciling, status } = set;
  const faults = status.faults.map((fault) =>
    fault.repository === undefined || enters(readable, fault.repository)
      ? fault.message
      : "A target in a repository that you can't read gives no package.",
  );
  return {
    repository,
    name,
    spec,
    version,
    savedBy,
    savedAt: savedAt.toISOString(),
    reconciling,
    ...status,
    faults,
  };
}

export function variantView(variant: VariantRecord): Variant {
  const { state, reason, updateId: update } = variant;
  return { package: packageRef(variant), state, message: reason?.message ?? null, update };
}
