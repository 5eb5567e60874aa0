import { PackageName } from '#contract/common.js';
import type { VariantSetSpec } from '#contract/variant-sets.js';
import { ExpressionError } from '#core/cel/errors.js';
import { groupBy } from '#core/group-by.js';
import { packageRef, type PackageKey } from '#core/lifecycle/refs.js';
import { isImageReference, shortName } from '#core/package/image.js';
import { labelFault, matchesLabels } from '#core/selectors/labels.js';
import type { NamedStep } from '#core/variants/shape.js';
import type { Templates } from '#core/variants/template.js';
import { printJson } from '#json/numbers.js';
import type { Db } from '#kernel/db.js';
import { invalidInput } from '#platform/input.js';
import { getPackage, getPublished } from '#revisions/lookups/lookup.js';
import { requirementsOf } from '#revisions/lookups/package-filter.js';
import type { RepositoryRecord, RevisionRecord } from '#revisions/storage/records.js';
import { repositoryStore } from '#revisions/storage/repositories.js';
import { CLUSTER_LABEL, notGiven } from '../clusters/destinations.js';
import type { GivenCluster } from '../clusters/records.js';
import { clusterStore } from '../clusters/store.js';
import type { TargetFault, VariantSettings } from './entities.js';

const MOST_TARGETS = 20_000;
/** A clone sets these itself. */
const RESERVED_KEYS = ['name', 'package-path'];

type TargetGroup = VariantSetSpec['targets'][number];
type Template = NonNullable<TargetGroup['template']>;
type Repositories = ReadonlyMap<string, RepositoryRecord>;

export interface VariantTarget extends PackageKey {
  readonly settings: VariantSettings;
  readonly deployment: boolean;
  readonly adopts: boolean;
  readonly deletesOnRemoval: boolean;
}

export interface Expansion {
  readonly upstream: RevisionRecord;
  /** The keys are `repo/package`. */
  readonly targets: ReadonlyMap<string, VariantTarget>;
  readonly faults: readonly TargetFault[];
  /** Several targets give each of these packages, so they are not among `targets`. */
  readonly clashes: readonly TargetFault[];
}

interface FleetView {
  readonly upstream: PackageKey;
  readonly repositories: Repositories;
  /** Each cluster's name maps to one entry for each repository that it is given to. */
  readonly clusters: ReadonlyMap<string, readonly GivenCluster[]>;
}

interface TargetInput {
  readonly label: string;
  readonly target: Readonly<Record<string, unknown>>;
  readonly selected?: string;
  readonly cluster?: string;
}

function checkCount(count: number): void {
  if (count > MOST_TARGETS) throw invalidInput('targets', `a set may have ${MOST_TARGETS} at most`);
}

function combinations(matrix: NonNullable<TargetGroup['matrix']>): TargetInput['target'][] {
  const axes = Object.entries(matrix);
  if (axes.length === 0 || axes.some(([, values]) => values.length === 0)) return [];
  checkCount(axes.reduce((count, [, values]) => count * values.length, 1));
  return axes.reduce<TargetInput['target'][]>(
    (rows, [key, values]) => rows.flatMap((row) => values.map((it) => ({ ...row, [key]: it }))),
    [{}],
  );
}

/** A cluster's repository is the one that names it, or else the only one that it is given to. */
function clusterItems(selector: string, path: string, { clusters }: FleetView): TargetInput[] {
  const requirements = requirementsOf(selector, `${path}.clusterSelector`);
  return [...clusters].flatMap(([name, given]) => {
    const labels = given[0]?.labels ?? {};
    if (!matchesLabels(requirements, labels)) return [];
    const naming = given.filter(({ isDefault }) => isDefault);
    const [home, ...others] = naming.length > 0 ? naming : given;
    const selected = others.length === 0 ? home?.repository : undefined;
    return { label: `${path} (${name})`, target: { name, labels }, selected, cluster: name };
  });
}

function itemsOf(group: TargetGroup, path: string, known: FleetView): TargetInput[] {
  const { list, matrix, repositorySelector: selector, clusterSelector } = group;
  if ([list, matrix, selector, clusterSelector].filter((each) => each !== undefined).length !== 1) {
    throw invalidInput(
      path,
      'give exactly one of list, matrix, repositorySelector, clusterSelector',
    );
  }
  if (clusterSelector !== undefined) return clusterItems(clusterSelector, path, known);
  if (list) return list.map((target, at) => ({ label: `${path}.list.${at}`, target }));
  if (matrix) {
    return combinations(matrix).map((target) => {
      return { label: `${path}.matrix ${printJson(target).slice(0, 200)}`, target };
    });
  }
  const requirements = requirementsOf(selector ?? '');
  return [...known.repositories.values()]
    .filter(({ labels }) => matchesLabels(requirements, labels))
    .map(({ name, labels }) => ({
      label: `${path} (${name})`,
      target: { name, labels },
      selected: name,
    }));
}

function fail(message: string): never {
  throw new ExpressionError('failed', message);
}

function namedSteps(steps: Template['mutators'] = []): NamedStep[] {
  const names = new Set<string>();
  return steps.map(({ name: given, ...step }) => {
    if (!isImageReference(step.image)) fail(`${JSON.stringify(step.image)} is not an image`);
    const name = given ?? `variant-${shortName(step.image)}`;
    if (names.has(name)) fail(`two steps have the name ${name}; give each its own`);
    names.add(name);
    return { name, ...step };
  });
}

function settingsOf({ labels = {}, removeContext = [], ...template }: Template): VariantSettings {
  const fault = Object.entries(labels)
    .map(([key, value]) => labelFault(key, value))
    .find(Boolean);
  if (fault) fail(fault);
  const context = {
    ...template.context,
    ...Object.fromEntries(removeContext.map((key) => [key, null])),
  };
  const reserved = RESERVED_KEYS.find((key) => Object.hasOwn(context, key));
  if (reserved) fail(`the context key ${reserved} follows the package's name, and can't be set`);
  const [mutators, validators] = [namedSteps(template.mutators), namedSteps(template.validators)];
  const { injectors = [] } = template;
  if (injectors.some((each) => !each.package === !each.cluster))
    fail('an injector needs exactly one of package and cluster');
  const shape = { context, mutators, validators };
  return { labels, shape: injectors.length > 0 ? { ...shape, injectors } : shape };
}

/** Compiling the template, and filling it in, both throw `ExpressionError`. */
function compileGroup(
  templates: Templates,
  path: string,
  { template = {}, adopt = false, onRemoval }: TargetGroup,
  known: FleetView,
): (item: TargetInput) => VariantTarget {
  const { repository: where = '${repoDefault}', ...rest } = template;
  const fillRepository = templates.compile(`${path}.template.repository`, where);
  const fill = templates.compile(`${path}.template`, rest);
  const { upstream, repositories, clusters } = known;
  return ({ target, selected, cluster }) => {
    const repoDefault = selected ?? target.repository ?? '';
    const packageDefault = cluster
      ? `${cluster}/${upstream.package}`
      : (target.package ?? upstream.package);
    const values = { target, upstream, repoDefault, packageDefault, repository: null };
    const repository = fillRepository(values) || fail('it names no repository');
    const { labels, deployment } =
      repositories.get(repository) ?? fail(`there is no repository ${JSON.stringify(repository)}`);
    const filled = fill({ ...values, repository: { name: repository, labels } });
    if (cluster) {
      const isGiven = clusters.get(cluster)?.some((given) => given.repository === repository);
      if (!isGiven) fail(notGiven(repository, cluster).message);
      filled.labels = { ...filled.labels, [CLUSTER_LABEL]: cluster };
    }
    const name = filled.package ?? packageDefault;
    const { data, error } = PackageName.safeParse(name);
    if (error) fail(`the package name ${JSON.stringify(name)}: ${error.issues[0]?.message}`);
    const policy = { adopts: adopt, deletesOnRemoval: onRemoval === 'delete' };
    return { repository, package: data, deployment, settings: settingsOf(filled), ...policy };
  };
}

/** The budget is the whole set's, so using it up is no one target's fault. */
function orFault<T>(action: () => T): T | ExpressionError {
  try {
    return action();
  } catch (error) {
    if (error instanceof ExpressionError && error.fault !== 'too-costly') return error;
    throw error;
  }
}

function targetsOf(
  templates: Templates,
  groups: readonly TargetGroup[],
  known: FleetView,
): Omit<Expansion, 'upstream'> {
  const targets = new Map<string, VariantTarget>();
  const givers = new Map<string, TargetInput>();
  const [faults, clashes]: [TargetFault[], TargetFault[]] = [[], []];
  const add = (item: TargetInput, targetOf: (item: TargetInput) => VariantTarget): void => {
    const target = orFault(() => targetOf(item));
    const { label, selected: repository } = item;
    if (target instanceof ExpressionError) {
      faults.push({ repository, message: `${label}: ${target.message.slice(0, 1000)}` });
      return;
    }
    const ref = packageRef(target);
    const rival = givers.get(ref);
    givers.set(ref, item);
    targets.set(ref, target);
    if (!rival) return;
    targets.delete(ref);
    const message = `${rival.label} and ${label} both give the package ${ref}`;
    clashes.push({ repository: repository ?? rival.selected, message });
  };
  let count = 0;
  for (const [index, group] of groups.entries()) {
    const targetOf = compileGroup(templates, `targets.${index}`, group, known);
    const items = itemsOf(group, `targets.${index}`, known);
    checkCount((count += items.length));
    for (const item of items) add(item, targetOf);
  }
  return { targets, faults, clashes };
}

/**
 * `db` must show what the set's author may read. A fault of the whole set is thrown. With
 * `movedTo`, the targets are those that it would give if its upstream had that name.
 */
export async function expand(
  db: Db,
  spec: VariantSetSpec,
  movedTo?: PackageKey,
): Promise<Expansion> {
  const revision = await getPublished(db, spec.upstream);
  const { repository, package: name, labels } = await getPackage(db, revision);
  const upstream = { repository, package: name, labels, ...movedTo };
  const { items } = await repositoryStore(db).list({ limit: Number.MAX_SAFE_INTEGER - 1 });
  const repositories = new Map(items.map((each) => [each.name, each]));
  const hasSelector = spec.targets.some(({ clusterSelector }) => clusterSelector !== undefined);
  const given = hasSelector ? await clusterStore(db).givenTo([...repositories.keys()]) : [];
  const clusters = groupBy(given, (each) => each.name);
  const templates = new (await import('#core/variants/template.js')).Templates();
  try {
    return {
      upstream: revision,
      ...targetsOf(templates, spec.targets, { upstream, repositories, clusters }),
    };
  } catch (error) {
    throw error instanceof ExpressionError ? invalidInput('targets', error.message) : error;
  }
}
