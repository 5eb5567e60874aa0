/** A refusal made here names no package but the target's. */
import { ProblemError } from '#contract/errors.js';
import { packageRef, revisionRef } from '#core/lifecycle/refs.js';
import { isPublished } from '#core/lifecycle/steps.js';
import type { Resolution } from '#core/revision/tasks.js';
import { notFound } from '#platform/input.js';
import { checkDigest } from '#revisions/rules/proposal.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import type { Intent } from '#revisions/writes/intents.js';
import { badLineage } from '#revisions/writes/plan.js';
import type { TargetRecord } from './records.js';
import type { ChunkSources } from './sources.js';
import type { RebaseOperation, TargetOperation } from './values.js';

/** A target in a cascade is rebased onto what its parent published. */
function resultOf(parent: TargetRecord, sources: ChunkSources): RevisionRecord {
  const result = sources.find(parent.revisionId ?? parent.latestId);
  if (parent.outcome !== 'failed' && result && isPublished(result.lifecycle)) return result;
  const why = parent.outcome === 'failed' ? 'failed' : 'was not published';
  throw new ProblemError('NOT_PUBLISHED', `The update of its upstream ${why}.`);
}

function upstreamFor(
  local: RevisionRecord,
  parent: TargetRecord | undefined,
  { to, mayAdopt }: RebaseOperation,
  sources: ChunkSources,
): RevisionRecord {
  if (!parent && to === null) throw badLineage('It has no upstream with a published revision.');
  const upstream = parent ? resultOf(parent, sources) : sources.get(to);
  const isCopy = local.upstream && packageRef(local.upstream) === packageRef(upstream);
  if (isCopy || (mayAdopt && !parent)) return upstream;
  throw badLineage(
    'It is no copy of the target. To move it there, select it by its name or its upstream.',
  );
}

/** It throws the problem that makes the target fail. */
export function intentOf(
  target: TargetRecord,
  operation: Exclude<TargetOperation, { kind: 'variant' }>,
  sources: ChunkSources,
): Intent {
  if (target.latestId === null) throw notFound(`published revision of ${packageRef(target)}`);
  const local = sources.get(target.latestId);
  const common = {
    local,
    destination: sources.destinationOf(target),
    review: sources.reviewOf(target),
  };
  switch (operation.kind) {
    case 'rebase': {
      const { onConflict, strategy } = operation;
      const parent = sources.parentOf(target);
      const upstream = upstreamFor(local, parent, operation, sources);
      const unstored = parent?.preview ?? undefined;
      return { kind: 'rebase', ...common, upstream, unstored, onConflict, strategy };
    }
    case 'carry': {
      const [from, to] = [sources.get(operation.from), sources.get(operation.to)];
      const { onConflict } = operation;
      const toUpstream = sources.find(to.upstreamId);
      return { kind: 'carry', ...common, from, to, toUpstream, onConflict };
    }
    case 'revert': {
      const undone = sources.get(operation.revisionId);
      if (undone.parentId === null)
        throw badLineage(`No revision came before ${revisionRef(undone)}.`);
      return { kind: 'revert', ...common, undone, earlier: sources.get(undone.parentId) };
    }
    case 'function':
      return { kind: 'revise', ...common, change: operation };
    case 'image': {
      const edit = { image: operation.update };
      return { kind: 'revise', ...common, change: { kind: 'edit', edit } };
    }
    case 'set':
    case 'functionImage': {
      const edit =
        operation.kind === 'set' ? { set: operation.edit } : { functionImage: operation.move };
      return { kind: 'revise', ...common, change: { kind: 'edit', edit } };
    }
  }
}

export function resolveIntent(
  target: TargetRecord,
  resolutions: readonly Resolution[],
  sources: ChunkSources,
): Intent {
  const draft = sources.get(target.revisionId);
  checkDigest(draft, target.digest ?? undefined);
  return { kind: 'resolve', draft, resolutions, review: sources.reviewOf(target) };
}
