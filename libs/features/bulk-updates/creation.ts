import { randomUUID } from 'node:crypto';
import { maskAsked } from '#core/fleet/masks.js';
import type { PackageKey } from '#core/lifecycle/refs.js';
import type { Transaction } from '#kernel/transaction.js';
import { closedGate } from './gate.js';
import type { UpdateRecord } from './records.js';
import { advance, enqueue, updateEntry, withProgress } from './schedule.js';
import { bulkStore } from './store.js';
import type { BulkProgress, TargetOperation, TargetStage, UpdateSettings } from './values.js';

export interface NewTarget extends PackageKey {
  /** The default is the update's operation. */
  readonly operation?: TargetOperation;
  readonly wave?: number;
  /** In a cascade, it follows the target at this index. */
  readonly parent?: number | null;
}

export const NONE_LEFT_OUT: BulkProgress['leftOut'] = { forbidden: 0, unpublished: 0, untested: 0 };

/** The update waits for `fixTargets`. It works in the actor's name, and with their rights. */
export async function createUpdate(
  { db, actor, narrowing, now, record }: Transaction,
  settings: UpdateSettings,
  maxFailures: number | null = null,
): Promise<UpdateRecord> {
  const id = randomUUID();
  const progress: BulkProgress = {
    isSelecting: true,
    message: 'Selecting packages.',
    note: null,
    waiting: false,
    counts: { total: 0, pending: 0, changed: 0, unchanged: 0, conflicted: 0, failed: 0 },
    leftOut: NONE_LEFT_OUT,
    wave: 1,
    waves: [],
    maxFailures,
    tolerated: 0,
    version: 0,
    undoneBy: null,
  };
  // Its id ties together the audit records of all that it does.
  const author = { actor, narrowing, requestId: id };
  const times = { createdAt: now, finishedAt: null };
  const update: UpdateRecord = { id, ...author, state: 'Running', settings, progress, ...times };
  await bulkStore(db).insert(update);
  const { asked, until, workspace, undoes, previewed } = settings;
  record([
    updateEntry(update, 'started', {
      // A preview's own record has its request, which its starter may not have written.
      ...(!previewed && maskAsked(asked, 'outsiders')),
      until,
      workspace,
      undoes,
      preview: previewed?.id,
    }),
  ]);
  return update;
}

function wavesOf({ waves }: UpdateSettings, targets: readonly NewTarget[]): BulkProgress['waves'] {
  if (waves.length === 0) return [];
  const all = [...waves, {}].map(({ name = null, gate }, index) => ({
    number: index + 1,
    name,
    size: targets.filter(({ wave }) => wave === index + 1).length,
    ...closedGate(gate),
  }));
  return all.filter(({ number, size }) => size > 0 || number <= waves.length);
}

function noteOn({ targets, leftOut, note }: TargetSelection): string | null {
  const isNoneLeftOut = Object.values(leftOut).every((count) => count === 0);
  if (note !== undefined || targets.length > 0) return note ?? null;
  return isNoneLeftOut ? 'The selector matches no package.' : 'Every matching package is left out.';
}

export async function fixTargets(
  transaction: Transaction,
  update: UpdateRecord,
  selection: TargetSelection,
): Promise<UpdateRecord> {
  const { targets, leftOut } = selection;
  const followed = new Set(targets.map(({ parent }) => parent));
  // The first targets are stored as queued, which spares the schedule a second write of each.
  const stageOf = (wave: number, parent: number | null): TargetStage => {
    if (parent !== null) return 'blocked';
    return wave === 1 && update.state === 'Running' ? 'queued' : 'waiting';
  };
  const rows = targets.map(
    ({ repository, package: name, operation = null, wave = 1, parent = null }, at) => ({
      position: at,
      repository,
      package: name,
      operation,
      wave,
      parent,
      isFollowed: followed.has(at),
      stage: stageOf(wave, parent),
      outcome: 'pending' as const,
      reason: null,
      revisionId: null,
      digest: null,
      groupKey: null,
      placeholders: {},
      joined: 0,
      preview: null,
    }),
  );
  await bulkStore(transaction.db).addTargets(update.id, rows);
  const positions = rows.flatMap(({ stage, position }) => (stage === 'queued' ? position : []));
  await enqueue(transaction.db, { updateId: update.id, positions });
  const counts = { ...update.progress.counts, total: targets.length, pending: targets.length };
  const waves = wavesOf(update.settings, targets);
  const fixed = { isSelecting: false, message: null, counts, leftOut, waves };
  return advance(transaction, withProgress(update, { ...fixed, note: noteOn(selection) }));
}

export interface TargetSelection {
  readonly targets: readonly NewTarget[];
  readonly leftOut: BulkProgress['leftOut'];
  readonly note?: string;
}
