/** Whoever may read the source sees its track. Steering a stage takes a role on all of its packages. */
import { ProblemError } from '#contract/errors.js';
import { LEAST_ROLE } from '#contract/permissions.js';
import type { Db } from '#kernel/db.js';
import { isAuthorOf } from '#kernel/rights/author.js';
import { covers, reachOf, type Caller } from '#kernel/rights/caller.js';
import { notFound } from '#platform/input.js';
import type { TrackRecord } from './records.js';
import type { Stage } from './standing.js';
import { trackStore } from './store.js';

function visible(db: Db, name: string, track: TrackRecord | undefined): TrackRecord {
  if (track && covers(db.readable, track.source)) return track;
  throw notFound(`track ${name}`);
}

export async function getTrack(db: Db, name: string): Promise<TrackRecord> {
  return visible(db, name, await trackStore(db).find({ name }));
}

export async function lockTrack(db: Db, name: string): Promise<TrackRecord> {
  return visible(db, name, await trackStore(db).lock({ name }));
}

export function stageNamed(stages: readonly Stage[], name: string): Stage {
  const stage = stages.find((each) => each.name === name);
  if (stage) return stage;
  throw notFound(`stage ${name}: the track has ${stages.map((each) => each.name).join(', ')}`);
}

/** An empty stage takes the role on the source, so that no step is open to every reader. */
export function lackOn(
  caller: Caller,
  permission: 'edit' | 'approve',
  track: TrackRecord,
  { name, packages }: Stage,
): ProblemError | undefined {
  const reach = reachOf(caller, permission);
  const scopes = packages.length > 0 ? packages : [track.source];
  if (scopes.every((each) => covers(reach, each))) return undefined;
  const message = `${caller.name} needs the role ${LEAST_ROLE[permission]} on every package of the stage ${name}.`;
  return new ProblemError('FORBIDDEN', message);
}

/** An automatic stage publishes in its saver's name, so only they or an approver may set it off. */
export function lackToSteer(
  caller: Caller,
  track: TrackRecord,
  stage: Stage,
  setOff: readonly Stage[],
): ProblemError | undefined {
  const isSaver = isAuthorOf(caller, { ...track, actor: track.savedBy });
  const publishing = setOff.filter((it) => !isSaver && it.automatic && it.until === 'Published');
  return [
    lackOn(caller, 'edit', track, stage),
    ...publishing.map((each) => lackOn(caller, 'approve', track, each)),
  ].find(Boolean);
}

export function stagesAfter(stages: readonly Stage[], stage: Stage): Stage[] {
  return stages.filter(({ previous }) => previous === stage);
}

export function refuse(problem: ProblemError | undefined): void {
  if (problem) throw problem;
}
