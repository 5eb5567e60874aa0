/** A carry merges the change between two revisions of one package into another package. */
import { ProblemError } from '#contract/errors.js';
import { UPGRADE } from '#contract/phrases.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { may } from '#kernel/rights/caller.js';
import type { Manifest } from '#platform/contents/manifest.js';
import type { Task } from '#platform/engine/tasks.js';
import type { RevisionRecord } from '../storage/records.js';
import type { CarriedChange, CarryIntent } from './intents.js';
import { checkMayReadUpstream, comesFrom, pointerTo } from './plan-upstreams.js';
import { badLineage, type Planner } from './plan.js';
import type { Snapshot } from './snapshot.js';

/**
 * Tells what becomes of the source's own move to another upstream revision. A sibling that is
 * behind follows it. One that is not, and the upstream itself, have no need of it. To any other
 * package it is a change like the rest.
 */
function upgradeFor(
  { from, to }: CarriedChange,
  local: RevisionRecord,
  snapshot: Snapshot,
): 'followed' | 'leftOut' | 'carried' {
  if (from.upstreamId === to.upstreamId || to.upstreamId === null) return 'carried';
  const [next, own] = [to.upstreamId, local.upstreamId].map((id) => snapshot.lineOf(id)[0]);
  if (comesFrom(snapshot, to.upstreamId, local)) return 'leftOut';
  if (own && own.id === from.upstreamId) return 'followed';
  if (!own || own.packageId !== next?.packageId) return 'carried';
  return (own.number ?? Infinity) < (next.number ?? 0) ? 'followed' : 'leftOut';
}

export const carryPlanner: Planner<CarryIntent> = {
  needs: ({ local, from, to }) => ({
    files: [local.id, from.id, to.id, from.upstreamId],
    ancestry: [to.upstreamId, local.upstreamId],
  }),
  plan(intent, { snapshot, caller, publicUrl }) {
    const { destination, local, from, to, onConflict = 'local', review, skipUnchanged } = intent;
    if (!may(caller, 'read', to))
      throw new ProblemError('FORBIDDEN', `${caller.name} can't read the source.`);
    if (to.packageId === local.packageId)
      throw badLineage(
        `${packageRef(local)} is the source itself. To go back to one of its revisions, roll back.`,
      );
    const upgrade = upgradeFor(intent, local, snapshot);
    const isChosen = intent.only?.includes(UPGRADE) ?? true;
    const upstream = upgrade === 'followed' && isChosen ? intent.toUpstream : undefined;
    if (upstream) checkMayReadUpstream(caller, upstream);
    const treeOf = (id: string | null): Manifest | undefined =>
      id === null ? undefined : snapshot.manifestOf(id);
    const task: Task<'carry'> = {
      name: 'carry',
      trees: {
        local: snapshot.manifestOf(local.id),
        from: snapshot.manifestOf(from.id),
        to: snapshot.manifestOf(to.id),
        fromUpstream: treeOf(from.upstreamId),
        toUpstream: treeOf(to.upstreamId),
        base: upstream && treeOf(local.upstreamId),
        upstream: upstream && treeOf(upstream.id),
      },
      values: {
        blames: { from: snapshot.filesOf(from.id).blame, to: snapshot.filesOf(to.id).blame },
        sourceId: to.id,
        leavesUpgradeOut: upgrade !== 'carried',
        only: intent.only?.filter((id) => id !== UPGRADE),
        pointer: upstream && pointerTo(publicUrl, upstream),
        onConflict,
        review,
      },
    };
    const lineage = { parentId: local.id, upstreamId: upstream?.id ?? local.upstreamId };
    const carried = { carriedFromId: from.id, carriedToId: to.id };
    return {
      task,
      target: { ...destination, origin: 'carry', ...lineage, ...carried },
      sideIds: {
        base: upstream && snapshot.sideId(local.upstreamId),
        upstream: upstream && snapshot.sideId(upstream.id),
        local: snapshot.sideId(local.id),
      },
      skipUnchanged,
      mayLift: may(caller, 'administer', local),
    };
  },
};
