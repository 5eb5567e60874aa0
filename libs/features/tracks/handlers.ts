import { randomUUID } from 'node:crypto';
import { ProblemError } from '#contract/errors.js';
import type { trackOperations } from '#contract/tracks.js';
import type { Handlers } from '#kernel/operations/handlers.js';
import { ANY_CALLER, type ScopeFinder, type ScopeFinders } from '#kernel/operations/scopes.js';
import { covers } from '#kernel/rights/caller.js';
import { checkVersion, nextVersion } from '#kernel/storage/versions.js';
import { pageView } from '#platform/database/paging.js';
import { thePackage } from '#revisions/lookups/scopes.js';
import type { CallerContext } from '../bulk-updates/lookup.js';
import { listDifferences } from './differences.js';
import { trackEntry } from './entries.js';
import { listHotfixes } from './hotfixes.js';
import { getTrack, lackOn, lockTrack, refuse, stageNamed } from './lookup.js';
import { pageAmong } from './pages.js';
import type { TrackRecord } from './records.js';
import { checkHoldsStay, checkNoOverlap, readSpec } from './spec.js';
import { loadFacts, stagesOf, type TrackFacts } from './standing.js';
import {
  openStageGate,
  postStageCheck,
  promoteStage,
  releaseStage,
  settledView,
} from './steering.js';
import { trackStore } from './store.js';
import { memberView, summaryView, trackView } from './views.js';
import { statusesOf, type MemberStatus } from './waits.js';

const itsSource: ScopeFinder<{ name: string }> = async ({ name }, db) =>
  (await getTrack(db, name)).source;

export const trackScopes: ScopeFinders<keyof typeof trackOperations> = {
  saveTrack: ({ source }, db) => thePackage({ ref: source }, db),
  getTrack: itsSource,
  listTracks: ANY_CALLER,
  listTrackMembers: itsSource,
  listTrackDifferences: itsSource,
  listTrackHotfixes: itsSource,
  promoteStage: ANY_CALLER,
  openStageGate: ANY_CALLER,
  postStageCheck: ANY_CALLER,
  releaseStage: ANY_CALLER,
  deleteTrack: itsSource,
};

/** A track says what may enter its packages, so changing it takes the right to edit them all. */
async function checkMayChange(
  { db, caller }: CallerContext,
  track: TrackRecord,
): Promise<TrackFacts> {
  const facts = await loadFacts(db, track);
  for (const stage of stagesOf(facts)) refuse(lackOn(caller, 'edit', track, stage));
  return facts;
}

export const trackHandlers: Handlers<keyof typeof trackOperations> = {
  async saveTrack({ name, version, ...spec }, context) {
    const { db, actor: savedBy, narrowing = null, now: savedAt } = context;
    const taken = new ProblemError('ALREADY_EXISTS', `The name ${name} is taken by another track.`);
    const earlier = await trackStore(db).lock({ name });
    if (earlier && !covers(db.readable, earlier.source)) throw taken;
    checkVersion(`The track ${name}`, earlier, version);
    if (earlier) await checkMayChange(context, earlier);
    const track = {
      id: earlier?.id ?? randomUUID(),
      name,
      ...(await readSpec(db, spec, earlier)),
      ...{ version: await nextVersion(db), reach: db.readable, savedBy, narrowing, savedAt },
    };
    const { members, holds } = await checkMayChange(context, track);
    checkNoOverlap(members);
    checkHoldsStay(track, holds);
    if (earlier) await trackStore(db).update(track);
    else if (!(await trackStore(db).insert(track))) throw taken;
    const stages = spec.stages.map(({ select, ...rule }) => rule);
    context.record([trackEntry(track, 'saved', { gate: spec.gate, stages })]);
    return settledView(context, track);
  },

  getTrack: async ({ name }, context) =>
    trackView(context, await loadFacts(context.db, await getTrack(context.db, name))),

  async listTracks(page, { db }) {
    const tracks = await trackStore(db).list(db.readable, page);
    const holds = await trackStore(db).holds(tracks.items.map(({ id }) => id));
    return pageView(tracks, (track) => summaryView(track, holds));
  },

  async listTrackMembers({ name, stage, state, ...page }, { db }) {
    const stages = stagesOf(await loadFacts(db, await getTrack(db, name)));
    const all: MemberStatus[][] = [];
    for (const each of stage ? [stageNamed(stages, stage)] : stages)
      all.push(await statusesOf(db, each));
    const chosen = all.flat().filter((each) => !state || each.state === state);
    return pageView(await pageAmong(db, chosen, page), memberView);
  },

  listTrackDifferences: listDifferences,
  listTrackHotfixes: listHotfixes,
  promoteStage,
  openStageGate,
  postStageCheck,
  releaseStage,

  async deleteTrack({ name, version }, context) {
    const track = await lockTrack(context.db, name);
    checkVersion(`The track ${name}`, track, version);
    const { holds } = await checkMayChange(context, track);
    await trackStore(context.db).delete(track.id);
    context.record([trackEntry(track, 'deleted')]);
    return summaryView(track, holds);
  },
};
