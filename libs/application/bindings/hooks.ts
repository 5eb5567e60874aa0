/** What the lifecycle tells bindings. Neither costs a statement where there is no binding. */
import type { Caller } from '../access/caller.js';
import type { RevisionRecord } from '../ports/records.js';
import type { Tables } from '../ports/store.js';
import { Rights } from './rights.js';
import { pendingRecords } from './status.js';

/** A deleted revision may uncover an earlier one that has bindings. */
export async function wakeBindings(
  { bindings }: Tables,
  before: ReadonlyMap<string, RevisionRecord>,
  changed: readonly RevisionRecord[],
): Promise<void> {
  const published: RevisionRecord[] = [];
  const concerned = changed.filter((revision) => {
    const { id, lifecycle, number, origin, render } = revision;
    if (lifecycle === 'Deleted' && number !== null) return true;
    if (!render.bindings || lifecycle === before.get(id)?.lifecycle) return false;
    if (number !== before.get(id)?.number) return published.push(revision);
    return origin === 'binding';
  });
  if (concerned.length === 0) return;
  const packageIds = [...new Set(concerned.map(({ packageId }) => packageId))];
  await bindings.enrol(packageIds);
  await bindings.replace(
    published.map(({ packageId }) => packageId),
    published.flatMap(pendingRecords),
  );
  await bindings.wake({ packageIds });
}

/** A copy of an old revision may bring back a binding, with no work of the engine. */
export async function checkMayCopy(
  tables: Tables,
  caller: Caller,
  { repository, render, latestId }: RevisionRecord,
): Promise<void> {
  if (!render.bindings?.length) return;
  const [latest] = await tables.revisions.get(latestId ? [latestId] : []);
  const rights = await Rights.load(tables, caller, [repository]);
  const refusal = rights.refusal(repository, render.bindings, latest?.render.bindings);
  if (refusal) throw refusal;
}
