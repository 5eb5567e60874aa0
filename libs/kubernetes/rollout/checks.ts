/** One look at whether a check holds. Whoever calls it decides when to look again. */
import { describeRef, type ObjectRef } from '#core/cluster/manifests.js';
import { withoutSecrets } from '#core/cluster/secrets.js';
import type { Finding } from '#core/findings.js';
import type { Plan, Probe } from '#core/rollout/plan.js';
import { unfinishedRollout, unmetExpectation, type Unready } from '#core/rollout/readiness.js';
import type { CallOptions, KubeClient } from '../client.js';
import { tolerating } from '../errors.js';
import { shortened } from '../findings.js';
import { inParallel } from '../parallel.js';

/** So that a try which begins near the deadline can still end, and say why it failed. */
const SHORTEST_RUN_SECONDS = 10;

export type ExecProbe = Extract<Probe, { type: 'exec' }>;

/** Runs the command with these variables set, for that long at most. Gives why it failed. */
export type Exec = (
  probe: ExecProbe,
  variables: { readonly NAMESPACE: string; readonly CONTEXT: string },
  seconds: number,
) => Promise<Unready | undefined>;

export interface Looking extends CallOptions {
  readonly exec: Exec;
  /** When the check's time is up. */
  readonly deadline: number;
  /** For the values of its Secrets, which a command may print. */
  readonly plan: () => Plan | Promise<Plan>;
}

/** Of the first object that isn't ready. A cluster that can't be read throws. */
async function lookAtObjects(
  client: KubeClient,
  probe: Exclude<Probe, ExecProbe>,
  call: CallOptions,
): Promise<Unready | undefined> {
  const look = async (target: ObjectRef): Promise<Unready | undefined> => {
    const live = await client.get(target, call).catch(tolerating('UnknownKind'));
    let unready: Unready | undefined = { reason: 'it does not exist' };
    if (live)
      unready =
        probe.type === 'wait' ? unmetExpectation(live, probe.expected) : unfinishedRollout(live);
    return unready && { ...unready, reason: `${describeRef(target)}: ${unready.reason}` };
  };
  const found = await inParallel(probe.targets, look);
  return found.find((each) => each?.isFinal) ?? found.find(Boolean);
}

export async function look(
  client: KubeClient,
  probe: Probe,
  looking: Looking,
): Promise<Unready | undefined> {
  const { exec, deadline, signal } = looking;
  if (probe.type !== 'exec') return lookAtObjects(client, probe, { signal });
  const { namespace, context } = client.connection;
  const seconds = Math.max(SHORTEST_RUN_SECONDS, Math.ceil((deadline - Date.now()) / 1000));
  const unready = await exec(
    probe,
    { NAMESPACE: probe.namespace ?? namespace, CONTEXT: context },
    seconds,
  );
  if (!unready) return undefined;
  const objects = (await looking.plan()).stages.flat().map(({ object }) => object);
  return { ...unready, reason: shortened(withoutSecrets(unready.reason, objects)) };
}

export function checkFailure(
  { name, timeoutSeconds, place }: Probe,
  { reason, isFinal }: Unready,
): Finding {
  const message = `the check "${name}" ${isFinal ? 'failed' : `did not pass in ${timeoutSeconds}s`}: ${reason}`;
  return { severity: 'error', code: 'CHECK_FAILED', ...place, message };
}
