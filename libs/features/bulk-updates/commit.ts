/** One transaction stores a chunk's revisions, their proposals, and its targets' new states. */
import { defineHook } from '#kernel/hooks.js';
import { blobStore } from '#kernel/storage/blobs.js';
import type { ActingTransaction, Transaction } from '#kernel/transaction.js';
import { itemAt } from '#platform/attempts.js';
import { contentsIn, digestOf, type Contents } from '#platform/contents/manifest.js';
import { sectionsIn } from '#platform/contents/sections.js';
import type { ProposalNote } from '#revisions/lifecycle/step.js';
import { reviewStore } from '#revisions/storage/reviews.js';
import { commitDrafts, type CommitOptions } from '#revisions/writes/commit.js';
import type { Chunk } from './jobs.js';
import type { ResultState, UpdateRecord } from './records.js';
import { refused, type TargetResult } from './results.js';
import { advance, enqueue, failuresLeft, recount, withProgress } from './schedule.js';
import { bulkStore } from './store.js';
import type { TargetStage, UpdateSettings } from './values.js';

/** It rolls back a chunk whose update was paused or cancelled while it ran. */
export class UpdateStopped extends Error {}

/** A chunk of an update that is no preview has stored its revisions. Their locks are still held. */
export const resultsStored = defineHook<[Transaction, UpdateRecord, readonly TargetResult[]]>();

export interface ChunkResults {
  readonly results: readonly TargetResult[];
  readonly contents: Contents;
}

async function storeDrafts(
  transaction: ActingTransaction,
  results: TargetResult[],
  contents: Contents,
  options: ProposalNote & Pick<CommitOptions, 'until'>,
): Promise<void> {
  const { until, ...note } = options;
  const due = results.flatMap((result) =>
    result.draft ? { result, draft: { ...result.draft, note } } : [],
  );
  const drafts = due.map(({ draft }) => draft);
  const committed = await commitDrafts(transaction, drafts, contents, {
    until,
    discardsStale: true,
  });
  for (const [index, { result }] of due.entries()) {
    const { revision, refusal } = itemAt(committed, index);
    if (!revision) Object.assign(result, refused(result.target, refusal), { draft: undefined });
    else Object.assign(result, { revision, reason: refusal ?? result.reason });
    // A package that was published while the engine ran is planned again.
    if (revision?.lifecycle === 'Deleted') result.outcome = 'pending';
  }
}

function stageOf(
  { target, outcome, revision }: TargetResult,
  settings: UpdateSettings,
): TargetStage {
  const isAwaited = settings.waves.length > 0 || target.isFollowed;
  const isUnpublished = revision ? revision.number === null : target.revisionId !== null;
  if (!isAwaited || !isUnpublished) return 'settled';
  return outcome === 'conflicted' ? 'aside' : 'open';
}

function stateOf(result: TargetResult, settings: UpdateSettings): ResultState {
  const { target, outcome, reason, draft, revision, preview = null } = result;
  const stage = stageOf(result, settings);
  const state = { ...target, stage, outcome, reason: reason?.toProblem() ?? null, preview };
  if (!draft?.review) return state;
  return {
    ...state,
    revisionId: revision?.id ?? null,
    digest: revision?.digest ?? digestOf(draft.manifest),
    groupKey: draft.review.key,
    placeholders: draft.review.values,
    joined: null,
  };
}

/** With no waves and no cascade, every pending target is queued already. */
function goesOnAsItIs(update: UpdateRecord): boolean {
  const { settings, progress } = update;
  const isScheduled = settings.cascade || settings.waves.length > 0;
  return !isScheduled && progress.counts.pending > 0 && failuresLeft(update) >= 0;
}

function stillOpen(update: UpdateRecord | undefined, chunk: Chunk): UpdateRecord {
  if (!update || (!chunk.resolving && update.state !== 'Running')) throw new UpdateStopped();
  return update;
}

/** Only this part of a commit holds the update's lock, unless it has a limit on failures. */
async function saveResults(
  transaction: ActingTransaction,
  chunk: Chunk,
  settings: UpdateSettings,
  { results, contents }: ChunkResults,
): Promise<void> {
  const bulk = bulkStore(transaction.db);
  const reviews = results.flatMap(({ draft }) => draft?.review ?? []);
  const groups = [...new Map(reviews.map((review) => [review.key, review])).values()];
  await blobStore(transaction.db).write(sectionsIn(groups, contents));
  const states = results.map((result) => stateOf(result, settings));
  const before = stillOpen(await bulk.saveResults(chunk.updateId, states, groups), chunk);
  const update = withProgress(before, {
    version: before.progress.version + 1,
    counts: results.reduce(
      (all, it) => recount(all, 'pending', it.outcome),
      before.progress.counts,
    ),
  });
  if (!chunk.resolving && goesOnAsItIs(update)) return bulk.save(update);
  const targets = results.map(({ target }) => target);
  // A resolution is refused for a draft that was published or discarded meanwhile.
  const resolved = targets.flatMap(({ stage, position }) =>
    stage === 'resolving' ? position : [],
  );
  await bulk.settle(update.id, resolved);
  const followed = targets.flatMap(({ isFollowed, position }) => (isFollowed ? position : []));
  await bulk.unblock(update.id, followed);
  await advance(transaction, update);
}

/** The results after the one that pauses the update are dropped. */
function withinLimit(results: readonly TargetResult[], update: UpdateRecord): TargetResult[] {
  let left = failuresLeft(update);
  return results.filter(({ outcome }) => {
    if (left < 0) return false;
    if (outcome === 'failed' || outcome === 'conflicted') left--;
    return true;
  });
}

export async function commitChunk(
  transaction: ActingTransaction,
  started: UpdateRecord,
  chunk: Chunk,
  computed: ChunkResults,
): Promise<void> {
  const { id, settings, progress } = started;
  const { db } = transaction;
  if (settings.until !== 'Preview') await reviewStore(db).takeTurn('fleet');
  const stage = chunk.resolving ? 'resolving' : 'queued';
  const open = new Set(await bulkStore(db).lockTargets(id, chunk.positions, stage));
  const due = computed.results.filter(({ target }) => open.has(target.position));
  if (due.length === 0) return;
  let results = due;
  // Chunks commit side by side, unless they must stop at an exact number of failures.
  if (progress.maxFailures !== null) {
    const update = stillOpen(await bulkStore(db).lock(id), chunk);
    if (!chunk.resolving) results = withinLimit(results, update);
  }
  if (settings.until === 'Preview') {
    const manifests = results.flatMap(({ preview }) => preview?.manifests ?? []);
    await blobStore(db).write(contentsIn(manifests, computed.contents));
  } else {
    const { until, title } = settings;
    await storeDrafts(transaction, results, computed.contents, { until, title });
    await db.hooks.call(resultsStored, transaction, started, results);
  }
  const marked = results.filter(({ outcome }) => outcome !== 'pending');
  const again = due.filter((result) => !marked.includes(result));
  await enqueue(db, { ...chunk, positions: again.map(({ target }) => target.position) });
  await saveResults(transaction, chunk, settings, { ...computed, results: marked });
}
