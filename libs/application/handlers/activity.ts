import type { activityOperations } from '#contract/activity.js';
import { isId } from '#core/lifecycle/refs.js';
import type { Handlers } from '../context.js';
import { notFound } from '../lookup.js';
import { operationView, pageView } from '../views.js';

export const activityHandlers: Handlers<keyof typeof activityOperations> = {
  async getOperation({ id }, { tables, caller }) {
    const operation = isId(id) ? await tables.operations.find(id) : undefined;
    if (operation?.actor !== caller.name) throw notFound(`operation ${id} of yours`);
    return operationView(operation);
  },

  async listAuditRecords({ repository, actor, ...page }, { tables }) {
    const found = await tables.journal.listAudit({ repository, actor }, page);
    return pageView(found, (entry) => ({ ...entry, at: entry.at.toISOString() }));
  },

  whoami: (_input, { caller }) => Promise.resolve(caller),
};
