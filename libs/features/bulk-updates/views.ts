import type { BulkGroup } from '#contract/bulk-groups.js';
import {
  Outcome,
  type BulkTarget,
  type BulkUpdate,
  type RevisionCounts,
} from '#contract/bulk-updates.js';
import { HIDDEN_REF } from '#contract/phrases.js';
import { maskAsked, maskGroup, maskTest } from '#core/fleet/masks.js';
import { groupBy } from '#core/group-by.js';
import { packageRef } from '#core/lifecycle/refs.js';
import type { Conflict } from '#core/merge/outcome.js';
import { isAuthorOf } from '#kernel/rights/author.js';
import { enters, isEverywhere, reachOf, type Caller, type Reach } from '#kernel/rights/caller.js';
import { only } from '#platform/attempts.js';
import { freezeOver } from '#revisions/rules/freezes.js';
import { linkTo, problemView } from '#revisions/views/views.js';
import { isReadable } from '#revisions/views/visibility.js';
import { NONE_LEFT_OUT } from './creation.js';
import type { CallerContext } from './lookup.js';
import type {
  BulkGroupRecord,
  HeldCount,
  ListedTarget,
  RevisionCount,
  TargetCount,
  UpdateRecord,
} from './records.js';
import { actionsOf } from './steps.js';
import { bulkStore } from './store.js';

type StoredRequest = UpdateRecord['settings']['asked'];

/** Whoever may read one target is shown the update, which may name much else. */
function askedWithin(readable: Reach, { select, operation }: StoredRequest): StoredRequest {
  const shown = (ref?: string): string | undefined =>
    ref && (isReadable(ref, readable) ? ref : HIDDEN_REF);
  const { repository, upstream } = select;
  const { rebase, carry } = operation;
  return {
    select: {
      ...select,
      repository: repository && (enters(readable, repository) ? repository : HIDDEN_REF),
      upstream: shown(upstream),
      variantSet: shown(select.variantSet),
      named: undefined,
    },
    operation: {
      ...operation,
      rebase: rebase && { ...rebase, to: shown(rebase.to) },
      carry: carry && { ...carry, from: shown(carry.from), to: shown(carry.to) ?? '' },
    },
  };
}

function sum(tallies: readonly TargetCount[]): number {
  return tallies.reduce((total, { count }) => total + count, 0);
}

/** Someone who may read only some of the packages gets counts of only those. */
function narrowed(view: BulkUpdate, within: readonly TargetCount[]): BulkUpdate {
  const counts = { ...view.counts, total: sum(within) };
  for (const outcome of Outcome.options)
    counts[outcome] = sum(within.filter((each) => each.outcome === outcome));
  const waves = view.waves.map((wave) => ({
    ...wave,
    size: sum(within.filter((each) => each.wave === wave.number)),
    soak: wave.soak && { ...wave.soak, message: null },
  }));
  // A soak's message counts the wave's rollouts.
  const soaks = view.waves.flatMap(({ soak }) => soak?.message ?? []);
  const message = soaks.reduce((text, soak) => text && text.replace(`: ${soak}`, ''), view.message);
  return { ...view, counts, waves, message };
}

/** Clients poll while a wave is at work, and counting its revisions each time would slow it. */
function lastWaveAtRest({ state, progress: { wave, waiting } }: UpdateRecord): number {
  return state === 'Running' && !waiting ? wave - 1 : wave;
}

function revisionsIn(made: readonly RevisionCount[]): RevisionCounts {
  const counts = {
    published: 0,
    proposed: 0,
    draft: 0,
    rejected: 0,
    discarded: 0,
    unchanged: 0,
    failed: 0,
  };
  for (const { standing, count } of made) counts[standing] += count;
  return counts;
}

function viewOf(
  update: UpdateRecord,
  caller: Caller,
  tallies: readonly TargetCount[],
  made: readonly RevisionCount[],
): BulkUpdate {
  const isWhole = tallies.every(({ isWithin }) => isWithin);
  const readable = reachOf(caller, 'read');
  const seesAll = isAuthorOf(caller, update) || isEverywhere(readable);
  const { title, until, workspace, expect, undoes } = update.settings;
  const asked = maskAsked(update.settings.asked, isWhole ? 'readers' : 'outsiders');
  const { message, note, waiting, counts, leftOut, maxFailures, undoneBy } = update.progress;
  const { waves, wave } = update.progress;
  const atRest = lastWaveAtRest(update);
  const view = {
    id: update.id,
    state: update.state,
    // The note on an untested package names it, and quotes from it.
    message: message ?? (seesAll || leftOut.untested === 0 ? note : null),
    waiting,
    actions: reachOf(caller, 'edit').length > 0 ? actionsOf(update) : [],
    counts,
    revisions: atRest === wave ? revisionsIn(made) : null,
    leftOut: seesAll ? leftOut : NONE_LEFT_OUT,
    title,
    // Whoever starts a preview may not be the one who wrote its request.
    ...(isEverywhere(readable) || (seesAll && !update.settings.previewed)
      ? asked
      : askedWithin(readable, asked)),
    until,
    workspace,
    expect: expect && maskTest(expect),
    maxFailures,
    waves: waves.map((each) => ({
      ...each,
      started: each.number <= wave,
      revisions:
        each.number <= atRest ? revisionsIn(made.filter((it) => it.wave === each.number)) : null,
    })),
    undoes,
    undoneBy,
    preview: update.settings.previewed?.id ?? null,
    startedAs: update.progress.startedAs ?? null,
    createdBy: update.actor,
    createdAt: update.createdAt.toISOString(),
    finishedAt: update.finishedAt?.toISOString() ?? null,
  };
  const within = tallies.filter(({ isWithin }) => isWithin);
  return isWhole ? view : narrowed(view, within);
}

/** A freeze ends with no change to the update, so what it holds is told when the update is read. */
function withFreezes(view: BulkUpdate, held: readonly HeldCount[]): BulkUpdate {
  const [first] = held;
  if (!first) return view;
  const count = held.reduce((total, each) => total + each.count, 0);
  const waits = count === 1 ? '1 approved proposal waits' : `${count} approved proposals wait`;
  const where = held.length > 1 ? `freezes in ${held.length} repositories` : 'a freeze';
  const parts = [view.message, `${waits} for ${where} to end.`, freezeOver(first)?.message];
  return { ...view, message: parts.filter(Boolean).join(' ') };
}

export async function updateViews(
  { db, caller }: CallerContext,
  updates: readonly UpdateRecord[],
): Promise<BulkUpdate[]> {
  const readable = reachOf(caller, 'read');
  const ids = isEverywhere(readable) ? [] : updates.map(({ id }) => id);
  const tallies = groupBy(await bulkStore(db).tallies(ids, readable), ({ updateId }) => updateId);
  const upTo = updates
    .map((update) => ({ id: update.id, wave: lastWaveAtRest(update) }))
    .filter(({ wave }) => wave > 0);
  const made = groupBy(await bulkStore(db).revisionCounts(upTo, readable), (it) => it.updateId);
  const proposing = [...made.keys()].filter((id) =>
    made.get(id)?.some((it) => it.standing === 'proposed'),
  );
  const held = groupBy(await bulkStore(db).heldCounts(proposing, readable), (it) => it.updateId);
  return updates.map((update) => {
    const view = viewOf(update, caller, tallies.get(update.id) ?? [], made.get(update.id) ?? []);
    return withFreezes(view, held.get(update.id) ?? []);
  });
}

export async function updateView(
  context: CallerContext,
  update: UpdateRecord,
): Promise<BulkUpdate> {
  return only(await updateViews(context, [update]));
}

/** A revealed view has the values and tests unmasked. */
export function revealed(
  view: BulkUpdate,
  { settings: { asked, expect } }: UpdateRecord,
): BulkUpdate {
  const { set, function: call } = asked.operation;
  return {
    ...view,
    select: {
      ...(view.select as object),
      where: asked.select.where,
      resources: asked.select.resources,
    },
    operation: { ...(view.operation as object), set, function: call },
    expect,
  };
}

export function targetView(target: ListedTarget): BulkTarget {
  const { wave, outcome, reason, revision, revisionId, lifecycle, digest } = target;
  return {
    package: packageRef(target),
    wave,
    outcome,
    reason: reason && problemView(reason),
    revision: revision && linkTo(revision),
    lifecycle: revisionId === null ? null : (lifecycle ?? 'Deleted'),
    digest,
    group: target.groupKey,
    values: target.placeholders,
  };
}

export function conflictView({ settings }: UpdateRecord, conflict: Conflict): Conflict {
  return settings.undoes ? { ...conflict, merge: 'undo' } : conflict;
}

export function groupView(
  update: UpdateRecord,
  { change, ...group }: BulkGroupRecord,
  { reveal, brief }: { reveal?: boolean; brief?: boolean },
): BulkGroup {
  const hidden = maskGroup(change);
  const { differences, conflicts, findings } = reveal ? change : hidden;
  const masked = (['differences', 'conflicts', 'findings'] as const).some((list) =>
    hidden[list].some((each, at) => each !== change[list][at]),
  );
  return {
    ...group,
    edits: change.differences.length,
    masked,
    differences: brief ? [] : [...differences],
    conflicts: conflicts.map((each) => conflictView(update, each)),
    findings: [...findings],
  };
}
