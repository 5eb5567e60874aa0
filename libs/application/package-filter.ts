/** From the fields of a request that choose packages, to the store's filter. */
import type { ParsedInput } from '#contract/operations.js';
import type { packageNarrowing } from '#contract/packages.js';
import { parseRef } from '#core/lifecycle/refs.js';
import {
  LabelSelectorError,
  parseLabelSelector,
  type LabelRequirement,
} from '#core/selectors/labels.js';
import { invalidInput } from './input.js';
import { getPackage, getRepository, getRevision } from './lookup.js';
import type { PackageFilter, Tables } from './ports/store.js';

type Narrowing = Pick<ParsedInput<'listPackages'>, keyof typeof packageNarrowing>;

export function requirementsOf(selector: string, field = 'labelSelector'): LabelRequirement[] {
  try {
    return parseLabelSelector(selector);
  } catch (error) {
    throw error instanceof LabelSelectorError ? invalidInput(field, error.message) : error;
  }
}

/** Here `repo/package` stands for all of its revisions, not for the latest. */
async function upstreamFilter(tables: Tables, text: string): Promise<PackageFilter> {
  const ref = parseRef(text);
  return ref && 'package' in ref && ref.workspace === undefined
    ? { upstreamPackageId: (await getPackage(tables, ref)).id }
    : { upstreamId: (await getRevision(tables, text)).id };
}

export async function packageFilterOf(
  tables: Tables,
  { repository, labelSelector = '', upstream, outdated }: Narrowing,
): Promise<PackageFilter> {
  const labels = requirementsOf(labelSelector);
  if (repository) await getRepository(tables, repository);
  const lineage = upstream ? await upstreamFilter(tables, upstream) : {};
  return { repository, labels, outdated, ...lineage };
}
