import type { Retirement } from '#contract/revisions.js';
import { packageRef, type PackageKey } from '#core/lifecycle/refs.js';
import type { RetirementPlan, RetirementState } from '../storage/values.js';

function fateOfObjects({ removesObjects, cluster, isExternal, unknown }: RetirementPlan): string {
  if (cluster === null) return 'It goes to no cluster, but a tool that reads git follows it.';
  if (isExternal)
    return `The tool that delivers it from git may then prune its objects in ${cluster}.`;
  if (!removesObjects)
    return `Its objects stay in ${cluster}, and Stemma no longer looks after them.`;
  const later =
    unknown === null ? '' : ' They are not known, so the rollout will stop for a yes to them.';
  return `Its objects are first taken out of ${cluster}.${later}`;
}

export function retirementView(
  key: PackageKey,
  { plan, stage, confirmations }: RetirementState,
): Retirement {
  const { isExternal, running, ...shown } = plan;
  const confirmed = new Set<string | null>(confirmations.map(({ uid }) => uid));
  const { length } = plan.revisions;
  const revisions = length === 1 ? 'its only revision' : `all ${length} of its revisions`;
  return {
    ...shown,
    message: `Retiring ${packageRef(key)} deletes ${revisions}, and takes it out of git. ${fateOfObjects(plan)}`,
    stage,
    running: running.map((object) => ({ ...object, confirmed: confirmed.has(object.uid) })),
  };
}
