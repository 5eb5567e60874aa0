/** Makes the workload's sites in this process, through the service's own batch functions. */
import type { Input, OperationName } from '#contract/operations.js';
import type { File } from '#contract/revisions.js';
import type { Storage } from '#kernel/storage.js';
import { administrator } from '#kernel/rights/caller.js';
import { blobStore } from '#kernel/storage/blobs.js';
import { transact } from '#kernel/transaction.js';
import { itemAt, only, type Attempt } from '#platform/attempts.js';
import { hashesOf, type Contents, type Manifest } from '#platform/contents/manifest.js';
import type { Settings } from '#platform/settings.js';
import { slices } from '#platform/slices.js';
import { SETTINGS } from '#platform/tokens.js';
import { getManifest, getPublished } from '#revisions/lookups/lookup.js';
import { encodeFiles, patchSome, type Submission } from '#revisions/lookups/transfer.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import { commitDrafts } from '#revisions/writes/commit.js';
import { computePlans } from '#revisions/writes/compute.js';
import type { DraftUpdate } from '#revisions/writes/drafts.js';
import type { Placement } from '#revisions/writes/placement.js';
import { pointerTo } from '#revisions/writes/plan-upstreams.js';
import { updateOf, type Plan } from '#revisions/writes/plan.js';
import type { OpenService } from '#server/server.module.js';
import type { BlueprintVersion } from '../workload.js';
import { filesOf, sitesAtOnce, textsOf, type Fleet } from './fleet.js';
import { WEBAPP } from './webapp.js';

const AUTHOR = { actor: 'admin', requestId: 'set-up' };

export interface FleetPlan {
  /** The repository of the blueprint. */
  readonly blueprints: string;
  readonly repository: string;
  readonly sites: number;
  /** It is examples/webapp unless given. */
  readonly fleet?: Fleet;
}

function all<T>(attempts: readonly Attempt<T>[]): T[] {
  return attempts.map((each) => only([each]));
}

export function blueprintFiles(version: BlueprintVersion): File[] {
  return filesOf(WEBAPP.releases[version]);
}

function edited(fleet: Fleet, site: number, manifest: Manifest, contents: Contents): Submission {
  const clone = textsOf(encodeFiles(manifest, contents));
  return patchSome(manifest, filesOf(fleet.edit(site, clone)), []);
}

function commit(
  storage: Storage,
  drafts: Parameters<typeof commitDrafts>[1],
  contents: Contents,
  until: 'Draft' | 'Published',
): Promise<RevisionRecord[]> {
  return transact(storage, AUTHOR, async (transaction) => {
    const acting = { ...transaction, caller: administrator(AUTHOR.actor) };
    const committed = await commitDrafts(acting, drafts, contents, { until });
    return committed.map(({ revision, refusal }) => {
      if (!revision) throw refusal;
      if (refusal) throw refusal;
      return revision;
    });
  });
}

/** Clones, edits and publishes as a person does, so that each site has the blame of a real one. */
async function addSites(
  { storage, engines: { interactive: engine }, context }: OpenService,
  { blueprints, repository, fleet = WEBAPP }: FleetPlan,
  sites: readonly number[],
): Promise<void> {
  const { db } = storage;
  const { publicUrl } = context.get<Settings>(SETTINGS);
  const blueprint = await getPublished(db, `${blueprints}/${fleet.name}@v1`);
  const upstream = await getManifest(db, blueprint.id);
  const pointer = pointerTo(publicUrl, blueprint);
  const lineage = { origin: 'clone', parentId: null, upstreamId: blueprint.id } as const;
  const clones = sites.map((site): Plan<Placement> => {
    const name = `site-${site}`;
    const values = { pointer, package: name, deployment: true, context: {} };
    const labels = { tier: site % 10 === 1 ? 'canary' : 'edge' };
    const target = { repository, package: name, workspace: 'first', labels, ...lineage };
    return { task: { name: 'clone', trees: { upstream }, values }, target };
  });
  const cloned = await computePlans({ db, engine }, clones);
  const uploads = new Map([
    ...(await blobStore(db).read(hashesOf([upstream]))),
    ...cloned.contents,
  ]);
  const drafts = await commit(storage, all(cloned.drafts), cloned.contents, 'Draft');
  const writes = all(cloned.drafts).map(({ manifest: previous }, index): Plan<DraftUpdate> => {
    const submission = edited(fleet, sites[index] ?? 0, previous, uploads);
    for (const [hash, bytes] of submission.uploads) uploads.set(hash, bytes);
    return {
      task: { name: 'write', trees: { files: submission.manifest, previous }, values: {} },
      target: updateOf(itemAt(drafts, index), 'edited'),
    };
  });
  const written = await computePlans({ db, engine }, writes, uploads);
  await commit(storage, all(written.drafts), written.contents, 'Published');
}

/** Publishes both versions of the blueprint, and the sites as edited clones of v1. Needs jobs to run. */
export async function seedFleet(service: OpenService, plan: FleetPlan): Promise<void> {
  const { fleet = WEBAPP } = plan;
  const call = { caller: administrator(AUTHOR.actor), requestId: AUTHOR.requestId };
  const execute = async <K extends OperationName>(name: K, input: Input<K>): Promise<void> => {
    const { done } = await service.executor.execute(name, input, call);
    if (!done) throw new Error(`${name} did not finish`);
  };
  await execute('createRepository', { name: plan.blueprints });
  await execute('createRepository', { name: plan.repository, deployment: true });
  for (const version of ['v1', 'v2'] as const) {
    const place = { repository: plan.blueprints, package: fleet.name, workspace: `to-${version}` };
    await execute('createRevision', { ...place, files: filesOf(fleet.releases[version]) });
    const id = `${plan.blueprints}/${fleet.name}@${place.workspace}`;
    await execute('proposeRevision', { id });
    await execute('approveRevision', { id });
  }
  const batches = slices([...Array(plan.sites).keys()], sitesAtOnce(fleet, 100)).values();
  const lane = async (): Promise<void> => {
    for (const sites of batches) await addSites(service, plan, sites);
  };
  await Promise.all([lane(), lane(), lane()]);
}
