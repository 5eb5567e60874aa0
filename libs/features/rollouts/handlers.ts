import { ProblemError } from '#contract/errors.js';
import type {
  Rollout,
  rolloutOperations,
  RolloutState,
  RolloutSummary,
} from '#contract/rollouts.js';
import { packageRef, parseRef, type PackageKey } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import type { Handlers } from '#kernel/operations/handlers.js';
import { ANY_CALLER, type ScopeFinder, type ScopeFinders } from '#kernel/operations/scopes.js';
import { covers } from '#kernel/rights/caller.js';
import type { Transaction } from '#kernel/transaction.js';
import { pageView } from '#platform/database/paging.js';
import { notFound } from '#platform/input.js';
import { getPackage, parsePackageRef } from '#revisions/lookups/lookup.js';
import { thePackage } from '#revisions/lookups/scopes.js';
import { OPEN_STATES, type RolloutHead, type RolloutRecord } from './records.js';
import { revisionOf, rolloutEntry, startLatest } from './start.js';
import { rolloutStore } from './store.js';

type Action = Rollout['actions'][number];

const STATES_FOR: Record<Action, readonly RolloutState[]> = {
  retry: ['Failed', 'Waiting', 'Cancelled'],
  cancel: OPEN_STATES,
};

function actionsOf({ isLatest, state }: RolloutHead): Action[] {
  const all = Object.keys(STATES_FOR) as Action[];
  return all.filter((action) => isLatest && STATES_FOR[action].includes(state));
}

function summaryView(rollout: RolloutHead): RolloutSummary {
  const { id, cluster, state, message, createdBy } = rollout;
  return {
    id,
    package: packageRef(rollout),
    revision: revisionOf(rollout),
    cluster,
    state,
    message,
    removal: rollout.isRemoval,
    latest: rollout.isLatest,
    createdBy,
    createdAt: rollout.createdAt.toISOString(),
    finishedAt: rollout.finishedAt?.toISOString() ?? null,
  };
}

function checkViews({ progress, state, report }: RolloutRecord): Rollout['checks'] {
  const failure = report.results.find(({ code }) => code === 'CHECK_FAILED');
  return (progress?.checks ?? []).map(({ name, type }, index) => {
    const ahead = index - (progress?.passed ?? 0);
    if (ahead === 0 && failure) return { name, type, status: 'Failed', message: failure.message };
    const status = ahead < 0 ? 'Passed' : OPEN_STATES.includes(state) ? 'Pending' : 'Skipped';
    return { name, type, status, message: null };
  });
}

function rolloutView(rollout: RolloutRecord): Rollout {
  const { dependsOn, report, health } = rollout;
  return {
    ...summaryView(rollout),
    ...report,
    images: [...report.images],
    actions: actionsOf(rollout),
    dependsOn: [...dependsOn],
    checks: checkViews(rollout),
    health,
  };
}

async function getRollout(db: Db, text: string): Promise<RolloutRecord> {
  const ref = parseRef(text);
  const [head] =
    !ref || 'id' in ref ? [ref] : await rolloutStore(db).latestOf([parsePackageRef(text)]);
  const rollout = head && (await rolloutStore(db).find(head.id));
  if (rollout && covers(db.readable, rollout)) return rollout;
  throw notFound(`rollout ${text}`);
}

async function lockFor(db: Db, text: string, verb: string, action: Action): Promise<RolloutRecord> {
  const rollout = await rolloutStore(db).lock((await getRollout(db, text)).id);
  if (!rollout) throw notFound(`rollout ${text}`);
  if (actionsOf(rollout).includes(action)) return rollout;
  const why = rollout.isLatest ? `is ${rollout.state}` : 'has been followed by another';
  throw new ProblemError(
    'ILLEGAL_TRANSITION',
    `This rollout of ${revisionOf(rollout)} ${why}, so it can't be ${verb}.`,
  );
}

async function start(transaction: Transaction, key: PackageKey): Promise<Rollout> {
  const name = packageRef(key);
  if (!(await getPackage(transaction.db, key)).latest) {
    throw new ProblemError('NOT_PUBLISHED', `${name} has no published revision.`);
  }
  const rollout = await startLatest(transaction, key);
  if (rollout?.cluster) return rolloutView(rollout);
  throw new ProblemError(
    'NOT_CONFIGURED',
    rollout?.message ?? `Neither ${name} nor its repository names a cluster.`,
  );
}

const theRollout: ScopeFinder<{ id: string }> = ({ id }, db) => getRollout(db, id);

export const rolloutScopes: ScopeFinders<keyof typeof rolloutOperations> = {
  listRollouts: ANY_CALLER,
  getRollout: theRollout,
  startRollout: thePackage,
  retryRollout: theRollout,
  cancelRollout: theRollout,
};

export const rolloutHandlers: Handlers<keyof typeof rolloutOperations> = {
  async listRollouts({ limit, cursor, ...filter }, { db }) {
    const page = await rolloutStore(db).list({ ...filter, within: db.readable }, { limit, cursor });
    return pageView(page, summaryView);
  },

  getRollout: async ({ id }, { db }) => rolloutView(await getRollout(db, id)),

  startRollout: ({ ref }, context) => start(context, parsePackageRef(ref)),

  retryRollout: async ({ id }, context) =>
    start(context, await lockFor(context.db, id, 'retried', 'retry')),

  async cancelRollout({ id }, { db, actor, now, record }) {
    const open = await lockFor(db, id, 'cancelled', 'cancel');
    const rollout = {
      ...open,
      state: 'Cancelled',
      message: `Cancelled by ${actor}.`,
      finishedAt: now,
    } as const;
    await rolloutStore(db).save(rollout);
    record([rolloutEntry(rollout)]);
    return rolloutView(rollout);
  },
};
