/**
 * The job stores a package's expiries, and proposes the return of the values whose waivers have
 * ended. It goes by what is there now, so it may run twice, late, or on two workers.
 */
import { randomUUID } from 'node:crypto';
import { ProblemError } from '#contract/errors.js';
import type { Finding } from '#core/findings.js';
import { WAIVER_ENDED } from '#core/revision/under-waivers.js';
import { editorOf } from '#kernel/rights/caller.js';
import { transact, type ActingTransaction } from '#kernel/transaction.js';
import { findingsOf, itemAt, only, type Attempt } from '#platform/attempts.js';
import { digestOf, type Contents } from '#platform/contents/manifest.js';
import { distinct } from '#platform/distinct.js';
import { discardUnpublished } from '#revisions/lifecycle/steps.js';
import { isStale, obstaclesIn } from '#revisions/rules/checks.js';
import { withReadersOf } from '#revisions/rules/imported-bindings.js';
import { endedWaivers } from '#revisions/rules/waivers.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import { reviewStore } from '#revisions/storage/reviews.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { commitDrafts, type Draft } from '#revisions/writes/commit.js';
import { newWorkspace } from '#revisions/writes/drafts.js';
import { prepareDrafts, type WriteNeeds } from '#revisions/writes/write.js';
import { endWaiver, waiverEntry } from './steps.js';
import { waiversJob, waiverStore, type WaiverRecord } from './store.js';

const WAIVERS_ACTOR = '(waivers)';
const CALLER = editorOf(WAIVERS_ACTOR, null);

interface Prepared {
  readonly draft: Attempt<Draft>;
  readonly contents: Contents;
}

function isOpenReturn({ return: revision }: WaiverRecord): boolean {
  return revision?.number === null;
}

/** It gives nothing where the latest revision holds no value that must go back. */
async function prepareReturn(needs: WriteNeeds, latestId: string): Promise<Prepared | undefined> {
  const [local] = await revisionStore(needs.storage.db).get([latestId]);
  if (!local) return undefined;
  const { repository, package: name } = local;
  const destination = { repository, package: name, workspace: newWorkspace('waiver'), labels: {} };
  const { drafts, contents } = await prepareDrafts(needs, CALLER, [
    { kind: 'revise', destination, local, change: { kind: 'return' } },
  ]);
  const draft = itemAt(drafts, 0);
  if (draft instanceof ProblemError) {
    if (draft.code === 'UNAVAILABLE') throw draft;
    return endedWaivers(local).length > 0 ? { draft, contents } : undefined;
  }
  if (!draft.render.results.some(({ code }) => code === WAIVER_ENDED)) return undefined;
  const bindings = withReadersOf(local.render.bindings, draft.render.bindings);
  return { draft: { ...draft, render: { ...draft.render, bindings } }, contents };
}

function noteFor(owed: readonly WaiverRecord[]): { title: string; comment: string } {
  const told = owed.map(({ id, state, change: { path, resource }, ended }) => {
    const how = state === 'Expired' ? 'expired' : `was ${state.toLowerCase()}`;
    const why = ended ? ` by ${ended.by}${ended.comment ? `: ${ended.comment}` : ''}` : '';
    return {
      title: `Waiver ${state.toLowerCase()}: return ${path} of ${resource} to its locked value`,
      comment: `The waiver ${id} of ${path} ${how}${why}`,
    };
  });
  return {
    title: [...itemAt(told, 0).title].slice(0, 200).join(''),
    comment: told.map(({ comment }) => comment).join('\n'),
  };
}

/** It gives the proposal, or the reason why there is none. */
async function propose(
  transaction: ActingTransaction,
  { draft, contents }: Prepared,
  owed: readonly WaiverRecord[],
): Promise<RevisionRecord | Finding> {
  if (draft instanceof ProblemError) return itemAt(findingsOf(draft), 0);
  const obstacles = obstaclesIn(draft.render);
  if (obstacles) return obstacles[0] ?? { severity: 'error', message: 'The render failed.' };
  const { revision, refusal } = only(
    await commitDrafts(transaction, [{ ...draft, note: noteFor(owed) }], contents, {
      until: 'Proposed',
    }),
  );
  return revision ?? itemAt(findingsOf(refusal), 0);
}

/** A return that a person has edited is theirs, and stays. */
async function commitReturn(
  transaction: ActingTransaction,
  waivers: readonly WaiverRecord[],
  prepared: Prepared | undefined,
): Promise<void> {
  const { db, record } = transaction;
  const ids = distinct(waivers.filter(isOpenReturn).map(({ returnId }) => returnId));
  const open = (await revisionStore(db).get(ids)).filter(({ edited }) => !edited);
  const owed = waivers.filter(({ owesReturn }) => owesReturn);
  const digest =
    prepared && !(prepared.draft instanceof ProblemError) && digestOf(prepared.draft.manifest);
  const same = open.find(
    (each) => each.digest === digest && !isStale(each) && endedWaivers(each).length === 0,
  );
  const replaced = open.filter((each) => each !== same);
  await discardUnpublished(transaction, replaced);
  const due = [
    ...owed,
    ...waivers.filter(
      (each) => !each.owesReturn && replaced.some(({ id }) => id === each.returnId),
    ),
  ];
  if (due.length === 0) return;

  const outcome = prepared && (same ?? (await propose(transaction, prepared, due)));
  const [proposal, failure] = outcome && 'severity' in outcome ? [undefined, outcome] : [outcome];
  const result = {
    owesReturn: false,
    returnId: proposal?.id ?? null,
    returnFailure: failure ?? null,
  };
  await waiverStore(db).update(due.map((each) => ({ ...each, ...result })));
  const event = proposal ? 'return-proposed' : 'return-failed';
  if (outcome) record(due.map((each) => waiverEntry(each, event, { revisionId: proposal?.id })));
}

/** A return is worked out from these, so it is of no use once one of them has changed. */
function basisOf(waivers: readonly WaiverRecord[]): string {
  return JSON.stringify(waivers.map(({ id, standing, latestId }) => [id, standing, latestId]));
}

export async function settleWaivers(needs: WriteNeeds, packageId: string): Promise<void> {
  const author = { actor: WAIVERS_ACTOR, requestId: randomUUID() };
  const seen = await transact(needs.storage, author, async (transaction) => {
    const waivers: WaiverRecord[] = [];
    for (const each of await waiverStore(transaction.db).lock(packageId))
      waivers.push(
        each.standing === each.state ? each : await endWaiver(transaction, each, 'Expired'),
      );
    return waivers;
  });
  if (!seen.some((each) => each.owesReturn || isOpenReturn(each))) return;
  const { latestId, repository } = itemAt(seen, 0);
  const prepared = latestId === null ? undefined : await prepareReturn(needs, latestId);
  await transact(needs.storage, author, async (transaction) => {
    const { db } = transaction;
    // A repository's lock comes before its packages'.
    await reviewStore(db).holdRulesOf([repository]);
    const waivers = await waiverStore(db).lock(packageId);
    if (basisOf(waivers) !== basisOf(seen)) return db.addJob(waiversJob, { packageId });
    await commitReturn({ ...transaction, caller: CALLER }, waivers, prepared);
  });
}
