import type { ParsedInput } from '#contract/operations.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import type { Conflict } from '#core/merge/outcome.js';
import type { Resolution } from '#core/revision/tasks.js';
import type { Json } from '#core/yaml/json.js';
import { checkVersion } from '#kernel/storage/versions.js';
import type { Transaction } from '#kernel/transaction.js';
import { byId, type Attempt } from '#platform/attempts.js';
import { checkNesting, invalidInput, refuseMask } from '#platform/input.js';
import { changeRevisions, lockRevisions, withAuthor } from '../lifecycle/change.js';
import { checkConflictsExist, checkStep, openConflicts } from '../rules/checks.js';
import type { RevisionRecord } from '../storage/records.js';

export function readResolutions(
  given: ParsedInput<'resolveConflicts'>['resolutions'],
): Resolution[] {
  if (byId(given).size < given.length) throw invalidInput('resolutions', 'names a conflict twice');
  return given.map(({ id, take, value }) => {
    checkNesting('resolutions', value);
    if (take === 'value') return { id, take, value: value as Json | undefined };
    if (value === undefined) return { id, take };
    throw invalidInput('resolutions', 'a value goes only with take: value');
  });
}

/** A value that was copied from an answer would put its mask into the Secret. */
export function checkNoMask(
  resolutions: readonly Resolution[],
  conflicts: readonly Conflict[],
): void {
  const places = byId(conflicts);
  for (const each of resolutions)
    if (each.take === 'value') refuseMask('resolutions', each.value, places.get(each.id));
}

interface Acceptance {
  readonly id: string;
  readonly version?: number;
  /** By default, all the open conflicts are accepted. */
  readonly conflicts?: readonly string[];
}

/** Accepting changes no content, so it needs no engine. */
export async function acceptConflicts(
  transaction: Transaction,
  requests: readonly Acceptance[],
): Promise<Attempt<RevisionRecord>[]> {
  const locked = await lockRevisions(transaction, requests);
  return changeRevisions(transaction, locked, requests, (revision, request) => {
    checkStep(revision, 'edit');
    checkVersion(revisionRef(revision), revision, request.version);
    checkConflictsExist(revision, request.conflicts ?? []);
    const open = openConflicts(revision).map(({ id }) => id);
    const chosen = new Set(request.conflicts ?? open);
    const conflicts = revision.conflicts.map((conflict): Conflict => {
      return chosen.has(conflict.id) ? { resolution: 'accepted', ...conflict } : conflict;
    });
    const state = { conflicts, authors: withAuthor(revision, transaction.actor) };
    return { event: 'conflicts-accepted', state, detail: { conflicts: [...chosen] } };
  });
}
