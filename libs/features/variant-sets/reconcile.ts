/** A reconciliation brings a set's packages in line with it. It may run at any time, and twice. */
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { ProblemError } from '#contract/errors.js';
import { packageRef, revisionRef, versionOf, type RevisionName } from '#core/lifecycle/refs.js';
import { callerNamed } from '#kernel/access/authentication.js';
import { may } from '#kernel/rights/caller.js';
import type { Storage } from '#kernel/storage.js';
import { transact, type ActingTransaction, type Transaction } from '#kernel/transaction.js';
import { keepRefusal, known } from '#platform/attempts.js';
import { packageEntry } from '#revisions/lifecycle/entries.js';
import { relabel } from '#revisions/lifecycle/relabel.js';
import { discardUnpublished, withdrawProposals } from '#revisions/lifecycle/steps.js';
import { newWorkspace } from '#revisions/writes/drafts.js';
import { createUpdate, fixTargets, NONE_LEFT_OUT } from '../bulk-updates/creation.js';
import { bulkStore } from '../bulk-updates/store.js';
import { decideVariant, type VariantDecision } from './decide.js';
import type { SetStatus } from './entities.js';
import { loadFacts, type VariantFacts } from './facts.js';
import { rememberOrphans, takeOrphansBack } from './orphans.js';
import type { SetRecord, VariantRecord } from './records.js';
import { remove, removeLabels, withdrawDeletions } from './removal.js';
import { variantStore, type Wake } from './store.js';
import { expand, type Expansion } from './targets.js';
import { setEntry, setRef } from './views.js';

const MOST_FAULTS = 100;

type FactsByPackage = ReadonlyMap<string, VariantFacts>;

function tally(values: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

/** It finds the revision of the upstream that most of the variants are published on. */
function usualUpstream(allFacts: FactsByPackage, upstream: RevisionName): RevisionName {
  const all = [...allFacts.values()]
    .flatMap(({ pkg, applied }) => (applied && pkg?.latest && pkg.upstream) || [])
    .filter((each) => packageRef(each) === packageRef(upstream));
  const [commonest] = [...tally(all.map(({ id }) => id))].sort((a, b) => b[1] - a[1]);
  return all.find(({ id }) => id === commonest?.[0]) ?? upstream;
}

/** It returns the variants that the update takes, each with its position in it. */
async function startUpdate(
  transaction: ActingTransaction,
  set: SetRecord,
  due: readonly VariantDecision[],
  { upstream, allFacts }: { upstream: RevisionName; allFacts: FactsByPackage },
): Promise<VariantRecord[]> {
  if (due.length === 0) return [];
  const rewritten = due.flatMap(({ variant, operation }) => {
    const { draft } = known(allFacts, packageRef(variant));
    return draft && operation?.clone ? { ...draft, labels: operation.labels } : [];
  });
  await withdrawProposals(transaction, rewritten);
  await relabel(transaction, { kind: 'first-drafts', drafts: rewritten });
  const fallback = usualUpstream(allFacts, upstream);
  const update = await createUpdate(transaction, {
    asked: {
      select: { variantSet: setRef(set) },
      operation: { rebase: { to: revisionRef(upstream) } },
    },
    operation: null,
    cascade: false,
    title: `Follow the variant set, on upstream ${versionOf(upstream)}`,
    until: set.spec.until,
    workspace: newWorkspace('bulk'),
    expect: null,
    waves: [],
    undoes: null,
    variantSet: { id: set.id, fallback: { id: fallback.id, ref: revisionRef(fallback) } },
  });
  const targets = due.map(({ variant, operation }) => ({ ...variant, operation }));
  await fixTargets(transaction, update, { targets, leftOut: NONE_LEFT_OUT });
  return due.map(({ variant }, position) => ({ ...variant, updateId: update.id, position }));
}

/** It stores the variants that have changed, and counts them for the status. */
async function storeVariants(
  { db, record }: ActingTransaction,
  set: SetRecord,
  allFacts: FactsByPackage,
  variants: readonly VariantRecord[],
): Promise<Record<string, number>> {
  const before = (it: VariantRecord): VariantRecord | undefined =>
    allFacts.get(packageRef(it))?.stored;
  const changed = variants.filter((each) => !isDeepStrictEqual(each, before(each)));
  const staying = new Set(variants.map(packageRef));
  const gone = [...allFacts].flatMap(([ref, facts]) => (staying.has(ref) ? [] : facts));
  const released = gone.flatMap(({ stored }) => stored ?? []);
  await variantStore(db).deleteVariants(set.id, released);
  await rememberOrphans(db, set.id, gone);
  await variantStore(db).saveVariants(set.id, changed);
  // Another set may be waiting to adopt them.
  await variantStore(db).wakeFor(released);
  const orphans = gone.flatMap(({ pkg, applied }) => (applied && pkg?.latest ? pkg : []));
  record(orphans.map((each) => packageEntry(each, 'orphaned')));
  return {
    orphaned: orphans.length,
    'proposed for deletion': changed.filter((it) => it.isDeleting && !before(it)?.isDeleting)
      .length,
  };
}

async function act(
  transaction: ActingTransaction,
  set: SetRecord,
  expansion: Expansion,
): Promise<Partial<SetStatus>> {
  const { upstream, targets } = expansion;
  const faults = [...expansion.clashes, ...expansion.faults];
  const takenBack = await takeOrphansBack(transaction.db, set.id, expansion);
  const allFacts = await loadFacts(transaction.db, set.id, [...targets.values()]);
  const removed = [...allFacts].flatMap(([ref, facts]) => (targets.has(ref) ? [] : facts));
  const returned = [...allFacts].flatMap(([ref, it]) =>
    targets.has(ref) && it.stored?.isDeleting && may(transaction.caller, 'edit', it.stored)
      ? it
      : [],
  );
  await withdrawDeletions(transaction, returned);

  const decisions = [...targets].map(([ref, target]) =>
    decideVariant(target, known(allFacts, ref), upstream.id, transaction.caller),
  );
  const overtaken = decisions.flatMap(({ discard }) => discard ?? []);
  await discardUnpublished(transaction, overtaken);
  const due = decisions.filter(({ operation }) => operation);
  const started = await startUpdate(transaction, set, due, { upstream, allFacts });
  const resting = decisions.flatMap(({ variant, operation }) => (operation ? [] : variant));
  const variants = [
    ...started,
    ...(await removeLabels(transaction, resting, targets)),
    ...(await remove(transaction, removed, faults.length > 0)),
  ];
  const actions = Object.entries({
    'taken back': takenBack,
    'sent to a bulk update': started.length,
    'rid of an outdated draft': overtaken.length,
    'no longer to be deleted': returned.length,
    ...(await storeVariants(transaction, set, allFacts, variants)),
  }).flatMap(([what, count]) => (count > 0 ? `${count} ${what}` : []));
  return {
    upstream: { id: upstream.id, ref: revisionRef(upstream) },
    problem: null,
    faults: faults.slice(0, MOST_FAULTS),
    counts: Object.fromEntries(tally(variants.map(({ state }) => state))),
    lastUpdate: started[0]?.updateId ?? set.status.lastUpdate,
    ...(actions.length > 0 && {
      lastAction: `${actions.join(', ')}.`,
      lastActionAt: transaction.now.toISOString(),
    }),
  };
}

async function reconcile(transaction: Transaction, set: SetRecord): Promise<Partial<SetStatus>> {
  const caller = await callerNamed(transaction.db, set.savedBy, set.narrowing);
  if (!caller || !may(caller, 'edit', { repository: set.repository })) {
    return { problem: `${set.savedBy}, who last saved it, is disabled or may no longer edit it.` };
  }
  const expansion = await expand(transaction.db.seenBy(caller), set.spec).catch(keepRefusal);
  if (expansion instanceof ProblemError) return { problem: expansion.message };
  return act({ ...transaction, caller, narrowing: set.narrowing }, set, expansion);
}

export async function runReconciliation(storage: Storage, { id, updateId }: Wake): Promise<void> {
  // A run reads every variant, so none follows each chunk of an update. The update's stop wakes the set.
  if (updateId && (await bulkStore(storage.db).find(updateId))?.state === 'Running') return;
  const actor = (await variantStore(storage.db).find(id))?.savedBy ?? 'system';
  await transact(storage, { actor, requestId: randomUUID() }, async (transaction) => {
    const { db, record } = transaction;
    const set = await variantStore(db).lock(id);
    // Whoever has saved it meanwhile has queued a run of their own.
    if (set && set.savedBy !== actor) return;
    if (!(await variantStore(db).takeWakes(id)) || !set) return;
    const status = { ...set.status, ...(await reconcile(transaction, set)) };
    if (JSON.stringify(status) === JSON.stringify(set.status)) return;
    await variantStore(db).update({ ...set, status });
    const { problem, counts, lastAction, lastUpdate } = status;
    record([setEntry(set, 'reconciled', { problem, counts, lastAction, lastUpdate })]);
  });
}
