import { ProblemError } from '#contract/errors.js';
import type { Repository, repositoryOperations } from '#contract/repositories.js';
import { DEFAULT_APPROVAL_RULE } from '#core/lifecycle/approval.js';
import { ANY_CALLER, theRepository, theServer, type Touches } from '../access/touches.js';
import { allowNaming } from '../clusters/handlers.js';
import type { Handlers, Transaction } from '../context.js';
import { amendPolicy, policyView } from '../control/steps.js';
import { checkLabels } from '../input.js';
import { getRepository, notFound } from '../lookup.js';
import type { RepositoryRecord } from '../ports/records.js';
import { amendRule } from '../reviews/rule.js';
import { pageView } from '../views.js';

export function repositoryView(record: RepositoryRecord): Repository {
  return {
    ...record,
    policy: policyView(record.policy),
    createdAt: record.createdAt.toISOString(),
  };
}

async function lock({ tables }: Transaction, name: string): Promise<RepositoryRecord> {
  const [repository] = await tables.repositories.lock([name]);
  if (!repository) throw notFound(`repository ${name}`);
  return repository;
}

function report({ record }: Transaction, event: string, repository: RepositoryRecord): Repository {
  const { name, createdAt, ...detail } = repository;
  record([{ action: `repository.${event}`, target: name, repository: name, detail }]);
  return repositoryView(repository);
}

export const repositoryTouches: Touches<keyof typeof repositoryOperations> = {
  createRepository: theServer,
  // A role on any path in it is enough for the lookup to find it.
  getRepository: ANY_CALLER,
  listRepositories: ANY_CALLER,
  updateRepository: theRepository,
  deleteRepository: theRepository,
};

export const repositoryHandlers: Handlers<keyof typeof repositoryOperations> = {
  async createRepository(
    { name, description = '', deployment, labels = {}, cluster, approval, policy },
    context,
  ) {
    checkLabels(labels);
    const rule = await amendRule(DEFAULT_APPROVAL_RULE, approval);
    const repository = {
      name,
      description,
      deployment,
      labels,
      cluster: cluster || null,
      approval: rule,
      policy: amendPolicy(null, policy),
      createdAt: context.now,
    };
    if (!(await context.tables.repositories.insert(repository))) {
      throw new ProblemError('ALREADY_EXISTS', `The repository ${name} exists already.`);
    }
    if (cluster) await allowNaming(context, name, cluster);
    await context.tables.variants.wake('all');
    return report(context, 'created', repository);
  },

  getRepository: async ({ name }, { tables }) => repositoryView(await getRepository(tables, name)),

  listRepositories: async (page, { tables }) =>
    pageView(await tables.repositories.list(page), repositoryView),

  async updateRepository({ name, description, labels, cluster, approval, policy }, context) {
    checkLabels(labels ?? {});
    if (approval ?? policy) await context.tables.reviews.lockRule(name);
    const before = await lock(context, name);
    const repository = {
      ...before,
      description: description ?? before.description,
      labels: labels ?? before.labels,
      cluster: cluster === undefined ? before.cluster : cluster || null,
      approval: await amendRule(before.approval, approval),
      policy: amendPolicy(before.policy, policy),
    };
    if (cluster) await allowNaming(context, name, cluster);
    await context.tables.repositories.update(repository);
    if (labels) await context.tables.variants.wake('all');
    return report(context, 'updated', repository);
  },

  async deleteRepository({ name }, context) {
    const repository = await lock(context, name);
    const [held] = (await context.tables.packages.list({ repository: name }, { limit: 1 })).items;
    if (held) {
      const message = `The repository ${name} still holds packages, such as ${held.package}.`;
      throw new ProblemError('REPOSITORY_NOT_EMPTY', message);
    }
    const [set] = (await context.tables.variants.list({ repository: name }, { limit: 1 })).items;
    if (set) {
      const message = `The repository ${name} still holds the variant set ${set.name}.`;
      throw new ProblemError('REPOSITORY_NOT_EMPTY', message);
    }
    await context.tables.repositories.delete(name);
    await context.tables.variants.wake('all');
    return report(context, 'deleted', repository);
  },
};
