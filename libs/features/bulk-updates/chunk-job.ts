/**
 * A chunk's targets are planned and get one turn on the engine, with no transaction open. One commit
 * stores what the turn made, and queues the rest.
 */
import { ProblemError } from '#contract/errors.js';
import { callerNamed } from '#kernel/access/authentication.js';
import type { Db } from '#kernel/db.js';
import { defineHook } from '#kernel/hooks.js';
import { powerless, type Caller } from '#kernel/rights/caller.js';
import { transact } from '#kernel/transaction.js';
import { attempt, itemAt, refusalIn } from '#platform/attempts.js';
import { MOST_ATTEMPTS } from '#platform/queue/job.js';
import type { Intent } from '#revisions/writes/intents.js';
import { Postponed } from '#revisions/writes/tasks.js';
import { prepareDrafts, type WriteNeeds } from '#revisions/writes/write.js';
import { commitChunk, UpdateStopped, type ChunkResults } from './commit.js';
import { intentOf, resolveIntent } from './intents.js';
import type { Chunk } from './jobs.js';
import { heldToPreview } from './previews.js';
import type { TargetRecord, UpdateRecord } from './records.js';
import { refused, resultOfDraft, type TargetResult } from './results.js';
import { enqueue } from './schedule.js';
import { ChunkSources } from './sources.js';
import { bulkStore } from './store.js';
import type { VariantOperation } from './values.js';

interface ChunkRun {
  readonly needs: WriteNeeds;
  readonly update: UpdateRecord;
  readonly chunk: Chunk;
  readonly targets: readonly TargetRecord[];
  readonly caller: Caller | undefined;
}

function allRefused({ targets }: ChunkRun, reason: ProblemError): ChunkResults {
  return { results: targets.map((target) => refused(target, reason)), contents: new Map() };
}

/** It throws the problem that makes the target fail. */
export type IntentMaker = (
  target: TargetRecord,
  operation: VariantOperation,
  sources: ChunkSources,
) => Intent;

/** The module that started an update turns its own kind of operation into intents. */
export const intentMakerWanted = defineHook<
  [Db, UpdateRecord, readonly TargetRecord[]],
  IntentMaker
>();

function intentFor(
  { resolving }: Chunk,
  target: TargetRecord,
  sources: ChunkSources,
  maker: IntentMaker | undefined,
): Intent {
  if (resolving) return resolveIntent(target, resolving.resolutions, sources);
  const operation = sources.operationOf(target);
  if (operation.kind !== 'variant') return intentOf(target, operation, sources);
  if (!maker) throw new Error(`no module knows the operation of target ${target.position}`);
  return maker(target, operation, sources);
}

async function computeChunk(run: ChunkRun): Promise<ChunkResults> {
  const { needs, update, targets, caller } = run;
  if (!caller) return allRefused(run, new ProblemError('FORBIDDEN', 'Its author is disabled.'));
  const { db } = needs.storage;
  const sources = await ChunkSources.load(db, update, caller, targets);
  const [maker] = await db.hooks.call(intentMakerWanted, db, update, targets);
  const intents = targets.map((target) =>
    attempt(() => intentFor(run.chunk, target, sources, maker)),
  );
  const options = { writer: caller, takesOneTurn: true };
  const { plans, drafts, contents } = await prepareDrafts(needs, caller, intents, options);
  const results = targets.flatMap((target, index): TargetResult | [] => {
    const [planned, draft] = [itemAt(plans, index), itemAt(drafts, index)];
    if (draft instanceof Postponed) return [];
    if (planned instanceof ProblemError) return refused(target, planned);
    const latest = sources.find(target.latestId);
    const result = resultOfDraft(target, draft, latest, update.settings);
    const { previewed } = update.settings;
    if (previewed && target.stage !== 'resolving')
      return heldToPreview(result, sources.previewOf(target), latest, previewed.at);
    if (update.settings.until === 'Preview' && target.isFollowed && result.draft) {
      const { manifest, upstreamId } = result.draft;
      result.preview = { manifests: [manifest, ...(planned.unstored ?? [])], upstreamId };
    }
    return result;
  });
  return { results, contents };
}

async function commit(run: ChunkRun, computed: ChunkResults): Promise<void> {
  const { needs, update, chunk, targets, caller } = run;
  const done = new Set(computed.results.map(({ target }) => target.position));
  const left = targets.flatMap(({ position }) => (done.has(position) ? [] : position));
  try {
    await transact(needs.storage, chunk.resolving?.author ?? update, async (transaction) => {
      // The rest goes in halves, so that costly packages spread over all threads and workers.
      if (left.length > 0)
        await enqueue(transaction.db, { ...chunk, positions: left }, Math.ceil(left.length / 2));
      const acting = { ...transaction, caller: caller ?? powerless(transaction.actor) };
      await commitChunk(acting, update, chunk, computed);
    });
  } catch (error) {
    if (!(error instanceof UpdateStopped)) throw error;
  }
}

/** After a fault of the server each target is queued alone, so that only its cause fails. */
async function isolate(run: ChunkRun, refusal?: ProblemError): Promise<void> {
  const { needs, chunk, targets, update } = run;
  if (targets.length > 1) {
    const positions = targets.map(({ position }) => position);
    return enqueue(needs.storage.db, { ...chunk, positions }, 1);
  }
  const message = `The work on it broke off and changed nothing. The worker's log has the cause (bulk update ${update.id}).`;
  return commit(run, allRefused(run, refusal ?? new ProblemError('INTERNAL', message)));
}

/** A chunk may run twice, even at once. It throws to be tried again. */
export async function runChunk(
  needs: WriteNeeds,
  chunk: Chunk,
  attemptNumber: number,
): Promise<void> {
  const { db } = needs.storage;
  const update = await bulkStore(db).find(chunk.updateId);
  if (!update || (!chunk.resolving && update.state !== 'Running')) return;
  const targets = (await bulkStore(db).targets(update.id, chunk.positions)).filter(
    ({ stage }) => stage === (chunk.resolving ? 'resolving' : 'queued'),
  );
  if (targets.length === 0) return;
  const { actor, narrowing } = chunk.resolving?.author ?? update;
  const caller = await callerNamed(db, actor, narrowing);
  const run = { needs, update, chunk, targets, caller };
  if (attemptNumber > MOST_ATTEMPTS) return isolate(run);
  try {
    await commit(run, await computeChunk(run));
  } catch (error) {
    const refusal = refusalIn(error);
    if (refusal?.code === 'UNAVAILABLE') throw error;
    await isolate(run, refusal);
    // The throw makes the queue log it. The next attempt finds nothing left to do.
    if (!refusal && targets.length === 1) throw error;
  }
}
