/** A rebase onto another package needs the revision over which the former upstream's edits show. */
import { revisionRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { byId } from '#platform/attempts.js';
import { distinct } from '#platform/distinct.js';
import type { Ancestor } from '../storage/records.js';
import { revisionStore } from '../storage/revisions.js';
import type { PlanBasis } from './basis.js';
import type { Plan } from './plan.js';

/** Where the two lines never meet, the former upstream's edits are those over its own upstream. */
function commonAncestorOf({ formerAncestors, ancestors }: PlanBasis): Ancestor | undefined {
  const packages = new Set(ancestors.map(({ packageId }) => packageId));
  const shared = formerAncestors.findIndex(({ packageId }) => packages.has(packageId));
  return shared === 0 ? undefined : formerAncestors[Math.max(shared, 1)];
}

interface PlanWithBasis {
  readonly plan: Plan;
  readonly basis: PlanBasis;
}

/** It tells the tasks that leave an upstream of the common ancestor. */
export async function withCommonAncestors(
  db: Db,
  planned: readonly PlanWithBasis[],
): Promise<readonly PlanWithBasis[]> {
  const found = planned.map(({ plan: { task }, basis }) =>
    task.name === 'merge' && task.values.mode === 'rebase' ? commonAncestorOf(basis) : undefined,
  );
  const records = byId(await revisionStore(db).get(distinct(found.map((it) => it?.id))));
  return planned.map(({ plan, basis }, index) => {
    const ancestor = found[index];
    const record = ancestor && records.get(ancestor.id);
    if (plan.task.name !== 'merge' || !record) return { plan, basis };
    const task = {
      ...plan.task,
      trees: { ...plan.task.trees, commonAncestor: ancestor.manifest },
      values: { ...plan.task.values, commonAncestorRef: revisionRef(record) },
    };
    return { plan: { ...plan, task }, basis };
  });
}
