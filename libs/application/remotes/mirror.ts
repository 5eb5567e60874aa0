import type { Transaction } from '../context.js';
import { checkUnused } from '../reviews/settlement.js';

/**
 * A mirror's packages can't be deleted one by one, so they go with it. One that holds anything that
 * was made here is left as it is.
 */
export async function emptyMirror({ tables }: Transaction, repository: string): Promise<void> {
  if ((await tables.remotes.find(repository))?.mode !== 'mirror') return;
  const held = await tables.remotes.revisions(repository);
  if (held.some(({ origin, edited }) => origin !== 'import' || edited)) return;
  const ids = held.map(({ id }) => id);
  const revisions = await tables.revisions.lock(ids);
  // Lineage within the mirror goes with it, so only copies elsewhere count.
  await tables.revisions.update(
    revisions.map((revision) => ({ ...revision, upstreamId: null, parentId: null })),
    new Set(['upstreamId', 'parentId']),
  );
  const dependants = await tables.revisions.dependants(ids);
  for (const revision of revisions) checkUnused(tables, revision, dependants.get(revision.id));
  await tables.revisions.delete(ids);
  await tables.packages.deleteEmpty(revisions.map(({ packageId }) => packageId));
}
