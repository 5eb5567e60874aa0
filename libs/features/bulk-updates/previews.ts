/** A started preview keeps its packages and upstream revisions, and must give the same results. */
import type { BulkRequest } from '#contract/bulk-updates.js';
import { ProblemError } from '#contract/errors.js';
import type { GroupChange } from '#core/fleet/distinct-change.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import { KPTFILE } from '#core/package/files.js';
import { defineHook } from '#kernel/hooks.js';
import type { ActingTransaction } from '#kernel/transaction.js';
import { digestOf } from '#platform/contents/manifest.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import { createUpdate, fixTargets, NONE_LEFT_OUT } from './creation.js';
import type { PreviewedTarget, TargetRecord, UpdateRecord } from './records.js';
import { refused, type TargetResult } from './results.js';
import { advance, withProgress } from './schedule.js';
import { checkStartable } from './steps.js';
import { bulkStore } from './store.js';

/** An update is about to carry out this preview. A subscriber throws to refuse that. */
export const previewStarting =
  defineHook<
    [ActingTransaction, preview: UpdateRecord, update: UpdateRecord, readonly TargetRecord[]]
  >();

/** The caller locks the preview. Each target keeps its position, which finds its preview. */
export async function startPreviewed(
  transaction: ActingTransaction,
  preview: UpdateRecord,
  until: BulkRequest['until'],
): Promise<UpdateRecord> {
  checkStartable(preview);
  const { id, settings, progress, createdAt } = preview;
  const positions = Array.from({ length: progress.counts.total }, (_, position) => position);
  const targets = await bulkStore(transaction.db).targets(id, positions);
  const previewed = { id, at: createdAt.toISOString() };
  const update = await createUpdate(
    transaction,
    { ...settings, until, previewed },
    progress.maxFailures,
  );
  await transaction.db.hooks.call(previewStarting, transaction, preview, update, targets);
  await advance(transaction, withProgress(preview, { startedAs: update.id }));
  return fixTargets(transaction, update, {
    targets: targets.map((each) => ({ ...each, operation: each.operation ?? undefined })),
    leftOut: update.actor === preview.actor ? progress.leftOut : NONE_LEFT_OUT,
  });
}

function withoutPointer({ differences, ...rest }: GroupChange): string {
  const own = differences.filter(
    ({ resource, path = '' }) => resource !== KPTFILE || !/^upstream(Lock)?\b/.test(path),
  );
  return JSON.stringify([own, rest]);
}

function isAsPreviewed({ target, outcome, draft }: TargetResult, shown: PreviewedTarget): boolean {
  if (!draft) return true;
  if (outcome !== shown.outcome || !draft.review || !shown.change) return false;
  // Down a cascade, the previewed Kptfile names a commit that did not exist yet.
  if (target.parent !== null)
    return withoutPointer(draft.review.change) === withoutPointer(shown.change);
  return draft.review.key === shown.groupKey && digestOf(draft.manifest) === shown.digest;
}

function whatChanged(
  shown: PreviewedTarget,
  latest: RevisionRecord | undefined,
  at: string,
): string {
  if (latest && latest.updatedAt > new Date(at))
    return `${revisionRef(latest)} was published after the preview`;
  if (shown.outcome === 'failed') return 'It failed in the preview';
  return 'Its upstream, its policy, a function or a bound value has changed since the preview';
}

/** A result that nobody was shown is not stored. */
export function heldToPreview(
  result: TargetResult,
  shown: PreviewedTarget | undefined,
  latest: RevisionRecord | undefined,
  previewedAt: string,
): TargetResult {
  if (shown && isAsPreviewed(result, shown)) return result;
  const cause = shown ? whatChanged(shown, latest, previewedAt) : 'The preview is no longer kept';
  const message = `${cause}, so its result is not the one that was shown. Preview it again.`;
  return refused(result.target, new ProblemError('STALE_DIGEST', message));
}
