/** A purge is the one exception to the rule that a published revision never changes. */
import { ProblemError } from '#contract/errors.js';
import { restrictedBlame, type Blame } from '#core/blame/origins.js';
import { mayHoldResources, readPackage } from '#core/package/package.js';
import type { Db } from '#kernel/db.js';
import type { Transaction } from '#kernel/transaction.js';
import { byId, known } from '#platform/attempts.js';
import { commitOf } from '#platform/contents/git-objects.js';
import { digestOf, type Manifest } from '#platform/contents/manifest.js';
import { changeRevisions, lockRevisions, type StateChange } from '#revisions/lifecycle/change.js';
import { loadTree } from '#revisions/lookups/lookup.js';
import { UNAPPROVED, type RevisionFiles, type RevisionRecord } from '#revisions/storage/records.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { commitUnder, formerTagStore } from '../serving/former-tags.js';
import type { Rewrite } from './scrubbing.js';

interface Removal {
  readonly without: (manifest: Manifest) => Manifest;
  readonly scrub: Rewrite;
}

async function blameFor(db: Db, files: RevisionFiles, kept: Manifest): Promise<Blame> {
  const paths = new Set(kept.map(({ path }) => path));
  const losesResources = files.manifest.some(
    ({ path }) => !paths.has(path) && mayHoldResources(path),
  );
  if (files.blame.exceptions.length === 0 || !losesResources) return files.blame;
  return restrictedBlame(files.blame, readPackage(await loadTree(db, files.manifest)), paths);
}

function changeOf(
  revision: RevisionRecord,
  { manifest }: RevisionFiles,
  removal: Removal,
): StateChange {
  const { without, scrub } = removal;
  const kept = without(manifest);
  const untouched = new Set(kept);
  const paths = manifest.filter((entry) => !untouched.has(entry)).map(({ path }) => path);
  const isLost = (file: string): boolean =>
    paths.includes(file) && !kept.some(({ path }) => path === file);
  const { lifecycle, publishedAt, publishedBy, digest, commit, render } = revision;
  const conflicts = scrub(revision.conflicts.filter(({ file }) => !isLost(file)));
  const detail = { paths, before: { digest, commit } };
  if (paths.length === 0)
    return { event: 'purged', state: { conflicts, render: scrub(render) }, detail };
  const state = {
    conflicts,
    digest: digestOf(kept),
    render: scrub({ ...render, changedPaths: { ...render.changedPaths, isComplete: false } }),
  };
  // Nobody has reviewed what is left of a proposal.
  const publication: StateChange['state'] =
    publishedAt && publishedBy !== null
      ? { commit: commit && commitOf({ ...revision, publishedAt, publishedBy }, kept).id }
      : { ...UNAPPROVED, lifecycle: lifecycle === 'Proposed' ? 'Draft' : lifecycle };
  return { event: 'purged', state: { ...state, ...publication }, detail };
}

export async function purgeRevisions(
  transaction: Transaction,
  ids: readonly string[],
  removal: Removal,
): Promise<void> {
  const { db } = transaction;
  const requests = ids.map((id) => ({ id }));
  const locked = await lockRevisions(transaction, requests);
  const files = byId(await revisionStore(db).files(ids));
  const rewritten: RevisionFiles[] = [];
  for (const each of files.values()) {
    const manifest = removal.without(each.manifest);
    rewritten.push({
      id: each.id,
      manifest,
      lastRendered: each.lastRendered && removal.without(each.lastRendered),
      blame: await blameFor(db, each, manifest),
    });
  }
  await revisionStore(db).updateFiles(rewritten);
  const kept = byId(rewritten);
  await formerTagStore(db).save(
    (await formerTagStore(db).of(ids)).map((tag) => {
      const { manifest } = known(kept, tag.revisionId);
      return { ...tag, commit: commitUnder(tag, known(locked, tag.revisionId), manifest) };
    }),
  );
  const attempts = await changeRevisions(transaction, locked, requests, (revision) =>
    changeOf(revision, known(files, revision.id), removal),
  );
  const refusal = attempts.find((each) => each instanceof ProblemError);
  if (refusal) throw refusal;
}
