/** The real write of one object, in its mode, and the waits that go with it. */
import { isDeepStrictEqual } from 'node:util';
import { describeRef, refOf, type KubeObject } from '#core/cluster/manifests.js';
import { unmetExpectation } from '#core/rollout/readiness.js';
import { asList, asObject } from '#core/schema/openapi.js';
import type { CallOptions, KubeClient } from '../client.js';
import type { Trial } from '../dry-run.js';
import { ClusterError, tolerating } from '../errors.js';
import { poll } from './poll.js';
import { servedBy } from './prune.js';

const SETTLE_SECONDS = 60;

async function settle(
  object: KubeObject,
  call: CallOptions,
  obstacle: () => Promise<string | undefined>,
): Promise<void> {
  const left = await poll(obstacle, SETTLE_SECONDS, call);
  if (left === undefined) return;
  throw new ClusterError(
    'Timeout',
    `${describeRef(refOf(object))} ${left} after ${SETTLE_SECONDS}s`,
  );
}

function ownership(object: KubeObject | undefined): unknown[] {
  return (asList(object?.metadata.managedFields) ?? []).map((each) => ({
    ...asObject(each),
    time: null,
  }));
}

/** An object that is right already is still applied if that changes which fields are ours. */
export function needsWrite({ manifest: { mode }, outcome, live, result }: Trial): boolean {
  if (outcome !== 'unchanged') return true;
  return mode.startsWith('serverside') && !isDeepStrictEqual(ownership(live), ownership(result));
}

/** Nothing if its mode is `create`, and someone else was first. */
export async function write(
  client: KubeClient,
  trial: Trial,
  call: CallOptions,
): Promise<KubeObject | undefined> {
  const { object, mode } = trial.manifest;
  if (mode === 'create')
    return (await client.create(object, call).catch(tolerating('AlreadyExists')))?.object;
  const target = refOf(object);
  const isReplaced = mode === 'replace' && trial.outcome !== 'created';
  const old = isReplaced ? (trial.live ?? (await client.get(target, call))) : undefined;
  if (old) {
    const { uid } = old.metadata;
    await client.delete(target, { ...call, uid });
    await settle(object, call, async () =>
      (await client.get(target, call))?.metadata.uid === uid ? 'is still being deleted' : undefined,
    );
  }
  // An apply makes the replacement too, so that the next dry run sees a field that was taken out.
  return (await client.apply(object, { ...call, force: mode !== 'serverside' })).object;
}

/** Until it is established, and discovery lists its kind. Gives the reason if it never will be. */
export async function awaitDefinition(
  client: KubeClient,
  definition: KubeObject,
  call: CallOptions,
): Promise<string | undefined> {
  let refusal: string | undefined;
  await settle(definition, call, async () => {
    const live = (await client.get(refOf(definition), call)) ?? definition;
    const has = (condition: string, status: string): boolean =>
      !unmetExpectation(live, { condition, status });
    if (has('NamesAccepted', 'False')) {
      refusal = unmetExpectation(live, { condition: 'NamesAccepted', status: 'True' })?.reason;
      return undefined;
    }
    if (!has('Established', 'True')) return 'is not established';
    for (const type of servedBy(live)) {
      const served = await client.discovery
        .resourceOf(type, call.signal)
        .catch(tolerating('UnknownKind'));
      if (!served) return `is not served in ${type.apiVersion}`;
    }
    return undefined;
  });
  return refusal;
}
