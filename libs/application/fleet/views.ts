import type { BulkGroup } from '#contract/bulk-groups.js';
import type { BulkTarget, BulkUpdate } from '#contract/bulk-updates.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { linkTo } from '../views.js';
import type { GroupRecord, ListedTarget, UpdateRecord } from './ports.js';

export function updateView(update: UpdateRecord): BulkUpdate {
  const { asked, title, until, workspace, expect, undoes } = update.settings;
  const { message, note, waiting, counts, leftOut, maxFailures, undoneBy } = update.progress;
  const { waves, wave } = update.progress;
  return {
    id: update.id,
    state: update.state,
    message: message ?? note,
    waiting,
    counts,
    leftOut,
    title,
    ...asked,
    until,
    workspace,
    expect,
    maxFailures,
    waves: waves.map((each) => ({ ...each, started: each.number <= wave })),
    undoes,
    undoneBy,
    createdBy: update.actor,
    createdAt: update.createdAt.toISOString(),
    finishedAt: update.finishedAt?.toISOString() ?? null,
  };
}

export function targetView(target: ListedTarget): BulkTarget {
  const { wave, outcome, reason, revision, revisionId, lifecycle, digest } = target;
  return {
    package: packageRef(target),
    wave,
    outcome,
    reason,
    revision: revision && linkTo(revision),
    lifecycle: revisionId === null ? null : (lifecycle ?? 'Deleted'),
    digest,
    group: target.groupKey,
    values: target.placeholders,
  };
}

export function groupView({ change, ...group }: GroupRecord): BulkGroup {
  const { differences, conflicts, findings } = change;
  return {
    ...group,
    differences: [...differences],
    conflicts: [...conflicts],
    findings: [...findings],
  };
}
