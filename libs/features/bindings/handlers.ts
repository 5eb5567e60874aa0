import type { Binding, bindingOperations } from '#contract/bindings.js';
import { packageRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { checkFilter } from '#kernel/events/filter.js';
import type { Handlers } from '#kernel/operations/handlers.js';
import { ANY_CALLER, type ScopeFinders } from '#kernel/operations/scopes.js';
import { pageView, type Page, type PageRequest } from '#platform/database/paging.js';
import { notFound } from '#platform/input.js';
import { getPackage, parsePackageRef } from '#revisions/lookups/lookup.js';
import { thePackage } from '#revisions/lookups/scopes.js';
import { packageStore } from '#revisions/storage/packages.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { linkTo } from '#revisions/views/views.js';
import type { BindingFilter } from './records.js';
import { bindingStore } from './store.js';
import { publishedValues } from './values.js';

/** A watch notes each version of its object, and wakes the consumers only for new values. */
async function viewPage(
  db: Db,
  filter: BindingFilter,
  request: PageRequest,
  withValues = false,
): Promise<Page<Binding>> {
  const page = await bindingStore(db).list({ ...filter, within: db.readable }, request);
  const keys = new Set(page.items.flatMap(({ detail }) => detail.sources.map(({ key }) => key)));
  const watched = new Map((await bindingStore(db).sources([...keys])).map((it) => [it.key, it]));
  const values = withValues ? await publishedValues(db, page.items) : undefined;
  return pageView(page, (record) => {
    const { name, reason, proposal, detail } = record;
    return {
      package: packageRef(record),
      name,
      file: detail.file,
      ready: reason === 'Current',
      reason,
      message: detail.message,
      proposal: proposal && linkTo(proposal),
      sources: detail.sources.map(({ key, ...it }) => ({
        ...it,
        package: watched.get(key)?.ref.package ?? null,
        version: watched.get(key)?.version ?? it.version,
        values: values && (values.get(record)?.get(it.from) ?? []),
      })),
    };
  });
}

export const bindingScopes: ScopeFinders<keyof typeof bindingOperations> = {
  listBindings: ANY_CALLER,
  getBinding: thePackage,
  retryBindings: thePackage,
};

export const bindingHandlers: Handlers<keyof typeof bindingOperations> = {
  listBindings({ limit, cursor, source, values, ...filter }, { db }) {
    checkFilter(filter);
    return viewPage(
      db,
      { ...filter, source: source === undefined ? undefined : parsePackageRef(source) },
      { limit, cursor },
      values,
    );
  },

  async getBinding({ ref, name }, { db }) {
    const { repository, package: path } = await getPackage(db, parsePackageRef(ref));
    const { items } = await viewPage(db, { repository, package: path, name }, { limit: 1 }, true);
    if (items[0]) return items[0];
    throw notFound(`binding ${name} in the latest published revision of ${ref}`);
  },

  async retryBindings({ ref }, { db, record }) {
    const { id, repository, package: path } = await getPackage(db, parsePackageRef(ref));
    const key = { repository, package: path };
    await packageStore(db).lock([key]);
    const [consumer] = await bindingStore(db).consumers([id]);
    if (!consumer) throw notFound(`binding in the latest published revision of ${ref}`);
    const [proposal] = await revisionStore(db).get(
      consumer.proposalId ? [consumer.proposalId] : [],
    );
    // A proposal that is under review keeps its approvals.
    const lastTry = proposal?.lifecycle === 'Proposed' ? consumer.lastTry : null;
    await bindingStore(db).saveConsumers([{ ...consumer, version: consumer.version + 1, lastTry }]);
    await bindingStore(db).wake([id]);
    record([{ action: 'binding.retried', target: packageRef(key), ...key }]);
    return { items: (await viewPage(db, key, { limit: 1000 })).items };
  },
};
