/** A removal prunes all that a package's inventory lists, by the rules of any other pruning. */
import { refOf, type Manifest } from '#core/cluster/manifests.js';
import { describeFinding } from '#core/findings.js';

import type { CallOptions, KubeClient } from '../client.js';
import { placesOf } from '../dry-run/package.js';
import { ClusterError } from '../errors.js';
import type { Consent, Deletion } from '../inventory/deletions.js';
import { Holders } from '../inventory/holders.js';
import {
  byKey,
  Inventory,
  objectKey,
  type AppliedRef,
  type InventoryOwner,
} from '../inventory/inventory.js';
import { lacksConsent, prune, type Pruning } from '../inventory/prune.js';
import { errorsIn, type ApplyReport } from '../inventory/report.js';
import type { ApplyOptions } from './apply.js';

export interface RunningObject {
  readonly resource: string;
  /** Only an object that a removal would delete has one. */
  readonly uid: string | null;
  readonly holdsData: boolean;
  /** It says why a removal would leave the object. */
  readonly stays: string | null;
}

async function foresee(
  client: KubeClient,
  entries: readonly AppliedRef[],
  options: Pick<Pruning, 'holders' | 'signal'>,
): Promise<RunningObject[]> {
  const deletions = new Map<string, Deletion>();
  // With the package emptied, every deletion asks for its yes.
  const consent: Consent = (deletion) => Boolean(deletions.set(deletion.resource, deletion));
  const report: ApplyReport = { objects: [], results: [] };
  await prune(client, entries, { ...options, mode: 'foresee', isEmptied: true, consent }, report);
  const [failure] = errorsIn(report);
  if (failure) throw new ClusterError('Forbidden', describeFinding(failure));
  return report.objects.map(({ resource, message = null }) => {
    const { uid = null, holdsData = false } = deletions.get(resource) ?? {};
    return { resource, uid, holdsData, stays: message };
  });
}

/**
 * It gives the package's live objects, and writes nothing. There is no ownership where another tool
 * delivers the manifests.
 */
export async function surveyObjects(
  client: KubeClient,
  manifests: readonly Manifest[],
  ownership: InventoryOwner | undefined,
  call: CallOptions,
): Promise<RunningObject[]> {
  const placed = await placesOf(client, { ...call, delivered: manifests });
  if (!ownership) return foresee(client, placed, call);
  const inventory = await Inventory.load(client, ownership, byKey(client, manifests), call);
  const holders = new Holders(client, inventory, call);
  const unlisted = placed.filter((each) => !inventory.entries.has(objectKey(each)));
  const stays = 'no rollout of this package has made it';
  return [
    ...(await foresee(client, [...inventory.entries.values()], { ...call, holders })),
    ...(await foresee(client, unlisted, call)).map(({ resource }) => {
      return { resource, uid: null, holdsData: false, stays };
    }),
  ];
}

/** It deletes nothing unless every deletion has its yes. The inventory goes last. */
export async function removeObjects(
  client: KubeClient,
  manifests: readonly Manifest[],
  options: Pick<ApplyOptions, keyof InventoryOwner | 'signal' | 'consent' | 'beforeWriting'>,
  report: ApplyReport,
): Promise<void> {
  const { signal, consent } = options;
  const inventory = await Inventory.load(client, options, byKey(client, manifests), { signal });
  const entries = [...inventory.entries.values()];
  const holders = new Holders(client, inventory, { signal });
  const pruning = { signal, consent, holders, isEmptied: true };
  if (await lacksConsent(client, entries, pruning, report)) return;
  await options.beforeWriting?.();
  await prune(client, entries, { ...pruning, mode: 'delete' }, report);
  if (inventory.isStored && errorsIn(report).length === 0)
    await client.delete(refOf(inventory.holder), { signal });
}
