import type { Outcome } from '#contract/bulk-updates.js';
import { ProblemError } from '#contract/errors.js';
import { describeFinding } from '#core/findings.js';
import { IMAGE_KEPT } from '#core/fleet/image-pins.js';
import { EDIT_KEPT } from '#core/variants/shape.js';
import type { Attempt } from '#platform/attempts.js';
import { digestOf } from '#platform/contents/manifest.js';
import { hasOpenConflict, obstaclesIn } from '#revisions/rules/checks.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import type { Draft } from '#revisions/writes/commit.js';
import { isDraftUpdate } from '#revisions/writes/plan.js';
import type { TargetRecord } from './records.js';
import type { PreviewResult, UpdateSettings } from './values.js';

/** A result is filled in as its target goes from the engine to the store. */
export interface TargetResult {
  readonly target: TargetRecord;
  outcome: Outcome;
  reason?: ProblemError;
  /** There is a draft only where there is something to store and review. */
  draft?: Draft;
  preview?: PreviewResult;
  revision?: RevisionRecord;
}

/** A refused resolution leaves its target as it was. */
export function refused(target: TargetRecord, reason: ProblemError): TargetResult {
  return { target, outcome: target.stage === 'resolving' ? 'conflicted' : 'failed', reason };
}

function renderFault({ render }: Draft, { until }: UpdateSettings): ProblemError | undefined {
  const hasFailed = render.status === 'Failed';
  const errors = obstaclesIn(render);
  if (!errors || (!hasFailed && until === 'Draft')) return undefined;
  const cause = errors[0] ? `: ${describeFinding(errors[0])}` : '.';
  const what = hasFailed ? 'The render failed' : "It can't be proposed";
  return new ProblemError('RENDER_FAILED', what + cause, errors);
}

function missedExpectation({ review }: Draft): ProblemError | undefined {
  if (!review?.expectation || review.expectation.passed) return undefined;
  const { fault } = review.expectation;
  const message = fault
    ? `The expectation could not be evaluated on the result: ${fault}`
    : 'The result does not meet the expectation.';
  const filled = (text: string): string =>
    text.replace(/\$\{([\w.]+)\}/g, (all, name: string) => review.values[name] ?? all);
  const masked = review.change.findings
    .filter(({ code }) => code === 'MASKED_CHANGE')
    .map((finding) => ({ ...finding, message: filled(finding.message) }));
  return new ProblemError('EXPECTATION_MISSED', message, masked);
}

/** A change that gave way to a local edit, or to a use's own image, is reported, even if nothing changed. */
function keptEdits({ render }: Draft): ProblemError | undefined {
  const kept = render.results.filter(({ code }) => code === EDIT_KEPT || code === IMAGE_KEPT);
  return kept[0] && new ProblemError('MERGE_CONFLICT', describeFinding(kept[0]), kept);
}

/** `latest` is what a new draft started from. */
export function resultOfDraft(
  target: TargetRecord,
  draft: Attempt<Draft>,
  latest: RevisionRecord | undefined,
  settings: UpdateSettings,
): TargetResult {
  if (draft instanceof ProblemError) return refused(target, draft);
  const isConflicted = hasOpenConflict(draft);
  const addsLabels = !isDraftUpdate(draft) && Object.keys(draft.labels).length > 0;
  const isUnchanged =
    !addsLabels &&
    latest?.upstreamId === draft.upstreamId &&
    latest.digest === digestOf(draft.manifest);
  // An open conflict may be why the render failed, so that draft is kept to be resolved.
  const fault =
    (isConflicted ? undefined : renderFault(draft, settings)) ?? missedExpectation(draft);
  if (fault) return refused(target, fault);
  if (isConflicted) return { target, outcome: 'conflicted', draft };
  const reason = keptEdits(draft);
  return isUnchanged
    ? { target, outcome: 'unchanged', reason }
    : { target, outcome: 'changed', reason, draft };
}
