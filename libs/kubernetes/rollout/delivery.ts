/** Whether another tool, such as Flux, has brought a package to its cluster. Nothing is written. */
import { describeRef, refOf } from '#core/cluster/manifests.js';
import { differsOnlyInVariables } from '#core/cluster/variables.js';
import { type Plan } from '#core/rollout/plan.js';
import type { CallOptions, KubeClient } from '../client.js';
import { dryRun, type Outcome, type Trial } from '../dry-run.js';
import { errorsIn, type Report } from './report.js';

/** The other tool fills in variables, so an object that holds one is never there to the letter. */
function outcomeOf({ outcome, live, result }: Trial): Outcome {
  const isFilledIn =
    outcome === 'changed' && live && result && differsOnlyInVariables(live, result);
  return isFilledIn ? 'unchanged' : outcome;
}

/**
 * An object that isn't yet as the package has it, if there is one. Without this, the health of the
 * revision before would pass for this one's.
 */
export async function awaitedObject(
  client: KubeClient,
  plan: Plan,
  call: CallOptions,
  report: Report,
): Promise<string | undefined> {
  const trials = await dryRun(client, plan.stages.flat(), { ...call, isExternal: true });
  for (const trial of trials) {
    const { manifest, findings } = trial;
    const outcome = outcomeOf(trial);
    const { object, resource } = manifest;
    const [error] = errorsIn({ results: findings });
    const isAwaited = outcome !== 'unchanged' && outcome !== 'unchecked';
    const difference = outcome === 'created' ? 'it does not exist' : 'it differs';
    report.objects.push({
      resource: describeRef(refOf(object)),
      apiVersion: object.apiVersion,
      file: resource.file,
      outcome: isAwaited ? 'skipped' : outcome,
      message: isAwaited ? (error?.message ?? difference) : undefined,
    });
  }
  const awaited = report.objects.find(({ outcome }) => outcome === 'skipped');
  return awaited && `${awaited.resource}: ${awaited.message}`;
}
