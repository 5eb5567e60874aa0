/** Deletes what an earlier rollout of a package applied, and the package no longer holds. */
import { describeRef, refOf, type KubeObject, type ObjectRef } from '#core/cluster/manifests.js';
import { asList, asObject, asString } from '#core/schema/openapi.js';
import { FIELD_MANAGER, type CallOptions, type KubeClient, type Query } from '../client.js';
import { ClusterError, hasReason } from '../errors.js';
import { inParallel } from '../parallel.js';
import { groupOf, keyOf, type Entry, type Inventory } from './inventory.js';
import { type ObjectReport, type Report } from './report.js';

/** kpt's two ways to say so. */
const KEEP = [
  ['client.lifecycle.config.k8s.io/deletion', 'detach'],
  ['cli-utils.sigs.k8s.io/on-remove', 'keep'],
] as const;

/** What Kubernetes itself puts in a Namespace. */
const FURNITURE = /^(Event\/|Endpoints\/|ServiceAccount\/default$|ConfigMap\/kube-root-ca\.crt$)/;

export interface Pruning extends CallOptions {
  readonly dryRun?: boolean;
  /** The package that is about to take an object, if one is. */
  readonly claimant?: (target: ObjectRef) => string | undefined;
}

/** `staysListed`: a later rollout looks at it again. */
type Fate = Pick<ObjectReport, 'outcome' | 'message'> & { readonly staysListed?: boolean };

const kept = (message: string, staysListed = false): Fate => ({
  outcome: 'kept',
  message,
  staysListed,
});

/** Deleting one of these deletes all that is in it. */
function isContainer(entry: ObjectRef): boolean {
  const kind = `${groupOf(entry)}/${entry.kind}`;
  return kind === '/Namespace' || kind === 'apiextensions.k8s.io/CustomResourceDefinition';
}

/** A rollout that was cut off knows no uid, so the record of who wrote the object must tell. */
function isOurs({ uid }: Entry, { metadata }: KubeObject): boolean {
  if (uid) return uid === metadata.uid;
  return (asList(metadata.managedFields) ?? []).some(
    (each) => asObject(each)?.manager === FIELD_MANAGER,
  );
}

class Pruner {
  /** By uid. In a dry run, and while they have finalizers, they are still there. */
  readonly #pruned = new Set<string | undefined>();

  constructor(
    private readonly client: KubeClient,
    private readonly options: Pruning,
    private readonly heldByOthers: ReadonlyMap<string, string>,
  ) {}

  /** Nothing for one that is gone already. */
  async settle(entry: Entry): Promise<Fate | undefined> {
    const live = await this.#find(entry);
    if (!live) return undefined;
    const { uid, annotations } = live.metadata;
    const holder = this.heldByOthers.get(keyOf(entry));
    if (holder !== undefined) return kept(`${holder} holds it`);
    if (!isOurs(entry, live)) return kept('someone else has made it');
    const mark = KEEP.find(([key, value]) => annotations?.[key] === value);
    if (mark) return kept(`it is marked ${mark.join(': ')}`);
    const claimant = this.options.claimant?.(entry);
    if (claimant !== undefined) return kept(`it moves to ${claimant}`, true);
    const occupant = isContainer(entry) ? await this.#occupant(live) : undefined;
    if (occupant) return kept(`deleting it would delete ${describeRef(refOf(occupant))}`, true);
    if (!live.metadata.deletionTimestamp)
      await this.client.delete(refOf(live), { ...this.options, uid });
    this.#pruned.add(uid);
    return { outcome: 'pruned' };
  }

  /** The version that it was applied in may no longer be served. */
  async #find(entry: Entry): Promise<KubeObject | undefined> {
    const { client, options } = this;
    try {
      return await client.get(entry, options);
    } catch (error) {
      if (!hasReason(error, 'UnknownKind')) throw error;
      const served = (await client.discovery.resources(options.signal)).find(
        (each) => each.kind === entry.kind && groupOf(each) === groupOf(entry),
      );
      return served && client.get({ ...entry, apiVersion: served.apiVersion }, options);
    }
  }

  async #occupant(container: KubeObject): Promise<KubeObject | undefined> {
    const isNamespace = container.kind === 'Namespace';
    const isOccupant = ({ kind, metadata }: KubeObject): boolean => {
      if (this.#pruned.has(metadata.uid) || metadata.deletionTimestamp) return false;
      return (
        !isNamespace || !(metadata.ownerReferences || FURNITURE.test(`${kind}/${metadata.name}`))
      );
    };
    const queries = isNamespace ? await this.#kindsIn(container) : instancesOf(container);
    const found = await inParallel(queries, async (query) =>
      (await this.client.list(query, this.options)).items.find(isOccupant),
    );
    return found.find(Boolean);
  }

  async #kindsIn({ metadata }: KubeObject): Promise<Query[]> {
    return (await this.client.discovery.resources(this.options.signal))
      .filter(
        ({ isNamespaced, verbs }) =>
          isNamespaced && verbs.includes('list') && verbs.includes('delete'),
      )
      .map(({ apiVersion, kind }) => ({ apiVersion, kind, namespace: metadata.name }));
  }
}

/** The kind that a CRD defines, in each version that it serves. */
export function servedBy(definition: KubeObject): Query[] {
  const spec = asObject(definition.spec);
  const kind = asString(asObject(spec?.names)?.kind) ?? '';
  return (asList(spec?.versions) ?? [])
    .map(asObject)
    .filter((version) => version?.served === true)
    .map((version) => ({
      apiVersion: `${asString(spec?.group)}/${asString(version?.name)}`,
      kind,
    }));
}

const instancesOf = (definition: KubeObject): Query[] => servedBy(definition).slice(0, 1);

/** An object that can't be deleted is an error, and stays in the inventory. */
export async function prune(
  client: KubeClient,
  inventory: Inventory,
  stale: readonly Entry[],
  options: Pruning,
  report: Report,
): Promise<void> {
  const pruner = new Pruner(client, options, await inventory.heldByOthers());
  const settle = async (entry: Entry): Promise<void> => {
    const resource = describeRef(entry);
    const fate = await pruner.settle(entry).catch((error: unknown): Fate => {
      if (!(error instanceof ClusterError) || error.isOutage) throw error;
      const message = `can't be pruned: ${error.message}`;
      report.results.push({ severity: 'error', code: 'PRUNE_FAILED', resource, message });
      return { outcome: 'failed', staysListed: true };
    });
    if (!fate?.staysListed) inventory.entries.delete(keyOf(entry));
    if (!fate) return;
    report.objects.push({
      resource,
      apiVersion: entry.apiVersion,
      outcome: fate.outcome,
      message: fate.message,
    });
  };
  await inParallel(
    stale.filter((entry) => !isContainer(entry)),
    settle,
  );
  await inParallel(stale.filter(isContainer), settle, 1);
}
