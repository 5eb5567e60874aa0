/** A stored plan for a draft holds only where its long manifests differ from the draft's own. */
import { revisionRef } from '#core/lifecycle/refs.js';
import { checkVersion } from '#kernel/storage/versions.js';
import { isDifference, pack, unpack, type Packed } from '#platform/contents/differences.js';
import type { Manifest } from '#platform/contents/manifest.js';
import { mapTrees } from '#platform/engine/tasks.js';
import { getRevision } from '../lookups/lookup.js';
import type { RevisionFiles } from '../storage/records.js';
import { isDraftUpdate, type Plan } from './plan.js';
import type { Snapshot } from './snapshot.js';

function basesIn({ manifest, lastRendered }: RevisionFiles): Manifest[] {
  return lastRendered ? [manifest, lastRendered] : [manifest];
}

export function packPlan(plan: Plan, snapshot: Snapshot): object {
  const draft = isDraftUpdate(plan.target) && snapshot.findFiles(plan.target.id);
  if (!draft) return plan;
  const task = mapTrees(plan.task, (manifest: Manifest) => {
    // Where the render changes nothing more, this process's next read of the draft finds it.
    snapshot.db.manifestCache.keep(manifest);
    return pack(manifest, basesIn(draft));
  });
  return { ...plan, task };
}

/** It refuses a plan whose draft has changed, as the commit would. */
export async function unpackPlan(stored: object, snapshot: Snapshot): Promise<Plan> {
  const { task, target } = stored as Plan;
  if (!isDraftUpdate(target) || !Object.values(task.trees).some(isDifference))
    return stored as Plan;
  await snapshot.load([{ files: [target.id] }]);
  const draft = snapshot.filesOf(target.id);
  if (draft.version !== target.version)
    checkVersion(revisionRef(await getRevision(snapshot.db, draft.id)), draft, target.version);
  const whole = mapTrees(task, (packed: Packed) => unpack(packed, basesIn(draft)));
  return { ...stored, task: whole } as Plan;
}
