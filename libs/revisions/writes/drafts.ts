/** Any number of drafts are stored in a fixed number of statements. */
import { randomBytes } from 'node:crypto';
import { ProblemError } from '#contract/errors.js';
import { NEW_EDIT, signed, wholly, type Blame } from '#core/blame/origins.js';
import { revisionRef, type PackageKey } from '#core/lifecycle/refs.js';
import type { Conflict } from '#core/merge/outcome.js';
import type { Db } from '#kernel/db.js';
import { blobStore } from '#kernel/storage/blobs.js';
import type { JournalEntry } from '#kernel/storage/journal.js';
import { checkVersion } from '#kernel/storage/versions.js';
import type { Transaction } from '#kernel/transaction.js';
import { byId, known, succeeded, type Attempt } from '#platform/attempts.js';
import { contentsIn, digestOf, type Contents, type Manifest } from '#platform/contents/manifest.js';
import { sectionsIn } from '#platform/contents/sections.js';
import type { StoredReview } from '#platform/engine/tasks.js';
import { changeRevisions, lockRevisions, withAuthor } from '../lifecycle/change.js';
import { revisionEntry } from '../lifecycle/entries.js';
import { checkStep } from '../rules/checks.js';
import { checkNotPurged } from '../rules/purged.js';
import { CARRIED_SIDES, mergeStore } from '../storage/merges.js';
import {
  REWRITTEN,
  type ComputedMerge,
  type RevisionFiles,
  type RevisionRecord,
  type RevisionState,
  type SideIds,
} from '../storage/records.js';
import { revisionStore } from '../storage/revisions.js';
import { checkHeld, checkStillThere, sourceIds } from './placement.js';

export interface DraftContent extends Omit<RevisionFiles, 'id' | 'blame'> {
  /** With none, all of it is the edit of whoever stores it. */
  readonly blame?: Blame;
  readonly render: RevisionState['render'];
  /** They are absent where the write leaves them as they are. */
  readonly conflicts?: readonly Conflict[];
  readonly merge?: ComputedMerge;
  readonly sideIds?: SideIds;
  readonly imported?: Manifest;
  /** It is there if a bulk update asked for one. */
  readonly review?: StoredReview;
  /** Its change of upstream frees the package from these inherited rules. */
  readonly liftedRules?: readonly string[];
  /** It was made from these files. */
  readonly inputs?: readonly Manifest[];
}

/** An update is valid only while its draft is at this version. */
export interface DraftUpdate {
  readonly id: string;
  readonly version: number;
  /** Its package had this name when it was planned. */
  readonly plannedIn?: PackageKey;
  readonly event: 'edited' | 'resolved' | 'refreshed' | 'rendered' | 'detached';
  readonly parentId: string | null;
  readonly upstreamId: string | null;
  readonly imported?: Manifest;
}

export function newWorkspace(prefix = 'draft'): string {
  return `${prefix}-${randomBytes(4).toString('hex')}`;
}

export function signedFiles(
  { id, manifest, lastRendered, blame = wholly(NEW_EDIT) }: DraftContent & { id: string },
  { actor: by, now }: Pick<Transaction, 'actor' | 'now'>,
): RevisionFiles {
  const signature = { by, at: now.toISOString(), revision: id };
  return { id, manifest, lastRendered, blame: signed(blame, signature) };
}

export function liftEntries(
  revision: RevisionRecord,
  { liftedRules: rules }: DraftContent,
): JournalEntry[] {
  if (!rules?.length) return [];
  const detail = { upstreamId: revision.upstreamId, rules };
  return [revisionEntry(revision, { event: 'rules-lifted', detail })];
}

export async function storeContents(
  db: Db,
  drafts: readonly (DraftContent & { id: string })[],
  contents: Contents,
): Promise<void> {
  const manifests = drafts.flatMap(({ manifest, lastRendered, imported = [], merge }) => [
    ...[manifest, lastRendered ?? [], imported],
    ...(merge ? [merge.sides.base, merge.sides.upstream] : []),
    ...CARRIED_SIDES.map((side) => merge?.sides[side] ?? []),
  ]);
  const purged = await blobStore(db).purged();
  // A write that began before a purge may hold a copy under another hash.
  for (const { manifest, imported = [], inputs = [] } of purged.size > 0 ? drafts : [])
    checkNotPurged([manifest, imported, ...inputs].flat(), purged);
  const sections = sectionsIn(
    drafts.flatMap(({ merge }) => merge?.report ?? []),
    contents,
  );
  await blobStore(db).write(new Map([...contentsIn(manifests, contents), ...sections]));
  await revisionStore(db).saveImports(
    drafts.flatMap(({ id, imported }) => (imported ? [{ id, imported }] : [])),
  );
  await mergeStore(db).save(
    drafts.flatMap(({ id, merge, sideIds }) => (merge ? [{ id, ...merge, sideIds }] : [])),
  );
}

export async function updateDrafts(
  transaction: Transaction,
  updates: readonly (DraftUpdate & DraftContent)[],
  contents: Contents,
): Promise<Attempt<RevisionRecord>[]> {
  const { db, actor } = transaction;
  const locked = await lockRevisions(transaction, updates);
  const sourcesOf = ({ parentId, sideIds }: DraftUpdate & DraftContent): string[] =>
    sourceIds([parentId], sideIds);
  const held = await revisionStore(db).hold(updates.flatMap(sourcesOf));
  const attempts = await changeRevisions(transaction, locked, updates, (revision, update) => {
    const { event, version, manifest, render, parentId, upstreamId } = update;
    checkStillThere(update.plannedIn ?? revision, revision);
    checkVersion(revisionRef(revision), revision, version);
    checkHeld(sourcesOf(update), held);
    const state = {
      lifecycle: checkStep(
        revision,
        event === 'refreshed' || event === 'rendered' ? 'refresh' : 'edit',
      ),
      digest: digestOf(manifest),
      conflicts: update.conflicts ?? revision.conflicts,
      authors: withAuthor(revision, actor),
      ...REWRITTEN,
    };
    return { event, state: { ...state, render, parentId, upstreamId } };
  });
  const accepted = updates.filter((_, index) => !(attempts[index] instanceof ProblemError));
  await revisionStore(db).updateFiles(accepted.map((each) => signedFiles(each, transaction)));
  const changed = byId(succeeded(attempts));
  transaction.record(accepted.flatMap((each) => liftEntries(known(changed, each.id), each)));
  await storeContents(db, accepted, contents);
  return attempts;
}
