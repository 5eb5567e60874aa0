import type { Binding, bindingOperations } from '#contract/bindings.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { ANY_CALLER, thePackage, type Touches } from '../access/touches.js';
import type { Handlers } from '../context.js';
import { checkFilter } from '../events/filter.js';
import { getPackage, notFound, parsePackageRef } from '../lookup.js';
import type { Page, PageRequest, Tables } from '../ports/store.js';
import { linkTo, pageView } from '../views.js';
import type { BindingFilter } from './ports.js';

type Names = keyof typeof bindingOperations;

/** A watch notes each version of its object, and wakes the consumers only for new values. */
async function listed(
  tables: Tables,
  filter: BindingFilter,
  request: PageRequest,
): Promise<Page<Binding>> {
  const page = await tables.bindings.list({ ...filter, within: tables.readable }, request);
  const keys = new Set(page.items.flatMap(({ detail }) => detail.sources.map(({ key }) => key)));
  const watched = new Map(
    (await tables.bindings.sources([...keys])).map((it) => [it.key, it.version]),
  );
  return pageView(page, ({ name, reason, proposal, detail, ...place }) => ({
    package: packageRef(place),
    name,
    file: detail.file,
    ready: reason === 'Current',
    reason,
    message: detail.message,
    proposal: proposal && linkTo(proposal),
    sources: detail.sources.map(({ key, ...it }) => ({
      ...it,
      version: watched.get(key) ?? it.version,
    })),
  }));
}

export const bindingTouches: Touches<Names> = {
  listBindings: ANY_CALLER,
  getBinding: thePackage,
  retryBindings: thePackage,
};

export const bindingHandlers: Handlers<Names> = {
  listBindings({ limit, cursor, ...filter }, { tables }) {
    checkFilter(filter);
    return listed(tables, filter, { limit, cursor });
  },

  async getBinding({ ref, name }, { tables }) {
    const { repository, package: path } = await getPackage(tables, parsePackageRef(ref));
    const { items } = await listed(tables, { repository, package: path, name }, { limit: 1 });
    if (items[0]) return items[0];
    throw notFound(`binding ${name} in the latest published revision of ${ref}`);
  },

  async retryBindings({ ref }, { tables, record }) {
    const { id, repository, package: path } = await getPackage(tables, parsePackageRef(ref));
    const key = { repository, package: path };
    await tables.packages.lock([key]);
    const [consumer] = await tables.bindings.consumers([id]);
    if (!consumer) throw notFound(`binding in the latest published revision of ${ref}`);
    const [proposal] = await tables.revisions.get(consumer.proposalId ? [consumer.proposalId] : []);
    // A proposal that is under review keeps its approvals.
    const lastTry = proposal?.lifecycle === 'Proposed' ? consumer.lastTry : null;
    await tables.bindings.saveConsumers([{ ...consumer, version: consumer.version + 1, lastTry }]);
    await tables.bindings.wake({ packageIds: [id] });
    record([{ action: 'binding.retried', target: packageRef(key), ...key }]);
    return { items: (await listed(tables, key, { limit: 1000 })).items };
  },
};
