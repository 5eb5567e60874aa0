/** A binding's values lie in its file, in the latest published revision of its package. */
import type { Binding } from '#contract/bindings.js';
import { bindingsOf } from '#core/bindings/binding.js';
import { readPackage } from '#core/package/package.js';
import { maskJson } from '#core/secrets/places.js';
import { toJson } from '#core/yaml/json.js';
import { itemsAt, nodeAt, textAt } from '#core/yaml/node.js';
import type { Db } from '#kernel/db.js';
import { byId } from '#platform/attempts.js';
import { baseName, KPTFILE } from '#core/package/files.js';
import { loadTree } from '#revisions/lookups/lookup.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import type { BindingRecord } from './records.js';
import { bindingStore } from './store.js';

type Values = NonNullable<Binding['sources'][number]['values']>;

/** It gives each binding's values, by their source's description. */
export async function publishedValues(
  db: Db,
  records: readonly BindingRecord[],
): Promise<Map<BindingRecord, Map<string | undefined, Values>>> {
  const consumers = await bindingStore(db).consumers(records.map(({ packageId }) => packageId));
  const latestIds = new Map(consumers.map(({ packageId, latestId }) => [packageId, latestId]));
  const stored = byId(await revisionStore(db).files(consumers.flatMap((it) => it.latestId ?? [])));
  const found = new Map<BindingRecord, Map<string | undefined, Values>>();
  for (const record of records) {
    const { packageId, name, detail } = record;
    // The Kptfiles mark the subpackages, whose folders are part of their bindings' names.
    const needed = stored
      .get(latestIds.get(packageId) ?? '')
      ?.manifest.filter(({ path }) => path === detail.file || baseName(path) === KPTFILE);
    const pkg = readPackage(await loadTree(db, needed ?? []));
    const root = bindingsOf(pkg).find((each) => each.name === name)?.resource.root;
    const sources = itemsAt(root, 'status', 'sources').map((source) => {
      const values = nodeAt(source, 'values');
      const entries = values?.kind === 'map' ? values.entries : [];
      const shown = entries.map(({ key, value }) => ({
        path: key,
        value: maskJson(toJson(value)),
      }));
      return [textAt(source, 'from'), shown] as const;
    });
    found.set(record, new Map(sources));
  }
  return found;
}
