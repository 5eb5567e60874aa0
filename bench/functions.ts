/**
 * Each function's cost, how it grows from 500 resources to 5,000, and a warm render against one
 * `kpt pkg update`. Name functions as arguments to measure only those.
 */
import { builtInFunctions } from '#core/functions/built-in.js';
import { readPackage, writePackage, type Package } from '#core/package/package.js';
import { nameOf } from '#core/package/resource.js';
import { renderPackage } from '#core/pipeline/render.js';
import { builtInSchemas } from '#core/schema/registry.js';
import { timeKptUpdates } from './kpt.js';
import { findProgram } from './support/programs.js';
import { blueprintTexts, treeOf, unparsed } from './workload.js';

type Work = () => Promise<unknown>;

const MOST_GROWTH = 12;
const LEAST_LEAD_OVER_KPT = 50;
const ROUNDS = 7;

const BLUEPRINT = blueprintTexts('v1');
const REPLACEMENTS = {
  apiVersion: 'fn.kpt.dev/v1alpha1',
  kind: 'ApplyReplacements',
  metadata: { name: 'replacements' },
  replacements: [{ source: { kind: 'Kptfile' }, targets: [{ select: { kind: 'Service' } }] }],
};
const STARLARK = `
for r in ctx.resource_list["items"]:
  if r["kind"] == "Deployment":
    r["spec"]["replicas"] += 1`;
const JAVASCRIPT = `
for (const r of ctx.resourceList.items)
  if (r.kind === 'Deployment') r.spec.replicas += 1;`;
const CONFIGS: Record<string, object> = {
  'no-op': {},
  'set-namespace': { configMap: { namespace: 'site' } },
  'set-labels': { configMap: { tier: 'web' } },
  'set-annotations': { configMap: { owner: 'web' } },
  'set-image': { configMap: { name: '.*', newTag: 'next' } },
  'apply-setters': { configMap: { replicas: '5' } },
  'create-setters': { configMap: { app: 'web' } },
  'list-setters': {},
  'search-replace': { configMap: { 'by-path': 'spec.**.image', 'put-value': 'other' } },
  'apply-replacements': { configPath: 'config.json' },
  'ensure-name-substring': { configMap: { prepend: 'site-' } },
  'upsert-resource': { configPath: 'config.json' },
  'remove-local-config-resources': {},
  format: {},
  starlark: { configMap: { source: STARLARK } },
  javascript: { configMap: { source: JAVASCRIPT } },
  cel: { configMap: { expression: "object.kind != 'Deployment' || object.spec.replicas < 9" } },
  kubeconform: { configMap: { strict: 'true' } },
};

/** Each copy has names of its own, since `set-namespace` refuses to make two resources one. */
function inCopy(text: string, copy: number): string {
  return text.replace(/: example$/gm, `: n${copy}`).replace(/^( {2}name: .*)$/gm, `$1-${copy}`);
}

/** Copies of the blueprint's resources but its Namespace, each copy in a namespace of its own, cut off at `size`. */
function copies(size: number): Package {
  const files = Object.entries(BLUEPRINT).filter(([name]) => name !== 'Kptfile');
  const texts = Array.from({ length: Math.ceil(size / files.length) }, (_, copy) =>
    files.map(([name, text]) => [`${copy}/${name}`, inCopy(text, copy)] as const),
  );
  const pkg = readPackage(treeOf(Object.fromEntries(texts.flat())));
  const resources = pkg.resources.filter(({ root }) => nameOf(root).kind !== 'Namespace');
  return { ...pkg, resources: resources.slice(0, size) };
}

function withStep(pkg: Package, step: object): Package {
  const type = { apiVersion: 'kpt.dev/v1', kind: 'Kptfile', metadata: { name: 'bench' } };
  const own = readPackage(
    treeOf({
      Kptfile: JSON.stringify({ ...type, pipeline: { mutators: [step] } }),
      'config.json': JSON.stringify(REPLACEMENTS),
    }),
  );
  return { ...own, resources: [...pkg.resources, ...own.resources] };
}

async function render(pkg: Package): Promise<Package> {
  const outcome = await renderPackage(pkg, {
    functions: builtInFunctions,
    schemas: builtInSchemas,
  });
  if (outcome.status === 'Failed') throw new Error(JSON.stringify(outcome.results));
  return outcome.package;
}

/** Milliseconds of CPU for one run, the collector's threads included. Other processes add none. */
async function cpuTime(work: Work, runs: number): Promise<number> {
  const start = process.cpuUsage();
  for (let run = 0; run < runs; run++) await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000 / runs;
}

/**
 * The least time of each piece of work. They take turns, so that they meet the same disturbances,
 * and a small one is repeated, so that it pays its share of garbage collection as a large one does.
 */
async function leastTimes(
  pieces: readonly (readonly [work: Work, runs: number])[],
): Promise<number[]> {
  const least = pieces.map(() => Infinity);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [at, [work, runs]] of pieces.entries())
      least[at] = Math.min(least[at] ?? Infinity, await cpuTime(work, runs));
  }
  return least;
}

const rounded = (value: number): number => Number(value.toPrecision(3));

async function measureGrowth(images: readonly string[]): Promise<void> {
  const sizes = [
    [copies(15), 50],
    [copies(500), 10],
    [copies(5000), 1],
  ] as const;
  const rows: Record<string, object> = {};
  for (const image of images) {
    const [few = 0, some = 0, many = 0] = await leastTimes(
      sizes.map(([resources, runs]) => {
        const pkg = withStep(resources, { image, ...CONFIGS[image] });
        return [() => render(pkg), runs];
      }),
    );
    rows[image] = {
      '15 (ms)': rounded(few),
      '500 (ms)': rounded(some),
      '5,000 (ms)': rounded(many),
      growth: rounded(many / some),
      [`within ${MOST_GROWTH}`]: many / some <= MOST_GROWTH,
    };
  }
  console.table(rows);
}

/** The context names another namespace, as in a new clone, so that the render has work to do. */
async function measureAgainstKpt(): Promise<void> {
  const context = BLUEPRINT['package-context.yaml']?.replace('name: example', 'name: site') ?? '';
  const texts = { ...BLUEPRINT, 'package-context.yaml': context };
  const parsed = readPackage(treeOf(texts));
  if ((await render(parsed)) === parsed) throw new Error('the render changed nothing');
  const [fromText = 0, fromParsed = 0] = await leastTimes([
    [async () => writePackage(await render(readPackage(treeOf(texts)))), 200],
    [() => render(parsed), 200],
  ]);
  const run = findProgram('kpt') ? await timeKptUpdates(5, 1) : undefined;
  const kpt = run && (1000 * run.seconds) / run.sites;
  console.log(
    kpt ? `One kpt pkg update: ${rounded(kpt)} ms` : 'kpt is not on PATH, so there is no ratio.',
  );
  const row = (time: number): object => ({
    ms: rounded(time),
    ...(kpt && {
      'of one kpt update': `1/${Math.floor(kpt / time)}`,
      [`under 1/${LEAST_LEAD_OVER_KPT}`]: kpt / time > LEAST_LEAD_OVER_KPT,
    }),
  });
  console.table({
    'warm render, text to text': row(fromText),
    'warm render, from parsed': row(fromParsed),
  });
}

/** The blueprint's own pipeline, from bytes to bytes: it moves every resource to another namespace. */
async function measurePackageGrowth(): Promise<void> {
  const own = {
    Kptfile: BLUEPRINT.Kptfile ?? '',
    'package-context.yaml': BLUEPRINT['package-context.yaml'] ?? '',
  };
  const renderOf = (size: number): Work => {
    const files = new Map([...writePackage(copies(size)), ...treeOf(own)]);
    return async () => writePackage(await render(readPackage(unparsed(files))));
  };
  const [some = 0, many = 0] = await leastTimes([
    [renderOf(500), 10],
    [renderOf(5000), 1],
  ]);
  console.log(
    `A package, text to text: ${rounded(some)} ms for 500 resources and ${rounded(many)} ms for 5,000, ${rounded(many / some)} times as long`,
  );
}

const named = process.argv.slice(2);
if (named.length === 0) await measureAgainstKpt();
if (named.length === 0) await measurePackageGrowth();
await measureGrowth(named.length > 0 ? named : Object.keys(CONFIGS));
