import type { EventOf } from '#contract/actions.js';
import type { Source, SourceError, SourceSpec } from '#contract/sources.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { may, type Caller } from '#kernel/rights/caller.js';
import type { JournalEntry } from '#kernel/storage/journal.js';
import { linkTo } from '#revisions/views/views.js';
import { addressIn, ruleOf } from './spec.js';
import type { SourceRecord } from './store.js';

export function sourceEntry(
  source: SourceRecord,
  event: EventOf<'source'>,
  detail?: JournalEntry['detail'],
): JournalEntry {
  const { repository, name } = source;
  return {
    action: `source.${event}`,
    target: packageRef(source),
    repository,
    package: name,
    detail,
  };
}

/** Values may hold secrets, and a selector may name packages that a reader can't see. */
export function publicSpec({ helm, then, ...rest }: SourceSpec): SourceSpec {
  return {
    ...rest,
    helm: helm && { ...helm, values: undefined },
    then: then && { ...then, select: undefined },
  };
}

/** Why an update could not start may name the packages of its selector. */
export function publicError(error: SourceError): SourceError {
  const message = "Its update could not start. The source's approvers see why.";
  return error.code === 'UPDATE_REFUSED' ? { ...error, message } : error;
}

function stateOf({ requested, completed, error, isBehind }: SourceRecord): Source['state'] {
  if (requested > completed) return 'Checking';
  return error ? 'Failed' : isBehind ? 'Behind' : 'Current';
}

export function sourceView(caller: Caller, source: SourceRecord, reveal = false): Source {
  const { repository, name, kind, spec, taken, newest, newestInRange, error } = source;
  const shown = reveal ? spec : publicSpec(spec);
  const maySave = may(caller, 'approve', source);
  return {
    ...{ ref: packageRef(source), repository, name, kind },
    address: addressIn(spec),
    range: ruleOf(spec).version,
    spec: maySave ? { ...shown, then: spec.then } : shown,
    hasCredential: source.sealedCredential !== null,
    hasValues: spec.helm?.values !== undefined,
    state: stateOf(source),
    current: taken && {
      version: taken.version,
      digest: taken.digest,
      takenAt: taken.takenAt,
      madeUp: taken.madeUp,
      notes: taken.notes,
    },
    revision: source.latest && linkTo(source.latest),
    ...{ newest, newestInRange },
    error: maySave ? error : error && publicError(error),
    behind: source.isBehind,
    update: source.updateId,
    checkedAt: source.checkedAt?.toISOString() ?? null,
    version: source.version,
    savedBy: source.savedBy,
    savedAt: source.savedAt.toISOString(),
  };
}
