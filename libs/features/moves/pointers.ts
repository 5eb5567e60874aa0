import { ProblemError } from '#contract/errors.js';
import { KPTFILE } from '#core/package/files.js';
import type { Transaction } from '#kernel/transaction.js';
import { only } from '#platform/attempts.js';
import { getManifest, loadTree, mention } from '#revisions/lookups/lookup.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { moveStore } from './store.js';

/** A repository's former tags go with it, so it stays while a copy's Kptfile names one of them. */
export async function checkNoCopyPointsInto(
  { db }: Transaction,
  repository: string,
): Promise<void> {
  for (const { id, commit } of await moveStore(db).copiesOfFormerTags(repository)) {
    const kptfile = (await getManifest(db, id)).filter(({ path }) => path === KPTFILE);
    const [file] = (await loadTree(db, kptfile)).values();
    if (!file || !Buffer.from(file.bytes).includes(commit)) continue;
    const copy = only(await revisionStore(db).get([id]));
    const message = `The Kptfile of ${mention(db, copy)} still points into ${repository}, from where its upstream has moved. Rebase it first.`;
    throw new ProblemError('REPOSITORY_NOT_EMPTY', message);
  }
}
