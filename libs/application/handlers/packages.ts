import type { ParsedInput } from '#contract/operations.js';
import type { packageOperations } from '#contract/packages.js';
import { parseRef } from '#core/lifecycle/refs.js';
import {
  LabelSelectorError,
  parseLabelSelector,
  type LabelRequirement,
} from '#core/selectors/labels.js';
import { ANY_CALLER, thePackage, type Touches } from '../access/touches.js';
import { CLUSTER_LABEL } from '../clusters/destinations.js';
import type { Handlers } from '../context.js';
import { followNewCluster } from '../dry-runs/check.js';
import { checkLabels, invalidInput } from '../input.js';
import { getPackage, getRepository, getRevision, parsePackageRef } from '../lookup.js';
import type { PackageFilter, Tables } from '../ports/store.js';
import { packageView, pageView } from '../views.js';

export function requirementsOf(selector: string, field = 'labelSelector'): LabelRequirement[] {
  try {
    return parseLabelSelector(selector);
  } catch (error) {
    throw error instanceof LabelSelectorError ? invalidInput(field, error.message) : error;
  }
}

/** Here `repo/package` stands for all of its revisions, not for the latest. */
export async function upstreamFilter(tables: Tables, text: string): Promise<PackageFilter> {
  const ref = parseRef(text);
  return ref && 'package' in ref && ref.workspace === undefined
    ? { upstreamPackageId: (await getPackage(tables, ref)).id }
    : { upstreamId: (await getRevision(tables, text)).id };
}

export async function packageFilterOf(
  tables: Tables,
  { repository, labelSelector = '', upstream, outdated }: ParsedInput<'listPackages'>,
): Promise<PackageFilter> {
  const labels = requirementsOf(labelSelector);
  if (repository) await getRepository(tables, repository);
  const lineage = upstream ? await upstreamFilter(tables, upstream) : {};
  return { repository, labels, outdated, ...lineage };
}

export const packageTouches: Touches<keyof typeof packageOperations> = {
  listPackages: ANY_CALLER,
  getPackage: thePackage,
  listPackageHistory: thePackage,
  setPackageLabels: thePackage,
};

export const packageHandlers: Handlers<keyof typeof packageOperations> = {
  async listPackages(input, { tables }) {
    const filter = { ...(await packageFilterOf(tables, input)), search: input.search };
    return pageView(await tables.packages.list(filter, input), packageView);
  },

  getPackage: async ({ ref }, { tables }) =>
    packageView(await getPackage(tables, parsePackageRef(ref))),

  async listPackageHistory({ ref, ...page }, { tables }) {
    const found = await tables.journal.listHistory(
      await getPackage(tables, parsePackageRef(ref)),
      page,
    );
    return pageView(found, ({ id, at, actor, action, target, detail }) => {
      const revisionId = action.startsWith('revision.') ? (detail as { id?: string }).id : null;
      return { id, at: at.toISOString(), actor, action, target, revisionId: revisionId ?? null };
    });
  },

  async setPackageLabels({ ref, labels }, context) {
    const { tables, record } = context;
    checkLabels(labels);
    const key = parsePackageRef(ref);
    await tables.packages.lock([key]);
    const before = await getPackage(tables, key);
    await tables.packages.setLabels([{ id: before.id, labels }]);
    const detail = { before: before.labels, after: labels };
    record([{ action: 'package.labelled', target: ref, ...key, detail }]);
    if (labels[CLUSTER_LABEL] !== before.labels[CLUSTER_LABEL]) {
      await followNewCluster(context, { packageId: before.id });
    }
    return packageView({ ...before, labels });
  },
};
