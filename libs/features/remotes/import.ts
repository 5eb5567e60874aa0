/** What a remote holds is stored byte for byte, with one transaction for each batch. */
import { ProblemError } from '#contract/errors.js';
import { NEW_EDIT, signed, wholly } from '#core/blame/origins.js';
import { isPublished } from '#core/lifecycle/steps.js';
import { UNKNOWN_CHANGES } from '#core/revision/changed-paths.js';
import type { Transaction } from '#kernel/transaction.js';
import { byId, known, succeeded } from '#platform/attempts.js';
import { BRANCHES, commitOf, isTagName, TAGS } from '#platform/contents/git-objects.js';
import type { Contents } from '#platform/contents/manifest.js';
import { slices } from '#platform/slices.js';
import { mirrorSteps } from '#revisions/lifecycle/mirrored-steps.js';
import { UNRENDERED } from '#revisions/rules/admission.js';
import { importedBindings } from '#revisions/rules/imported-bindings.js';
import { packageStore } from '#revisions/storage/packages.js';
import { UNREVIEWED } from '#revisions/storage/records.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { importRevisions, type NewRevision } from '#revisions/writes/new-revisions.js';
import { place, type Placed } from '#revisions/writes/placement.js';
import { normalisedUrl } from './address.js';
import { readInBatches } from './contents.js';
import { ImportPlan, notImported, type PlannedRevision } from './import-plan.js';
import { lockedPath, publishedIn } from './layout.js';
import type { SeenRef, UnresolvedLock } from './records.js';
import { commit, isGuarded, type Sync } from './run.js';
import { remoteStore } from './store.js';
import { survey } from './survey.js';
import { loadPackages } from './synced-package.js';

type Arrival = Placed<PlannedRevision & { readonly repository: string }>;

const LOSSES_A_BATCH = 500;

function revisionOf(
  { found, content, source, ...arrival }: Arrival,
  now: Date,
  parent: Pick<NewRevision, 'render'> | undefined,
): Placed<NewRevision> & Pick<Arrival, 'found'> {
  const { id, number, workspace, lifecycle } = arrival;
  const { manifest, openGates } = content;
  const { by, at, message } = found.change ?? found.commit;
  // A revision with no number is served under its workspace, which a remote's tag has named.
  const hasTag = number !== null || (isPublished(lifecycle) && isTagName(workspace));
  const commitIn = (repository: string | undefined): string | undefined =>
    !hasTag || repository === undefined
      ? undefined
      : commitOf(
          {
            repository,
            package: arrival.package,
            number,
            workspace,
            publishedAt: at,
            publishedBy: by,
          },
          manifest,
        ).id;
  return {
    ...UNREVIEWED,
    ...arrival,
    found,
    labels: {},
    version: 1,
    manifest,
    lastRendered: null,
    blame: signed(wholly(NEW_EDIT), { by, at: at.toISOString(), revision: id }),
    render: {
      status: 'Succeeded',
      results: content.skipped?.results ?? [],
      blockers: [],
      openGates,
      changedPaths: UNKNOWN_CHANGES,
      admissionStamp: UNRENDERED,
      bindings: importedBindings(content.bindings, parent?.render.bindings),
    },
    conflicts: [],
    authors: [by],
    proposedBy: lifecycle === 'Proposed' ? by : null,
    source: source && { ...source, formerCommit: commitIn(publishedIn(message)) },
    commit: commitIn(arrival.repository) ?? null,
    createdAt: now,
    updatedAt: now,
    publishedAt: isPublished(lifecycle) ? at : null,
    publishedBy: isPublished(lifecycle) ? by : null,
  };
}

function locksOf({
  id: revisionId,
  repository,
  package: name,
  content: { lock },
}: Arrival): UnresolvedLock[] {
  if (!lock) return [];
  const path = lockedPath(lock.directory, lock.ref);
  return [{ ...lock, revisionId, repository, package: name, url: normalisedUrl(lock.repo), path }];
}

async function insert(
  transaction: Transaction,
  arrivals: readonly Arrival[],
  contents: Contents,
): Promise<void> {
  const { db, now } = transaction;
  const parents = byId(
    await revisionStore(db).get(arrivals.flatMap(({ parentId }) => parentId ?? [])),
  );
  const made = new Map<string, ReturnType<typeof revisionOf>>();
  for (const arrival of arrivals) {
    const parentId = arrival.parentId ?? '';
    made.set(arrival.id, revisionOf(arrival, now, made.get(parentId) ?? parents.get(parentId)));
  }
  await importRevisions(transaction, [...made.values()], contents, ({ found }) => ({
    origin: 'import',
    ref: found.ref,
    commit: found.commit.id,
  }));
  await remoteStore(db).addLocks(arrivals.flatMap(locksOf));
}

/** It locks the packages, lets `decide` fill in a plan for each, and carries the plans out. */
export function planAndStore(
  sync: Sync,
  wanted: readonly string[],
  contents: Contents,
  decide: (planOf: (name: string) => ImportPlan, transaction: Transaction) => void | Promise<void>,
): Promise<Map<string, ProblemError>> {
  const { repository } = sync.remote;
  const names = [...new Set(wanted)];
  return commit(sync, async (transaction) => {
    const { db } = transaction;
    await packageStore(db).lock(names.map((name) => ({ repository, package: name })));
    const packages = await loadPackages(db, sync.remote, names);
    const plans = new Map(
      [...packages].map(([name, synced]) => [name, new ImportPlan(synced, isGuarded(sync.remote))]),
    );
    await decide((name) => known(plans, name), transaction);

    const all = [...plans.values()];
    const additions = all.flatMap((plan) => plan.additions);
    const added = byId(additions);
    const transitions = all.flatMap((plan) => plan.transitions);
    const ofStored = transitions.filter(({ id }) => !added.has(id));
    await mirrorSteps(transaction, ofStored);
    // Parents may be in the same batch, where a placement wouldn't find them.
    const attempts = await place(
      db,
      additions.map((each) => ({
        ...each,
        repository,
        labels: {},
        parentId: null,
        upstreamId: null,
      })),
    );
    const arrivals = succeeded(attempts).map((each) => ({
      ...each,
      parentId: known(added, each.id).parentId,
      upstreamId: known(added, each.id).upstreamId,
    }));
    await insert(transaction, arrivals, contents);
    const placed = byId(arrivals);
    const ofNew = transitions.filter(({ id }) => placed.has(id));
    await mirrorSteps(transaction, ofNew);

    const refusals = new Map<string, ProblemError>();
    for (const [index, { id }] of additions.entries()) {
      const attempt = attempts[index];
      if (attempt instanceof ProblemError) refusals.set(id, attempt);
    }
    const seenRefs = all
      .flatMap(({ saved }) => [...saved.values()])
      .map((each) => {
        const refusal = refusals.get(each.revisionId ?? '');
        return refusal ? { ...each, revisionId: null, problem: notImported(refusal) } : each;
      });
    const dropped = all.flatMap((plan) => plan.dropped);
    await remoteStore(db).deleteSeenRefs(repository, dropped);
    await remoteStore(db).saveSeenRefs(repository, seenRefs);
    const lastNumbers = new Map([...plans].map(([name, each]) => [name, each.lastNumber]));
    await remoteStore(db).reserveNumbers(repository, lastNumbers);
    return refusals;
  });
}

export async function importChanges(sync: Sync): Promise<void> {
  const { storage, git, remote, refs } = sync;
  const { changed, gone } = await survey(
    git,
    remote,
    refs,
    await remoteStore(storage.db).seenRefs(remote.repository),
  );
  // Drafts go first, since they keep revisions in use. The branch goes last, after its tags.
  const turnOf = ({ ref }: SeenRef): number =>
    ref === BRANCHES + remote.branch ? 2 : ref.startsWith(TAGS) ? 1 : 0;
  for (const losses of [0, 1, 2].map((turn) => gone.filter((each) => turnOf(each) === turn))) {
    for (const some of slices(losses, LOSSES_A_BATCH)) await importLosses(sync, some);
  }
  for await (const { items, contents } of readInBatches(sync, changed)) {
    const names = items.map(({ found }) => found.package);
    await planAndStore(sync, names, contents, (planOf) => {
      for (const { found, content } of items) planOf(found.package).importRef(found, content);
    });
  }
}

async function importLosses(sync: Sync, losses: readonly SeenRef[]): Promise<void> {
  const names = losses.map((each) => each.package);
  await planAndStore(sync, names, new Map(), async (planOf, { db }) => {
    const ids = losses.flatMap(({ revisionId }) => revisionId ?? []);
    const inUse = new Set((await revisionStore(db).dependants(ids)).keys());
    const isAccepted = sync.remote.head === null;
    for (const seen of losses) planOf(seen.package).loseRef(seen, { inUse, isAccepted });
  });
}
