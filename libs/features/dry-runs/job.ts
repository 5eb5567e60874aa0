import type { DryRun } from '#contract/dry-runs.js';
import { ProblemError } from '#contract/errors.js';
import { isError } from '#core/findings.js';
import { DRY_RUN_CHECK } from '#core/lifecycle/approval.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import { serverAuthor } from '#kernel/rights/author.js';
import type { Storage } from '#kernel/storage.js';
import { transact, type Transaction } from '#kernel/transaction.js';
import { CLUSTER_UNAVAILABLE, failedReport, reportOfError } from '#kubernetes/dry-run/report.js';
import { ClusterError } from '#kubernetes/errors.js';
import { inParallel } from '#kubernetes/parallel.js';
import { byId, known, refusalIn } from '#platform/attempts.js';
import { changeRevisions, lockUnderRules, type StateChange } from '#revisions/lifecycle/change.js';
import { Settlement } from '#revisions/lifecycle/settlement.js';
import { loadTree } from '#revisions/lookups/lookup.js';
import { reviewDigestOf } from '#revisions/rules/proposal.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import type { ClusterClients } from '../clusters/clients.js';
import { loadDestinations, notGiven } from '../clusters/destinations.js';
import { dryRunCheckOf, isProposed, rerunChecks, withDryRunCheck } from './check.js';
import { resultOn, type DryRunner } from './runner.js';
import { dryRunStore, type DryRunRecord } from './store.js';

interface DryRunNeeds {
  readonly storage: Storage;
  readonly clusters: ClusterClients;
  readonly dryRunner: DryRunner;
}

const BATCH = 25;
/** This many packages are tried at a time, each with several requests open. */
const WIDTH = 3;
const FAILURES_IN_AN_EVENT = 50;

/** A run has no result if its revision has changed or gone since it was asked for. */
async function runAll(
  { storage: { db }, clusters, dryRunner }: DryRunNeeds,
  name: string,
  runs: readonly DryRunRecord[],
): Promise<DryRunRecord[]> {
  const ids = runs.map(({ id }) => id);
  const revisions = byId(await revisionStore(db).get(ids));
  const files = byId(await revisionStore(db).files(ids));
  const destinationOf = await loadDestinations(db, [...revisions.values()]);
  // The cluster is asked once, so that one which hangs costs the batch one wait.
  const reached = await clusters.reach(name);
  const resultOf = async ({ id, reviewDigest }: DryRunRecord): Promise<DryRun | null> => {
    const [revision, stored] = [revisions.get(id), files.get(id)];
    if (!revision || stored?.digest !== revision.digest) return null;
    if (reviewDigestOf(revision, 'publication') !== reviewDigest) return null;
    const cluster = destinationOf(revision);
    if (cluster instanceof ProblemError || cluster?.name !== name) {
      const { code, message } = notGiven(revision.repository, name);
      return resultOn(name, failedReport(code, message));
    }
    if (reached instanceof ClusterError) return resultOn(name, reportOfError(reached));
    return dryRunner.run(cluster, await loadTree(db, stored.manifest), revision);
  };
  const finish = async (run: DryRunRecord): Promise<DryRunRecord> => {
    const result = await resultOf(run).catch((error: unknown) => {
      if (clusters.stopping.aborted || refusalIn(error)?.code === 'UNAVAILABLE') throw error;
      // The job would meet this run first at every try, and hold up the rest of the cluster's.
      return resultOn(name, failedReport('INTERNAL', `the dry run broke off: ${String(error)}`));
    });
    const isCutOff = result?.results[0]?.code === CLUSTER_UNAVAILABLE;
    return { ...run, result, state: isCutOff ? 'cut-off' : 'done' };
  };
  return inParallel(runs, finish, WIDTH);
}

function changesOf(
  revision: RevisionRecord,
  result: DryRun,
  settlement: Settlement,
  now: Date,
): StateChange[] {
  const { cluster, status, summary: message } = result;
  const deletes = result.resources.some(({ unconfirmed }) => unconfirmed)
    ? 'unconfirmed'
    : undefined;
  const checked: StateChange = {
    event: 'checked',
    state: { checks: withDryRunCheck(revision, status, message, now, deletes) },
    detail: { check: { name: DRY_RUN_CHECK, status, message } },
    keepsVersion: true,
  };
  if (status === 'Failed') {
    const errors = result.results.filter(isError);
    const detail = { cluster, message, results: errors.slice(0, FAILURES_IN_AN_EVENT) };
    return [checked, { event: 'dry-run-failed', state: {}, detail, keepsVersion: true }];
  }
  if (!isProposed(revision)) return [checked];
  const { change, outcome } = settlement.settle(revision, checked);
  return outcome ? [change, outcome] : [change];
}

/** It gives the results that still count. A pass may publish its revision. */
async function commit(
  transaction: Transaction,
  runs: readonly DryRunRecord[],
): Promise<{ revision: RevisionRecord; result: DryRun }[]> {
  const { db, now } = transaction;
  const ids = runs.map(({ id }) => id);
  const locked = await lockUnderRules(transaction, runs);
  const latest = byId(await dryRunStore(db).get(ids));
  const current = runs.filter(({ id, ticket }) => {
    return latest.get(id)?.ticket === ticket && latest.get(id)?.state === 'pending';
  });
  await dryRunStore(db).save(current);
  const due = current.flatMap(({ id, result, reviewDigest }) => {
    const revision = known(locked, id);
    const check = dryRunCheckOf(revision);
    const isAwaited = check?.status === 'Pending' && check.reviewDigest === reviewDigest;
    return result && isAwaited ? { id, revision, result } : [];
  });
  const proposals = due.map((each) => each.revision).filter(isProposed);
  const settlement = await Settlement.load(transaction, proposals);
  await changeRevisions(transaction, locked, due, (revision, { result }) =>
    changesOf(revision, result, settlement, now),
  );
  return due;
}

export async function runDryRunChecks(needs: DryRunNeeds, name: string): Promise<void> {
  const { storage, dryRunner } = needs;
  const runs = await dryRunStore(storage.db).pending(name, BATCH);
  if (runs.length === 0) return;
  const finished = await runAll(needs, name, runs);
  const counted = await transact(storage, serverAuthor(), async (transaction) => {
    if (runs.length === BATCH) await dryRunStore(transaction.db).wake([name]);
    return commit(transaction, finished);
  });
  for (const { revision, result } of counted) {
    dryRunner.observe({ source: 'check', target: revisionRef(revision), result });
  }
}

/** Once a cluster answers again, the proposals that failed for want of it are tried again. */
export async function resumeDryRunChecks(storage: Storage, name: string): Promise<void> {
  const ids = await dryRunStore(storage.db).cutOff(name);
  if (ids.length === 0) return;
  await transact(storage, serverAuthor(), (transaction) =>
    rerunChecks(transaction, ids, (revision, cluster) => {
      const isSame = !(cluster instanceof ProblemError) && cluster?.name === name;
      return isSame && isProposed(revision);
    }),
  );
}
