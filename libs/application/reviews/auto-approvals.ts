import type { AutoApproval } from '#core/lifecycle/approval.js';
import type { AutoApprover, ProposedChange } from '#core/lifecycle/auto-approval.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { byId, known } from '../attempts.js';
import type { RevisionRecord } from '../ports/records.js';
import type { Tables } from '../ports/store.js';
import { loadAutoApprover } from './rule.js';
import type { LabelHistory } from './ports.js';

function changeOf(revision: RevisionRecord, labels: LabelHistory): ProposedChange {
  const { changedPaths } = revision.render;
  return {
    origin: revision.edited ? 'edit' : revision.origin,
    name: revision.package,
    upstream: revision.upstream ? packageRef(revision.upstream) : '',
    changes: changedPaths.isComplete ? changedPaths.places : undefined,
    conflicts: revision.conflicts,
    labels: {
      published: labels.publishedLabels,
      current: revision.latestId === null ? undefined : labels.labels,
      proposed: revision.labels,
    },
  };
}

/** By id, for the unpublished ones whose rule has an expression. */
export async function judgeAutomatically(
  tables: Tables,
  revisions: readonly RevisionRecord[],
): Promise<Map<string, AutoApproval>> {
  const candidates = revisions.flatMap((revision) => {
    const expression = revision.approvalRule.autoApprove;
    return expression !== null && revision.number === null ? [{ revision, expression }] : [];
  });
  const labels = byId(
    await tables.reviews.labels(candidates.map((each) => each.revision.packageId)),
  );
  const approvers = new Map<string, AutoApprover>();
  for (const expression of new Set(candidates.map((each) => each.expression))) {
    approvers.set(expression, await loadAutoApprover(expression));
  }
  return new Map(
    candidates.map(({ revision, expression }) => {
      const change = changeOf(revision, known(labels, revision.packageId));
      return [revision.id, known(approvers, expression)(change)];
    }),
  );
}
