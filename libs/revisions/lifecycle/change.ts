/** Every change to existing revisions locks them, decides for each, stores and journals. */
import type { EventOf } from '#contract/actions.js';
import { ProblemError } from '#contract/errors.js';
import { defineHook } from '#kernel/hooks.js';
import type { JournalEntry } from '#kernel/storage/journal.js';
import type { Transaction } from '#kernel/transaction.js';
import { attempt, byId, known, succeeded, type Attempt } from '#platform/attempts.js';
import { notFound } from '#platform/input.js';
import { packageStore } from '../storage/packages.js';
import type { RevisionFiles, RevisionRecord, RevisionState } from '../storage/records.js';
import { reviewStore } from '../storage/reviews.js';
import { revisionStore } from '../storage/revisions.js';
import { packageEntry, revisionEntry } from './entries.js';
import { relabel } from './relabel.js';
import { goingAlong } from './retirement.js';

export interface RevisionChanges {
  readonly before: ReadonlyMap<string, RevisionRecord>;
  readonly changed: readonly RevisionRecord[];
  /** These two are among the changed. */
  readonly published: readonly RevisionRecord[];
  readonly deleted: readonly RevisionRecord[];
}

/** Revisions have changed, and their packages have followed. Their locks are still held. */
export const revisionsChanged = defineHook<[Transaction, RevisionChanges]>();

/** Revisions have come in that are published already. */
export const revisionsImported = defineHook<[Transaction, readonly RevisionRecord[]]>();

export interface StateChange {
  /** It says what happened, in the past tense: `published`. */
  readonly event: EventOf<'revision'>;
  readonly state: Partial<RevisionState>;
  readonly detail?: JournalEntry['detail'];
  /** A change from outside, such as a check, must not make an author's next write stale. */
  readonly keepsVersion?: boolean;
}

/** These drafts have their places and locks. They are inserted once their first step is decided. */
export interface UnsavedDrafts {
  readonly records: ReadonlyMap<string, RevisionRecord>;
  readonly files: ReadonlyMap<string, Pick<RevisionFiles, 'manifest'>>;
  /** It inserts them all, and the changed ones as they are now. */
  insert(changed: readonly RevisionRecord[]): Promise<void>;
}

export function withAuthor({ authors }: RevisionRecord, actor: string): readonly string[] {
  return authors.includes(actor) ? authors : [...authors, actor];
}

export async function lockRevisions(
  { db }: Transaction,
  requests: readonly { readonly id: string }[],
): Promise<Map<string, RevisionRecord>> {
  return byId(await revisionStore(db).lock(requests.map(({ id }) => id)));
}

/** Their repositories' rules and freezes stay as they are, and those locks come first. */
export async function lockUnderRules(
  transaction: Transaction,
  requests: readonly { readonly id: string }[],
): Promise<Map<string, RevisionRecord>> {
  const held = await reviewStore(transaction.db).holdRules(requests.map(({ id }) => id));
  const locked = await lockRevisions(transaction, requests);
  // A package may have moved to another repository while this waited for its lock.
  const isHeld = [...locked.values()].every(({ repository }) => held.includes(repository));
  return isHeld ? locked : lockUnderRules(transaction, requests);
}

/** Links and package fields follow from these, so a change to one is read back. */
const LINKING = ['number', 'upstreamId', 'parentId'];

function isDeleted({ lifecycle }: RevisionRecord): boolean {
  return lifecycle === 'Deleted';
}

async function store(
  transaction: Transaction,
  before: ReadonlyMap<string, RevisionRecord>,
  changed: readonly RevisionRecord[],
  keys: ReadonlySet<string>,
  unsaved?: UnsavedDrafts,
): Promise<void> {
  const { db, record } = transaction;
  const deleted = changed.filter(isDeleted);
  const published = changed.filter(({ id, number }) => number !== known(before, id).number);
  const kept = changed.filter((each) => !isDeleted(each));
  await (unsaved ? unsaved.insert(kept) : revisionStore(db).update(kept, keys));
  await revisionStore(db).delete(deleted.map(({ id }) => id));
  await relabel(transaction, { kind: 'publication', revisions: published });
  await packageStore(db).followRevisions([...published, ...deleted].map((each) => each.packageId));
  const emptied = await packageStore(db).deleteEmpty(deleted.map(({ packageId }) => packageId));
  await db.hooks.call(revisionsChanged, transaction, { before, changed, published, deleted });
  record(emptied.map((key) => packageEntry(key, 'deleted')));
}

/**
 * `decide` gives a change, or several in turn, and throws to refuse one. The results are in the
 * order of the requests.
 */
export async function changeRevisions<Request extends { readonly id: string }>(
  transaction: Transaction,
  locked: ReadonlyMap<string, RevisionRecord>,
  requests: readonly Request[],
  decide: (revision: RevisionRecord, request: Request) => StateChange | readonly StateChange[],
  unsaved?: UnsavedDrafts,
): Promise<Attempt<RevisionRecord>[]> {
  const current = new Map(locked);
  const keys = new Set(['version', 'updatedAt']);
  const attempts = requests.map((request) =>
    attempt(() => {
      const revision = current.get(request.id);
      if (!revision) throw notFound(`revision ${request.id}`);
      for (const change of [decide(revision, request)].flat()) {
        const before = known(current, revision.id);
        const version = before.version + (change.keepsVersion ? 0 : 1);
        const changed = { ...before, ...change.state, version, updatedAt: transaction.now };
        current.set(changed.id, changed);
        for (const key of Object.keys(change.state)) keys.add(key);
        transaction.record([revisionEntry(changed, change)]);
      }
      return revision.id;
    }),
  );
  const decided = [...new Set(succeeded(attempts))];
  const along = await goingAlong(
    transaction,
    decided.map((id) => known(current, id)),
  );
  for (const { after } of along) current.set(after.id, after);
  const ids = [...new Set([...decided, ...along.map(({ after }) => after.id)])];
  await store(
    transaction,
    along.length > 0 ? new Map([...byId(along.map(({ before }) => before)), ...locked]) : locked,
    ids.map((id) => known(current, id)),
    keys,
    unsaved,
  );
  if (LINKING.some((key) => keys.has(key)) || ids.some((id) => isDeleted(known(current, id)))) {
    for (const stored of await revisionStore(transaction.db).get(ids))
      current.set(stored.id, stored);
  }
  return attempts.map((id) => (id instanceof ProblemError ? id : known(current, id)));
}
