import type { BulkRequest } from '#contract/bulk-updates.js';
import type { PackageKey } from '#core/lifecycle/refs.js';
import { isPublished } from '#core/lifecycle/steps.js';
import { defineHook } from '#kernel/hooks.js';
import type { ActingTransaction, Transaction } from '#kernel/transaction.js';
import { slices } from '#platform/slices.js';
import { discardUnpublished, withdrawProposals } from '#revisions/lifecycle/steps.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { newWorkspace } from '#revisions/writes/drafts.js';
import { createUpdate, fixTargets, NONE_LEFT_OUT, type NewTarget } from './creation.js';
import type { ListedTarget, UpdateRecord } from './records.js';
import { advance, updateEntry, withProgress } from './schedule.js';
import { checkUndoable } from './steps.js';
import { bulkStore } from './store.js';

export interface Reversal {
  readonly id: string;
  readonly targets: readonly PackageKey[];
}

export const updateUndone = defineHook<[Transaction, undone: UpdateRecord, Reversal]>();

/**
 * It discards the unpublished revisions, and gives the published ones as targets to revert. One
 * that someone has edited is their work too, so it only goes back to draft.
 */
export async function takeBack(
  transaction: ActingTransaction,
  made: readonly Pick<ListedTarget, 'revisionId' | 'digest'>[],
): Promise<{ discarded: number; kept: number; targets: NewTarget[] }> {
  const ids = made.flatMap(({ revisionId }) => revisionId ?? []);
  const digests = new Map(made.map(({ revisionId, digest }) => [revisionId, digest]));
  const revisions = await revisionStore(transaction.db).lock(ids);
  const open = revisions.filter(({ lifecycle }) => !isPublished(lifecycle));
  const isEdited = ({ id, digest }: RevisionRecord): boolean => digest !== digests.get(id);
  const [edited, untouched] = [open.filter(isEdited), open.filter((it) => !isEdited(it))];
  await withdrawProposals(transaction, edited);
  await discardUnpublished(transaction, untouched);
  const order = new Map(ids.map((id, index) => [id, index]));
  const targets = revisions
    .filter(({ lifecycle }) => isPublished(lifecycle))
    .sort((a, b) => (order.get(a.id) ?? 0) - (order.get(b.id) ?? 0))
    .map(({ id, repository, package: name }): NewTarget => {
      return { repository, package: name, operation: { kind: 'revert', revisionId: id } };
    });
  return { discarded: untouched.length, kept: edited.length, targets };
}

/** It also ends an update that is done, which a retry or a late chunk could bring to life. */
export async function cancelUpdate(
  transaction: Transaction,
  id: string,
  message: string,
): Promise<void> {
  const update = await bulkStore(transaction.db).lock(id);
  if (!update || update.state === 'Cancelled') return;
  const ended = { ...update, state: 'Cancelled', finishedAt: transaction.now } as const;
  transaction.record([updateEntry(ended, 'cancelled', { message })]);
  await advance(transaction, withProgress(ended, { waiting: false, message }));
}

/** The caller locks the update. The result is a new update that reverses it. */
export async function undo(
  transaction: ActingTransaction,
  update: UpdateRecord,
  until: BulkRequest['until'],
): Promise<UpdateRecord> {
  checkUndoable(update);
  const { id, settings } = update;
  const { variantSet, track } = settings;
  const made = await bulkStore(transaction.db).allTargets(id, {});
  const targets: NewTarget[] = [];
  let [discarded, kept] = [0, 0];
  for (const some of slices(made, 1000)) {
    const taken = await takeBack(transaction, some);
    discarded += taken.discarded;
    kept += taken.kept;
    targets.push(...taken.targets);
  }
  const reverse = await createUpdate(transaction, {
    asked: { select: {}, operation: { undo: id } },
    operation: null,
    cascade: false,
    title: [...`Undo: ${settings.title}`].slice(0, 200).join(''),
    until,
    workspace: newWorkspace('bulk'),
    expect: null,
    waves: [],
    undoes: id,
    variantSet,
    track,
  });
  await transaction.db.hooks.call(updateUndone, transaction, update, { id: reverse.id, targets });
  const ended = { ...update, state: 'Cancelled', finishedAt: transaction.now } as const;
  const spared = kept > 0 ? ` ${kept} edited by hand, and kept in draft.` : '';
  const undone = withProgress(ended, {
    undoneBy: reverse.id,
    waiting: false,
    message: `Undone.${spared}`,
  });
  transaction.record([updateEntry(undone, 'undone', { undoneBy: reverse.id, discarded, kept })]);
  await advance(transaction, undone);
  const note =
    targets.length > 0
      ? `${discarded} unpublished discarded, ${targets.length} published to reverse.${spared}`
      : `Nothing was published, so nothing is to be reversed. ${discarded} unpublished discarded.${spared}`;
  return fixTargets(transaction, reverse, { targets, leftOut: NONE_LEFT_OUT, note });
}
