import { isDeepStrictEqual } from 'node:util';
import type { VariantState } from '#contract/variant-sets.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import { NO_SHAPE } from '#core/variants/shape.js';
import { may, type Caller } from '#kernel/rights/caller.js';
import { hasOpenConflict, isStale } from '#revisions/rules/checks.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import type { VariantOperation } from '../bulk-updates/values.js';
import type { VariantFacts } from './facts.js';
import type { VariantRecord } from './records.js';
import type { VariantTarget } from './targets.js';

export interface VariantDecision {
  readonly variant: VariantRecord;
  /** The set's draft is out of date, and must go. */
  readonly discard?: RevisionRecord;
  /** The next bulk update does this to the package. */
  readonly operation?: VariantOperation;
}

export function inState(
  variant: VariantRecord,
  state: VariantState,
  message?: string,
): VariantRecord {
  return { ...variant, state, reason: message === undefined ? null : { message } };
}

export function forbidden(variant: VariantRecord, { name }: Caller): VariantRecord {
  return inState(variant, 'Failed', `${name}, who last saved the set, may not edit it.`);
}

function recordOf(
  { repository, package: name, deletesOnRemoval }: VariantTarget,
  { stored }: VariantFacts,
): VariantRecord {
  const blank = { labels: {}, updateId: null, position: null, lastTry: null };
  const known = { repository, package: name, deletesOnRemoval, isDeleting: false };
  return { state: 'Updating', reason: null, ...blank, ...stored, ...known };
}

/** It says why the package can't be the set's, if it can't. */
function obstacle(
  target: VariantTarget,
  { pkg, applied, draft, isOfAnotherSet }: VariantFacts,
): string | undefined {
  if (isOfAnotherSet) return 'It belongs to another variant set.';
  if (!pkg || (!pkg.latest && draft)) return undefined;
  if (!applied && !target.adopts) return 'It exists already. Set `adopt` to take it over.';
  return pkg.latest ? undefined : 'It has only drafts of its own. Publish one, or discard them.';
}

function start(
  variant: VariantRecord,
  target: VariantTarget,
  facts: VariantFacts,
  to: string,
): VariantDecision {
  const { pkg, applied, draft, result } = facts;
  const { settings, deployment } = target;
  const latestId = pkg?.latest?.id ?? null;
  // Discarding a package's only draft would delete the package.
  const kept = draft && !latestId ? { id: draft.id, digest: draft.digest } : null;
  const inDraft = result?.revisionId ? variant.lastTry?.after : applied;
  const lastTry = {
    wish: { ...settings, upstreamId: to },
    before: kept ? (inDraft ?? null) : applied,
    after: settings,
    packageId: pkg?.id ?? null,
    latestId,
    draft: kept,
    isUndone: false,
  };
  const changed = Object.entries(settings.labels).filter(
    ([key, value]) => applied?.labels[key] !== value && pkg?.labels[key] !== value,
  );
  const labels = { ...variant.labels, ...settings.labels };
  const reshape = { from: applied?.shape ?? NO_SHAPE, to: settings.shape };
  const rest = latestId
    ? { labels: Object.fromEntries(changed) }
    : { labels: settings.labels, clone: { deployment, draft: kept } };
  return {
    variant: { ...inState(variant, 'Updating'), labels, lastTry },
    discard: kept ? undefined : draft,
    operation: { kind: 'variant', to, reshape, ...rest },
  };
}

/** An attempt that is over is reported, and not repeated. */
function outcomeOf(variant: VariantRecord, { result, draft }: VariantFacts): VariantRecord {
  const message = result?.reason?.message;
  if (result?.outcome === 'failed') return inState(variant, 'Failed', message);
  if (draft) {
    const isConflicted = hasOpenConflict(draft);
    return inState(variant, isConflicted ? 'Conflicted' : 'InReview', message);
  }
  const what = variant.lastTry?.isUndone
    ? 'undone'
    : 'cancelled, discarded, or replaced by a later revision';
  return inState(variant, 'Held', `The set's change was ${what}. Retry to make it again.`);
}

export function decideVariant(
  target: VariantTarget,
  facts: VariantFacts,
  upstreamId: string,
  caller: Caller,
): VariantDecision {
  const { pkg, applied, draft, result } = facts;
  const variant = recordOf(target, facts);
  const { lastTry } = variant;
  if (facts.isPending) return { variant: inState(variant, 'Updating') };
  if (!may(caller, 'edit', target)) return { variant: forbidden(variant, caller) };
  const why = obstacle(target, facts);
  if (why) return { variant: inState(variant, 'Failed', why) };

  const isTried = isDeepStrictEqual(lastTry?.wish, { ...target.settings, upstreamId });
  const hasMoved = draft
    ? isStale(draft)
    : result?.outcome === 'failed' && lastTry?.latestId !== (pkg?.latest?.id ?? null);
  const isOver = isTried && (!hasMoved || lastTry?.isUndone);
  if (draft && isOver) return { variant: outcomeOf(variant, facts) };
  if (draft && facts.isTouched) {
    const message = `Someone has worked on ${revisionRef(draft)}. The set goes on once it is published or discarded.`;
    return { variant: inState(variant, 'Waiting', message) };
  }
  if (
    pkg?.latest &&
    pkg.upstream?.id === upstreamId &&
    isDeepStrictEqual(applied, target.settings)
  ) {
    const note =
      isTried && result?.reason?.code === 'MERGE_CONFLICT' ? result.reason.message : undefined;
    const remembered = isTried ? lastTry : lastTry && { ...lastTry, wish: null };
    return {
      variant: { ...inState(variant, 'Current', note), lastTry: remembered },
      discard: draft,
    };
  }
  return isOver
    ? { variant: outcomeOf(variant, facts) }
    : start(variant, target, facts, upstreamId);
}
