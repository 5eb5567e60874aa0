import type { Finding } from '#contract/common.js';
import { ProblemError } from '#contract/errors.js';
import type { MoveObstacle, moveOperations, PackageMove } from '#contract/moves.js';
import { countedApprovers } from '#core/lifecycle/approval.js';
import { packageRef, type PackageKey } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { EngineWanted, type Handlers, type MutationContext } from '#kernel/operations/handlers.js';
import type { ScopeFinders } from '#kernel/operations/scopes.js';
import { parsePackageRef } from '#revisions/lookups/lookup.js';
import { thePackage } from '#revisions/lookups/scopes.js';
import { packageStore } from '#revisions/storage/packages.js';
import { repositoryStore } from '#revisions/storage/repositories.js';
import { variantStore } from '../variant-sets/store.js';
import { heldToOtherPolicy, reviewsThere, unmetPolicy } from './admission.js';
import { effectsOf, loadMove, type Move } from './move.js';
import { obstaclesTo } from './obstacles.js';
import { relocate } from './relocation.js';

function viewOf(move: Move, obstacles: MoveObstacle[], moved = false): PackageMove {
  const [from, to] = [packageRef(move.pkg), packageRef(move.to)];
  return {
    from,
    to,
    moved,
    digest: move.latest?.digest ?? null,
    obstacles,
    effects: effectsOf(move),
  };
}

/** Neither repository's rule, policy or packages change until the move has committed. */
async function lockForMove(db: Db, from: PackageKey, to: PackageKey): Promise<void> {
  await variantStore(db).lockFollowing(from);
  await repositoryStore(db).lock([from.repository, to.repository]);
  await packageStore(db).lock([from]);
}

async function askPolicy(
  { db, engineAnswer }: MutationContext,
  move: Move,
): Promise<string | undefined> {
  const there = await heldToOtherPolicy(db, move);
  if (!there) return undefined;
  const about = `${there.id} ${there.digest} under ${there.admissionStamp}`;
  if (engineAnswer?.about === about) return engineAnswer.outcome as string | undefined;
  throw new EngineWanted(about, (reading) => unmetPolicy(reading, there));
}

function checkClear(move: Move, obstacles: readonly MoveObstacle[]): void {
  const results = obstacles.map(({ kind, message, acceptable }): Finding => {
    const way = acceptable ? ` To go on, accept "${kind}".` : '';
    return { severity: 'error', code: kind, message: message + way };
  });
  if (!results[0]) return;
  const message = `${packageRef(move.pkg)} can't move to ${packageRef(move.to)}: ${results[0].message}`;
  throw new ProblemError('NOT_MOVABLE', message, results);
}

export const moveScopes: ScopeFinders<keyof typeof moveOperations> = {
  previewMove: thePackage,
  movePackage: thePackage,
};

export const moveHandlers: Handlers<keyof typeof moveOperations> = {
  async previewMove(input, context) {
    const { db, caller } = context;
    const move = await loadMove(db, caller, input);
    const there = await heldToOtherPolicy(db, move);
    const unmet = there && (await unmetPolicy(context, there));
    return viewOf(move, await obstaclesTo(db, move, caller, unmet));
  },

  async movePackage({ accept = [], digest, ...input }, context) {
    const { db, caller } = context;
    await lockForMove(db, parsePackageRef(input.ref), parsePackageRef(input.to));
    const move = await loadMove(db, caller, input);
    const { latest, destination } = move;
    if (digest !== undefined && digest !== latest?.digest) {
      const message = `The latest revision of ${input.ref} is no longer what that digest stands for.`;
      throw new ProblemError('STALE_DIGEST', message);
    }
    const obstacles = await obstaclesTo(db, move, caller, await askPolicy(context, move));
    checkClear(
      move,
      obstacles.filter(({ kind }) => !accept.some((each) => each === kind)),
    );
    const reviews = latest && (await reviewsThere(db, caller, move, latest));
    await relocate(context, move, {
      digest: latest?.digest,
      approvedBy: reviews && countedApprovers(destination.approval, reviews),
      accepted: obstacles.map(({ kind }) => kind),
    });
    return viewOf(move, obstacles, true);
  },
};
