/** The write path ends here: drafts are stored, and taken as far as they are meant to go. */
import { ProblemError } from '#contract/errors.js';
import type { Revision } from '#contract/revisions.js';
import { powerless } from '#kernel/rights/caller.js';
import type { ActingTransaction, Transaction } from '#kernel/transaction.js';
import { itemAt, known, only, type Attempt } from '#platform/attempts.js';
import type { Contents } from '#platform/contents/manifest.js';
import type { ProposalNote, StepRequest, StepTaker } from '../lifecycle/step.js';
import { approve, discard, propose } from '../lifecycle/steps.js';
import { hasOpenConflict, isStale } from '../rules/checks.js';
import type { RevisionRecord } from '../storage/records.js';
import { revisionView } from '../views/views.js';
import { updateDrafts, type DraftContent, type DraftUpdate } from './drafts.js';
import { placeDrafts } from './new-revisions.js';
import type { Placement } from './placement.js';
import { isDraftUpdate, isPlacement, type Plan } from './plan.js';

export type Draft = (Placement | DraftUpdate) & DraftContent;

type NotedDraft = Draft & { readonly note?: ProposalNote };

/** A draft that could not be stored has only a refusal. One that stopped short has both. */
type Committed =
  | { readonly revision: RevisionRecord; readonly refusal?: ProblemError }
  | { readonly revision?: undefined; readonly refusal: ProblemError };

export interface CommitOptions {
  readonly until: 'Draft' | 'Proposed' | 'Published';
  /** A new draft is discarded at once if its package was published while the engine ran. */
  readonly discardsStale?: boolean;
}

interface DueRequest extends StepRequest {
  readonly draft: NotedDraft;
}

function isReady(revision: RevisionRecord): boolean {
  return revision.lifecycle === 'Draft' && !hasOpenConflict(revision);
}

/** It knows how far each draft of a batch has come. */
class CommitProgress {
  readonly results = new Map<NotedDraft, Committed>();

  constructor(private readonly transaction: ActingTransaction) {}

  note(drafts: readonly NotedDraft[], answers: readonly Attempt<RevisionRecord>[]): void {
    for (const [index, draft] of drafts.entries()) {
      const [answer, revision] = [itemAt(answers, index), this.results.get(draft)?.revision];
      const isRefused = answer instanceof ProblemError;
      this.results.set(draft, isRefused ? { revision, refusal: answer } : { revision: answer });
    }
  }

  /** A draft that was refused anything goes no further. */
  due(drafts: readonly NotedDraft[], isDue: (revision: RevisionRecord) => boolean): DueRequest[] {
    return drafts.flatMap((draft) => {
      const { revision, refusal } = known(this.results, draft);
      return revision && !refusal && isDue(revision) ? { draft, id: revision.id } : [];
    });
  }

  async take(step: StepTaker, requests: readonly DueRequest[]): Promise<void> {
    if (requests.length === 0) return;
    const drafts = requests.map(({ draft }) => draft);
    this.note(drafts, await step(this.transaction, requests));
  }
}

/** A draft with an open conflict is stored, and goes no further. The results are in order. */
export async function commitDrafts(
  transaction: ActingTransaction,
  drafts: readonly NotedDraft[],
  contents: Contents,
  { until, discardsStale = false }: CommitOptions,
): Promise<Committed[]> {
  const progress = new CommitProgress(transaction);
  const proposes = until !== 'Draft';
  const proposals = (some: readonly NotedDraft[], leavesStale: boolean): DueRequest[] =>
    progress
      .due(some, (revision) => proposes && isReady(revision) && !(leavesStale && isStale(revision)))
      .map((request) => ({ ...request, ...request.draft.note }));

  const updates = drafts.filter((draft) => isDraftUpdate(draft));
  if (updates.length > 0)
    progress.note(updates, await updateDrafts(transaction, updates, contents));
  const placements = drafts.filter((draft) => isPlacement(draft));
  if (placements.length > 0) {
    const unsaved = await placeDrafts(transaction, placements, contents, { holdsRules: proposes });
    progress.note(placements, unsaved.attempts);
    const stale = discardsStale ? progress.due(placements, isStale) : [];
    const due = proposals(placements, discardsStale);
    if (due.length === 0) await unsaved.insert([]);
    else await progress.take((_, requests) => propose(transaction, requests, unsaved), due);
    await progress.take(discard, stale);
  }
  await progress.take(propose, proposals(updates, false));
  if (until === 'Published') {
    const proposed = progress.due(drafts, ({ lifecycle }) => lifecycle === 'Proposed');
    await progress.take(approve, proposed);
  }
  return drafts.map((draft) => known(progress.results, draft));
}

/** A rollback that its caller may not approve stays a proposal. Any other refusal undoes it all. */
export async function commitOne(
  transaction: Transaction,
  { rollback }: Plan,
  draft: Draft,
  contents: Contents,
): Promise<Revision> {
  const { caller = powerless(transaction.actor), ...note } = rollback ?? {};
  const until = rollback ? 'Published' : 'Draft';
  const { revision, refusal } = only(
    await commitDrafts({ ...transaction, caller }, [{ ...draft, note }], contents, { until }),
  );
  if (!revision) throw refusal;
  const awaitsOthers =
    refusal?.code === 'APPROVAL_NOT_ALLOWED' && revision.lifecycle === 'Proposed';
  if (refusal && !awaitsOthers) throw refusal;
  return revisionView(revision);
}
