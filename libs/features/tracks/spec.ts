/** A track is stored with ids where its spec has names, and shown with the names of today. */
import { HIDDEN_REF } from '#contract/phrases.js';
import { SOURCE_STAGE, type StageRule, type TrackSpec } from '#contract/tracks.js';
import { packageRef, revisionRef, type PackageKey } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { covers, enters } from '#kernel/rights/caller.js';
import { byId } from '#platform/attempts.js';
import { invalidInput } from '#platform/input.js';
import { getPackage, getPublished, parsePackageRef } from '#revisions/lookups/lookup.js';
import { packageFilterOf, requirementsOf } from '#revisions/lookups/package-filter.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { checkHeld } from '#revisions/writes/placement.js';
import { checkGateRule } from '../bulk-updates/gate.js';
import { findCandidates } from '../bulk-updates/selection.js';
import type { StoredSelector, StoredStage } from './entities.js';
import { versionName } from './entries.js';
import { memberStore } from './member-store.js';
import type { HoldRecord, Member, TrackRecord } from './records.js';

type Definition = Pick<TrackRecord, 'source' | 'sourceId' | 'start' | 'gate' | 'stages'>;

async function readSelector(
  db: Db,
  path: string,
  select: StageRule['select'],
  sourceId: string,
): Promise<StoredSelector> {
  const { repository, labelSelector, names } = select;
  if (!Object.values(select).some(Boolean))
    throw invalidInput(path, 'give a repository, labelSelector, upstream or names');
  requirementsOf(labelSelector ?? '', `${path}.labelSelector`);
  const { upstreamId, upstreamPackageId } = await packageFilterOf(db, select);
  const narrowing = { labelSelector, upstreamId, upstreamPackageId };
  if (!names) return { repository, ...narrowing };
  const packageIds = (await findCandidates(db, { repository, names })).map(({ id }) => id);
  if (packageIds.includes(sourceId))
    throw invalidInput(`${path}.names`, 'names the source, which is in no stage');
  return { ...narrowing, packageIds };
}

async function readStages(db: Db, spec: TrackSpec, sourceId: string): Promise<StoredStage[]> {
  const stages: StoredStage[] = [];
  for (const [index, stage] of spec.stages.entries()) {
    const path = `stages.${index}`;
    if (stage.name === SOURCE_STAGE)
      throw invalidInput(`${path}.name`, `${SOURCE_STAGE} stands for the track's source`);
    if (stages.some(({ name }) => name === stage.name))
      throw invalidInput(`${path}.name`, `an earlier stage is named ${stage.name}`);
    checkGateRule(`${path}.gate`, stage.gate);
    const select = await readSelector(db, `${path}.select`, stage.select, sourceId);
    stages.push({ ...stage, select });
  }
  return stages;
}

export async function readSpec(
  db: Db,
  spec: TrackSpec,
  earlier?: TrackRecord,
): Promise<Definition> {
  const {
    id: sourceId,
    repository,
    package: name,
  } = await getPackage(db, parsePackageRef(spec.source));
  if (earlier && earlier.sourceId !== sourceId) {
    const advice = 'Make another track for another source';
    throw invalidInput('source', `must stay ${packageRef(earlier.source)}. ${advice}`);
  }
  const latest = await getPublished(db, spec.source);
  const start = spec.start === undefined ? undefined : await getPublished(db, spec.start);
  if (start && start.packageId !== sourceId)
    throw invalidInput('start', `must be a revision of ${spec.source}`);
  // A deletion of these then waits for this track, and sees it.
  const needed = [latest.id, (start ?? latest).id];
  checkHeld(needed, await revisionStore(db).hold(needed));
  checkGateRule('gate', spec.gate);
  const { id: latestId, digest: latestDigest } = latest;
  const latestNumber = latest.number ?? 0;
  return {
    sourceId,
    source: { id: sourceId, repository, package: name, latestId, latestNumber, latestDigest },
    start: start?.number ?? earlier?.start ?? latestNumber,
    gate: spec.gate ?? {},
    stages: await readStages(db, spec, sourceId),
  };
}

export function checkNoOverlap(members: readonly Member[]): void {
  const shared = members.find(({ matches }) => matches.length > 1);
  if (!shared) return;
  const message = `${shared.matches.join(' and ')} select ${packageRef(shared)}, and a package is in one stage at most`;
  throw invalidInput('stages', message);
}

/** A hold goes by its stage's name, and must end only by a release. */
export function checkHoldsStay({ stages }: TrackRecord, holds: readonly HoldRecord[]): void {
  const names = [SOURCE_STAGE, ...stages.map(({ name }) => name)];
  const lost = holds.find(({ stage }) => !names.includes(stage));
  if (lost)
    throw invalidInput(
      'stages',
      `${lost.stage} is held. Release it before you remove or rename it`,
    );
}

/** An upstream that has been deleted shows as its id, since without it the stage would take more. */
export async function specOf(db: Db, track: TrackRecord): Promise<TrackSpec> {
  const selectors = track.stages.map(({ select }) => select);
  const packages = byId(
    await memberStore(db).packagesById(
      selectors.flatMap((it) => [it.upstreamPackageId ?? [], it.packageIds ?? []].flat()),
    ),
  );
  const revisions = byId(
    await revisionStore(db).get(selectors.flatMap((it) => it.upstreamId ?? [])),
  );
  const shown = <Key extends PackageKey>(key: Key, refOf: (key: Key) => string): string =>
    covers(db.readable, key) ? refOf(key) : HIDDEN_REF;
  const upstreamOf = ({ upstreamId, upstreamPackageId }: StoredSelector): string | undefined => {
    const [revision, pkg] = [
      revisions.get(upstreamId ?? ''),
      packages.get(upstreamPackageId ?? ''),
    ];
    if (revision) return shown(revision, revisionRef);
    return pkg ? shown(pkg, packageRef) : (upstreamId ?? upstreamPackageId);
  };
  const stages = track.stages.map(({ select, ...stage }) => {
    const { repository, labelSelector, packageIds } = select;
    const named = packageIds?.flatMap((id) => packages.get(id) ?? []);
    return {
      ...stage,
      select: {
        repository: repository && (enters(db.readable, repository) ? repository : HIDDEN_REF),
        labelSelector,
        upstream: upstreamOf(select),
        names: named && [...new Set(named.map((each) => shown(each, packageRef)))],
      },
    };
  });
  const source = packageRef(track.source);
  const gate = Object.keys(track.gate).length > 0 ? track.gate : undefined;
  return { source, start: `${source}@${versionName(track.start)}`, gate, stages };
}
