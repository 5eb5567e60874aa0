/** Revisions are inserted only here, each in the state that its transaction first leaves it in. */
import { randomUUID } from 'node:crypto';
import { ProblemError } from '#contract/errors.js';
import type { PackageKey } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import type { JournalEntry } from '#kernel/storage/journal.js';
import type { Transaction } from '#kernel/transaction.js';
import { byId, known, succeeded, type Attempt } from '#platform/attempts.js';
import { digestOf, type Contents } from '#platform/contents/manifest.js';
import { revisionsImported, type UnsavedDrafts } from '../lifecycle/change.js';
import { packageEntry, revisionEntry } from '../lifecycle/entries.js';
import { checkNotFrozen } from '../rules/freezes.js';
import { packageStore } from '../storage/packages.js';
import {
  UNREVIEWED,
  type RevisionFiles,
  type RevisionIdentity,
  type RevisionRecord,
  type RevisionState,
} from '../storage/records.js';
import { revisionStore } from '../storage/revisions.js';
import { liftEntries, signedFiles, storeContents, type DraftContent } from './drafts.js';
import { place, type Placed, type Placement, type PlacementOptions } from './placement.js';

export type NewRevision = RevisionState & RevisionIdentity & RevisionFiles & PackageKey;

type Arrival = Placed<PackageKey & Pick<Placement, 'labels'>>;

async function insertPackages(
  { db, now: createdAt, record }: Transaction,
  arrivals: readonly Arrival[],
): Promise<void> {
  const packages = arrivals
    .filter(({ isNewPackage }) => isNewPackage)
    .map((arrival) => ({ ...arrival, id: arrival.packageId, createdAt }));
  await packageStore(db).insert(packages);
  record(packages.map((each) => packageEntry(each, 'created')));
}

function follow(db: Db, arrivals: readonly Arrival[]): Promise<void> {
  return packageStore(db).followRevisions(arrivals.map(({ packageId }) => packageId));
}

/** They are stored as they came. `contents` holds what the manifests name and the store lacks. */
export async function importRevisions<New extends Placed<NewRevision>>(
  transaction: Transaction,
  revisions: readonly New[],
  contents: Contents,
  detailOf: (revision: New) => JournalEntry['detail'],
): Promise<void> {
  const { db, record } = transaction;
  for (const { repository, number, surroundings } of revisions)
    if (number !== null) checkNotFrozen({ ...surroundings, repository });
  await insertPackages(transaction, revisions);
  await revisionStore(db).insert(revisions);
  await storeContents(db, revisions, contents);
  await follow(db, revisions);
  const stored = byId(await revisionStore(db).get(revisions.map(({ id }) => id)));
  const published = [...stored.values()].filter(({ number }) => number !== null);
  if (published.length > 0) await db.hooks.call(revisionsImported, transaction, published);
  record(
    revisions.map((each) => {
      const event = each.number === null ? 'created' : 'published';
      return revisionEntry(known(stored, each.id), { event, detail: detailOf(each) });
    }),
  );
}

type PlacedDraft = Placed<Placement & DraftContent & { readonly id: string }>;

export function recordOf(draft: PlacedDraft, { actor, now }: Transaction): RevisionRecord {
  const { id, packageId, repository, workspace, labels, origin, parentId, upstreamId } = draft;
  return {
    id,
    packageId,
    repository,
    package: draft.package,
    workspace,
    labels,
    origin,
    parentId,
    upstreamId,
    predecessor: null,
    uploadedBy: draft.uploadedBy ?? null,
    carriedFromId: draft.carriedFromId ?? null,
    carriedToId: draft.carriedToId ?? null,
    number: null,
    restoredNumber: draft.restoredNumber ?? null,
    lifecycle: 'Draft',
    version: 1,
    digest: digestOf(draft.manifest),
    render: draft.render,
    conflicts: draft.conflicts ?? [],
    authors: [actor],
    source: null,
    commit: null,
    createdAt: now,
    updatedAt: now,
    publishedAt: null,
    publishedBy: null,
    ...draft.surroundings,
    ...UNREVIEWED,
    edited: draft.edited ?? false,
  };
}

interface PlacedDrafts extends UnsavedDrafts {
  /** They are in the order of the drafts. */
  readonly attempts: readonly Attempt<RevisionRecord>[];
}

/** The caller must have `insert` called once. `contents` holds what the store lacks. */
export async function placeDrafts(
  transaction: Transaction,
  drafts: readonly (Placement & DraftContent)[],
  contents: Contents,
  options: PlacementOptions,
): Promise<PlacedDrafts> {
  const { db, record } = transaction;
  const identified = drafts.map((draft) => ({ ...draft, id: randomUUID() }));
  const attempts = await place(db, identified, options);
  const placed = succeeded(attempts);
  const records = byId(placed.map((draft) => recordOf(draft, transaction)));
  await insertPackages(transaction, placed);
  record(
    [...records.values()].map((revision) => {
      const { origin, upstreamId, carriedFromId, carriedToId } = revision;
      const detail = { origin, upstreamId, ...(carriedToId && { carriedFromId, carriedToId }) };
      return revisionEntry(revision, { event: 'created', detail });
    }),
  );
  record(placed.flatMap((draft) => liftEntries(known(records, draft.id), draft)));
  return {
    attempts: attempts.map((it) => (it instanceof ProblemError ? it : known(records, it.id))),
    records,
    files: byId(placed),
    async insert(changed) {
      const latest = new Map([...records, ...byId(changed)]);
      await revisionStore(db).insert(
        placed.map((it) => ({ ...known(latest, it.id), ...signedFiles(it, transaction) })),
      );
      await storeContents(db, placed, contents);
      // A draft changes nothing in a package that was there before it.
      await follow(
        db,
        placed.filter(({ isNewPackage, origin }) => isNewPackage || origin === 'import'),
      );
    },
  };
}
