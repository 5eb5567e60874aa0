/** What the lifecycle tells bindings. A publication with no binding costs no statement. */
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

export async function wakeImported(
  { bindings }: Tables,
  imported: readonly RevisionRecord[],
): Promise<void> {
  const bound = imported.filter(({ number, render }) => number !== null && render.bindings);
  if (bound.length === 0) return;
  const packageIds = [...new Set(bound.map(({ packageId }) => packageId))];
  await bindings.enrol(packageIds);
  await bindings.wake({ packageIds });
}

/** A copy of an old revision may bring back a binding, or drop one, with no work of the engine. */
export async function bindingsOfCopy(
  tables: Tables,
  caller: Caller,
  { repository, render, latestId }: RevisionRecord,
): Promise<RevisionRecord['render']['bindings']> {
  const [latest] = await tables.revisions.get(latestId ? [latestId] : []);
  const held = latest?.render.bindings;
  if (!render.bindings?.length) return held?.length ? [] : undefined;
  const rights = await Rights.load(tables, caller, [repository]);
  const refusal = rights.refusal(repository, render.bindings, held);
  if (refusal) throw refusal;
  return render.bindings;
}
