import type { EventOf } from '#contract/actions.js';
import type { BulkUpdate, bulkUpdateOperations } from '#contract/bulk-updates.js';
import { ProblemError } from '#contract/errors.js';
import type { Handlers, MutationContext } from '#kernel/operations/handlers.js';
import { ANY_CALLER, type ScopeFinders } from '#kernel/operations/scopes.js';
import { reachOf } from '#kernel/rights/caller.js';
import type { JournalEntry } from '#kernel/storage/journal.js';
import { pageView } from '#platform/database/paging.js';
import { notFound } from '#platform/input.js';
import { withCheck } from './gate.js';
import { checkMayRelease, checkMayReveal, getUpdate, lockToSteer } from './lookup.js';
import { startPreviewed } from './previews.js';
import type { UpdateRecord } from './records.js';
import { readCriteria, readRequest } from './request.js';
import { advance, enqueue, recount, updateEntry, withProgress } from './schedule.js';
import { findCandidates } from './selection.js';
import { startUpdate } from './start.js';
import { checkState } from './steps.js';
import { bulkStore } from './store.js';
import { undo } from './undo.js';
import type { BulkProgress } from './values.js';
import { revealed, targetView, updateView, updateViews } from './views.js';

type WaveState = BulkProgress['waves'][number];

export const bulkUpdateScopes: ScopeFinders<keyof typeof bulkUpdateOperations> = {
  startBulkUpdate: ANY_CALLER,
  startPreviewedUpdate: ANY_CALLER,
  getBulkUpdate: ANY_CALLER,
  listBulkUpdates: ANY_CALLER,
  listBulkTargets: ANY_CALLER,
  pauseBulkUpdate: ANY_CALLER,
  resumeBulkUpdate: ANY_CALLER,
  cancelBulkUpdate: ANY_CALLER,
  retryBulkUpdate: ANY_CALLER,
  undoBulkUpdate: ANY_CALLER,
  openWaveGate: ANY_CALLER,
  postWaveCheck: ANY_CALLER,
};

async function steer(
  context: MutationContext,
  update: UpdateRecord,
  event: EventOf<'bulk-update'>,
  detail?: JournalEntry['detail'],
): Promise<BulkUpdate> {
  context.record([updateEntry(update, event, detail)]);
  return updateView(context, await advance(context, update));
}

async function withWave(
  context: MutationContext,
  { id, wave: number }: { id: string; wave: number },
  change: (wave: WaveState) => WaveState,
): Promise<UpdateRecord> {
  const update = await lockToSteer(context, id);
  await checkMayRelease(context, update);
  checkState(update, 'let through a gate');
  const { waves, wave: current } = update.progress;
  const wave = waves[number - 1];
  if (!wave) throw notFound(`wave ${number} in this bulk update`);
  if (number !== current) {
    const message = `Wave ${number} ${number > current ? 'has not started' : 'is over'}.`;
    throw new ProblemError('ILLEGAL_TRANSITION', message);
  }
  return withProgress(update, { waves: waves.with(number - 1, change(wave)) });
}

export const bulkUpdateHandlers: Handlers<keyof typeof bulkUpdateOperations> = {
  async startBulkUpdate(request, context) {
    const { db, caller } = context;
    if (reachOf(caller, 'edit').length === 0) {
      throw new ProblemError('FORBIDDEN', `${caller.name} needs the role editor on some package.`);
    }
    const criteria = await readCriteria(request.select);
    const settings = await readRequest(db, request, criteria);
    const from = await findCandidates(db, request.select);
    const selection = { where: request.select.where, criteria, from };
    return updateView(
      context,
      await startUpdate(context, settings, selection, request.maxFailures),
    );
  },

  async startPreviewedUpdate({ id, until }, context) {
    const preview = await lockToSteer(context, id);
    return updateView(context, await startPreviewed(context, preview, until));
  },

  async getBulkUpdate({ id, reveal }, context) {
    const update = await getUpdate(context, id);
    const view = await updateView(context, update);
    if (!reveal) return view;
    await checkMayReveal(context, id);
    return revealed(view, update);
  },

  async listBulkUpdates({ state, ...page }, { db, caller }) {
    const actor = caller.narrowing?.repository ? undefined : caller.name;
    const filter = { state, actor, within: db.readable };
    const found = await bulkStore(db).list(filter, page);
    return { ...found, items: await updateViews({ db, caller }, found.items) };
  },

  async listBulkTargets({ id, outcome, group, wave, ...page }, context) {
    const { db } = context;
    await getUpdate(context, id);
    const filter = { outcome, group, wave, within: db.readable };
    return pageView(await bulkStore(db).listTargets(id, filter, page), targetView);
  },

  async pauseBulkUpdate({ id }, context) {
    const update = await lockToSteer(context, id);
    checkState(update, 'paused');
    const progress = { waiting: false, message: `Paused by ${context.actor}.` };
    return steer(context, withProgress({ ...update, state: 'Paused' }, progress), 'paused');
  },

  async resumeBulkUpdate({ id, maxFailures }, context) {
    const update = await lockToSteer(context, id);
    await checkMayRelease(context, update);
    checkState(update, 'resumed');
    const { counts } = update.progress;
    const positions = await bulkStore(context.db).queued(id);
    await enqueue(context.db, { updateId: id, positions });
    const progress = {
      maxFailures: maxFailures ?? update.progress.maxFailures,
      tolerated: counts.failed + counts.conflicted,
      message: null,
    };
    return steer(context, withProgress({ ...update, state: 'Running' }, progress), 'resumed');
  },

  async cancelBulkUpdate({ id }, context) {
    const update = await lockToSteer(context, id);
    checkState(update, 'cancelled');
    const cancelled = { ...update, state: 'Cancelled', finishedAt: context.now } as const;
    const progress = { waiting: false, message: `Cancelled by ${context.actor}.` };
    return steer(context, withProgress(cancelled, progress), 'cancelled');
  },

  async retryBulkUpdate({ id }, context) {
    const update = await lockToSteer(context, id);
    await checkMayRelease(context, update);
    checkState(update, 'retried');
    const reopened = await bulkStore(context.db).reopenFailed(id);
    if (reopened === 0) throw new ProblemError('ILLEGAL_TRANSITION', 'No package has failed.');
    await bulkStore(context.db).unblock(id);
    const counts = recount(update.progress.counts, 'failed', 'pending', reopened);
    const progress = { counts, tolerated: counts.conflicted };
    return steer(context, withProgress(update, progress), 'retried');
  },

  undoBulkUpdate: async ({ id, until }, context) =>
    updateView(context, await undo(context, await lockToSteer(context, id), until)),

  async openWaveGate(input, context) {
    const update = await withWave(context, input, (wave) => {
      if (wave.manual) return { ...wave, openedBy: context.actor };
      throw new ProblemError(
        'ILLEGAL_TRANSITION',
        `Wave ${wave.number} has no gate to open by hand.`,
      );
    });
    return steer(context, update, 'gate-opened');
  },

  async postWaveCheck({ name, status, message = null, ...input }, context) {
    const update = await withWave(context, input, (wave) => {
      const checked = withCheck(wave, { name, status, message, by: context.actor });
      if (!checked) throw notFound(`check ${name} in the gate of wave ${wave.number}`);
      return checked;
    });
    return steer(context, update, 'checked', { name, status, message });
  },
};
