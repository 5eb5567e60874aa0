/** What a move can't keep right stands in its way. Each message gives the reason and the way on. */
import { ProblemError } from '#contract/errors.js';
import { ACCEPTABLE_OBSTACLES, type MoveObstacle } from '#contract/moves.js';
import { packageRef, revisionRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { covers, type Caller } from '#kernel/rights/caller.js';
import { freezeOver } from '#revisions/rules/freezes.js';
import { endedWaivers } from '#revisions/rules/waivers.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { bindingStore } from '../bindings/store.js';
import { CLUSTER_LABEL, loadDestinations } from '../clusters/destinations.js';
import type { GivenCluster } from '../clusters/records.js';
import { remoteStore } from '../remotes/store.js';
import { OPEN_STATES } from '../rollouts/records.js';
import { revisionOf } from '../rollouts/start.js';
import { rolloutStore } from '../rollouts/store.js';
import { givesSameVariants } from '../variant-sets/following.js';
import { variantStore } from '../variant-sets/store.js';
import { setRef } from '../variant-sets/views.js';
import { escapedRule, unmetRule } from './admission.js';
import type { Move } from './move.js';
import { moveStore } from './store.js';

type Finder = (db: Db, move: Move, mover: Caller) => Promise<string | undefined>;

const takenName: Finder = async (db, { pkg, to }) => {
  const other = await moveStore(db).overlapping(to, pkg.id);
  if (!other) return undefined;
  if (other.package === to.package) return `${packageRef(to)} exists already. Choose another name.`;
  const named = covers(db.readable, other) ? packageRef(other) : 'another package';
  return `${packageRef(to)} would overlap ${named}: one package can't lie inside another.`;
};

const tiedRepository: Finder = async (db, { pkg, to }) => {
  const [tied] = await remoteStore(db).statuses([pkg.repository, to.repository]);
  return (
    tied &&
    `${tied.repository} is tied to a git remote, whose tags and branches go by the package's path. Untie it first, or clone the package.`
  );
};

const freeze: Finder = (_, { latest, destination: { name, freezes } }) => {
  const frozen = latest && (freezeOver(latest) ?? freezeOver({ repository: name, freezes }));
  return Promise.resolve(
    frozen ? `${frozen.message} Move it when the freeze has ended.` : undefined,
  );
};

const endedWaiver: Finder = (_, { latest }) => {
  const [ended] = latest ? endedWaivers(latest) : [];
  return Promise.resolve(
    ended &&
      `It holds ${ended.path} of ${ended.resource} by a waiver that has ended. Publish the locked value's return first.`,
  );
};

const proposedDeletion: Finder = (_, { revisions }) => {
  const doomed = revisions.find(({ lifecycle }) => lifecycle === 'DeletionProposed');
  return Promise.resolve(
    doomed && `${revisionRef(doomed)} is proposed for deletion. Decide or withdraw that first.`,
  );
};

/** It gives the cluster that the package goes to now, and the one that it would go to. */
async function clustersOf(db: Db, { pkg, to }: Move): Promise<(GivenCluster | undefined)[]> {
  const destinationOf = await loadDestinations(db, [pkg, to]);
  return [pkg, { ...to, labels: pkg.labels }]
    .map(destinationOf)
    .map((cluster) => (cluster instanceof ProblemError ? undefined : cluster));
}

const otherCluster: Finder = async (db, move) => {
  const [here, there] = await clustersOf(db, move);
  if (!here || here.name === there?.name) return undefined;
  const { repository } = move.to;
  return `It goes to the cluster ${here.name}, and in ${repository} it would go to ${there?.name ?? 'none'}, which leaves its objects behind. Have ${here.name} given to ${repository}, and label the package ${CLUSTER_LABEL}=${here.name}. To change clusters, clone it there and retire this one.`;
};

const deliveryByGit: Finder = async (db, move) => {
  const cluster = (await clustersOf(db, move)).find((each) => each?.delivery === 'external');
  return (
    move.latest &&
    cluster &&
    `Another tool delivers to ${cluster.name} from git. It may prune what leaves the old path, and apply what appears at the new one. Suspend it or pin it to the latest tag, and point it at the new path after the move.`
  );
};

const openRollout: Finder = async (db, { pkg }) => {
  const [rollout] = await rolloutStore(db).latestOf([pkg]);
  if (!rollout || !OPEN_STATES.includes(rollout.state)) return undefined;
  return `The rollout of ${revisionOf(rollout)} is ${rollout.state}. Wait for it, or cancel it.`;
};

const unfinishedUpdate: Finder = async (db, { pkg }) => {
  const [id] = await moveStore(db).unfinishedUpdates(pkg);
  return id && `The bulk update ${id} has yet to finish with it. Wait for that, or cancel it.`;
};

const managingSet: Finder = async (db, { pkg, to }) => {
  const [claim] = await variantStore(db).claims([pkg, to]);
  return (
    claim &&
    `A variant set manages ${packageRef(claim)}, and goes by its name. Take that target out of the set first, and let the set leave its package.`
  );
};

const followingSet: Finder = async (db, { followers, to }) => {
  for (const set of followers) {
    if (await givesSameVariants(db, set, to)) continue;
    const named = covers(db.readable, set) ? `The variant set ${setRef(set)}` : 'A variant set';
    return `${named} has it as its upstream, and would give other variants under the new name. Name their packages in its targets first.`;
  }
  return undefined;
};

const writingSource: Finder = async (db, { pkg, to }) => {
  const [key] = await revisionStore(db).vendoredAmong([pkg, to]);
  return (
    key &&
    `A source writes ${packageRef(key)}, and goes by its name. Delete that source first, and save it under the new name after the move.`
  );
};

const readers: Finder = async (db, { pkg, to }) => {
  const { length } = await bindingStore(db).readersOf(pkg);
  if (length === 0) return undefined;
  const who = length === 1 ? 'A package binds' : `${length} packages bind`;
  return `${who} to it by its name. After the move the bound values stay as they are, until each binding names ${packageRef(to)}.`;
};

const FINDERS: readonly (readonly [MoveObstacle['kind'], Finder])[] = [
  ['name', takenName],
  ['remote', tiedRepository],
  ['policy', endedWaiver],
  ['freeze', freeze],
  ['deletion', proposedDeletion],
  ['approval', (db, move, mover) => unmetRule(db, mover, move)],
  ['approval', (_, move, mover) => Promise.resolve(escapedRule(mover, move))],
  ['cluster', otherCluster],
  ['rollout', openRollout],
  ['bulk-update', unfinishedUpdate],
  ['variant-set', managingSet],
  ['variant-set', followingSet],
  ['source', writingSource],
  ['delivery', deliveryByGit],
  ['bindings', readers],
];

/** The policy needs the engine, so the caller has asked about that already. */
export async function obstaclesTo(
  db: Db,
  move: Move,
  mover: Caller,
  unmetPolicy: string | undefined,
): Promise<MoveObstacle[]> {
  const found: (readonly [MoveObstacle['kind'], string | undefined])[] = [['policy', unmetPolicy]];
  for (const [kind, find] of FINDERS) found.push([kind, await find(db, move, mover)]);
  return found.flatMap(([kind, message]) =>
    message ? { kind, message, acceptable: ACCEPTABLE_OBSTACLES.some((it) => it === kind) } : [],
  );
}
