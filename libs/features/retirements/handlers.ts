import type { Finding } from '#contract/common.js';
import { ProblemError } from '#contract/errors.js';
import type { retirementOperations } from '#contract/retirements.js';
import type { Retirement } from '#contract/revisions.js';
import { packageRef, revisionRef, type RevisionName } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { EngineWanted, type Handlers } from '#kernel/operations/handlers.js';
import type { ScopeFinders } from '#kernel/operations/scopes.js';
import { only } from '#platform/attempts.js';
import { proposeRetirement } from '#revisions/lifecycle/steps.js';
import { getPackage, getRevision, parsePackageRef } from '#revisions/lookups/lookup.js';
import { checkPeople } from '#revisions/lookups/people.js';
import { thePackage } from '#revisions/lookups/scopes.js';
import { readOnly } from '#revisions/rules/checks.js';
import { packageStore } from '#revisions/storage/packages.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import { reviewStore } from '#revisions/storage/reviews.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import type { RetirementPlan } from '#revisions/storage/values.js';
import { retirementView } from '#revisions/views/retirement.js';
import { linkTo, revisionView } from '#revisions/views/views.js';
import { bindingStore } from '../bindings/store.js';
import { rolloutStore } from '../rollouts/store.js';
import { trackStore } from '../tracks/store.js';
import { variantStore } from '../variant-sets/store.js';
import { survey, type Survey, type SurveyNeeds } from './survey.js';

const MOST_NAMED = 20;

function usersOf(revisions: readonly RevisionName[]): Retirement['copies'] {
  return { count: revisions.length, revisions: revisions.slice(0, MOST_NAMED).map(linkTo) };
}

async function getLatest(db: Db, ref: string): Promise<RevisionRecord> {
  const { latest } = await getPackage(db, parsePackageRef(ref));
  if (latest) return getRevision(db, latest.id);
  const message = `${ref} has no published revision. It goes with its last draft, so discard those.`;
  throw new ProblemError('NOT_PUBLISHED', message);
}

async function planOf(
  db: Db,
  latest: RevisionRecord,
  found: Survey,
  removesObjects: boolean,
): Promise<RetirementPlan> {
  return {
    ...found,
    removesObjects: removesObjects && found.cluster !== null,
    revisions: (await revisionStore(db).ofPackage(latest.packageId)).map(linkTo),
    copies: usersOf(await revisionStore(db).copiesOf(latest.packageId)),
    boundBy: usersOf(await bindingStore(db).readersOf(latest)),
    neededBy: usersOf(await rolloutStore(db).dependantsOf(packageRef(latest))),
  };
}

async function needsOf(db: Db, latest: RevisionRecord): Promise<string[]> {
  const [claim] = await variantStore(db).claims([latest]);
  const [follower] = await variantStore(db).following(latest);
  const isSource = await trackStore(db).hasSource(latest.packageId);
  return [
    latest.isVendored && 'A source writes it, and would make it again. Delete that source first.',
    claim &&
      'A variant set manages it, and would make it again. Take its target out of the set first.',
    follower &&
      'A variant set has it as its upstream. Delete that set, or give it another upstream.',
    isSource && 'It is the source of a track. Delete that track first.',
  ].flatMap((message) => message || []);
}

/** Something may have come to need a package since its retirement was proposed. */
export async function neededPackages(
  db: Db,
  doomed: readonly RevisionRecord[],
): Promise<Map<string, ProblemError>> {
  const needed = new Map<string, ProblemError>();
  for (const latest of doomed.filter(({ retirement }) => retirement)) {
    const [need] = await needsOf(db, latest);
    if (!need) continue;
    const message = `${packageRef(latest)} can't be retired: ${need}`;
    needed.set(latest.id, new ProblemError('NOT_RETIRABLE', message));
  }
  return needed;
}

async function obstaclesTo(
  db: Db,
  latest: RevisionRecord,
  plan: RetirementPlan,
): Promise<string[]> {
  const { copies, cluster, isExternal, removesObjects, unknown } = plan;
  const who = copies.count === 1 ? 'A package stands' : `${copies.count} packages stand`;
  return [
    latest.remoteMode === 'mirror' && readOnly(latest.repository).message,
    latest.lifecycle === 'DeletionProposed' &&
      `${revisionRef(latest)} is proposed for deletion already. Decide or withdraw that first.`,
    copies.count > 0 &&
      `${who} on its revisions. Retire those first, or rebase or detach them and delete their revisions that still stand on it.`,
    ...(await needsOf(db, latest)),
    isExternal &&
      !removesObjects &&
      `Another tool delivers it to ${cluster}, and may prune what leaves git, so Stemma can't leave its objects running. Choose to remove them. To keep them all the same, suspend that tool first.`,
    isExternal &&
      unknown !== null &&
      `Another tool may delete its data in ${cluster}, which can't be read now to ask for a yes. Try again when it answers.`,
  ].flatMap((message) => message || []);
}

export const retirementScopes: ScopeFinders<keyof typeof retirementOperations> = {
  previewRetirement: thePackage,
  retirePackage: thePackage,
};

export const retirementHandlers = (
  needs: SurveyNeeds,
): Handlers<keyof typeof retirementOperations> => ({
  async previewRetirement({ ref, removeObjects = false }, { db }) {
    const latest = await getLatest(db, ref);
    const plan = await planOf(db, latest, await survey(needs, db, latest), removeObjects);
    return {
      retirement: retirementView(latest, { plan, stage: 'review', confirmations: [] }),
      obstacles: await obstaclesTo(db, latest, plan),
    };
  },

  async retirePackage({ ref, removeObjects = false, ...note }, context) {
    const { db, engineAnswer } = context;
    const key = parsePackageRef(ref);
    await reviewStore(db).holdRulesOf([key.repository]);
    await packageStore(db).lock([key]);
    const latest = await getLatest(db, ref);
    await checkPeople(db, 'reviewers', note.reviewers);
    if (engineAnswer?.about !== latest.id)
      throw new EngineWanted(latest.id, (reading) => survey(needs, reading.db, latest));
    const plan = await planOf(db, latest, engineAnswer.outcome as Survey, removeObjects);
    const obstacles = await obstaclesTo(db, latest, plan);
    if (obstacles[0]) {
      const results = obstacles.map((message): Finding => ({ severity: 'error', message }));
      throw new ProblemError('NOT_RETIRABLE', `${ref} can't be retired: ${obstacles[0]}`, results);
    }
    return revisionView(only(await proposeRetirement(context, [{ id: latest.id, plan, ...note }])));
  },
});
