/** Each catalog function's cost on parsed resources, and how it grows from 500 of them to 5,000. */
import { readdirSync, readFileSync } from 'node:fs';
import { builtInFunctions } from '#core/functions/built-in.js';
import { readPackage, type Package } from '#core/package/package.js';
import { renderPackage } from '#core/pipeline/render.js';
import { builtInSchemas } from '#core/schema/registry.js';

const folder = new URL('../../examples/webapp/v1/', import.meta.url);
const example = Object.fromEntries(
  readdirSync(folder).map((name) => [name, readFileSync(new URL(name, folder), 'utf8')]),
);

const REPLACEMENTS = {
  apiVersion: 'fn.kpt.dev/v1alpha1',
  kind: 'ApplyReplacements',
  metadata: { name: 'replacements' },
  replacements: [{ source: { kind: 'Kptfile' }, targets: [{ select: { kind: 'Service' } }] }],
};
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
};

function packageOf(texts: Record<string, string>): Package {
  const files = Object.entries(texts).map(
    ([name, text]) => [name, { bytes: Buffer.from(text), executable: false }] as const,
  );
  return readPackage(new Map(files));
}

/** Copies of the example's files, cut off at `size` resources. */
function copies(size: number): Package {
  const files = Object.entries(example).filter(([name]) => name !== 'Kptfile');
  const texts = Array.from({ length: Math.ceil(size / files.length) }, (_, copy) =>
    files.map(([name, text]) => [`${copy}/${name}`, text] as const),
  );
  const pkg = packageOf(Object.fromEntries(texts.flat()));
  return { ...pkg, resources: pkg.resources.slice(0, size) };
}

function withStep(pkg: Package, step: object): Package {
  const type = { apiVersion: 'kpt.dev/v1', kind: 'Kptfile', metadata: { name: 'bench' } };
  const own = packageOf({
    Kptfile: JSON.stringify({ ...type, pipeline: { mutators: [step] } }),
    'config.json': JSON.stringify(REPLACEMENTS),
  });
  return { ...own, resources: [...pkg.resources, ...own.resources] };
}

/** The median, in milliseconds. */
async function cost(pkg: Package, rounds: number): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    const outcome = await renderPackage(pkg, {
      functions: builtInFunctions,
      schemas: builtInSchemas,
    });
    times.push(performance.now() - start);
    if (outcome.status === 'Failed') throw new Error(JSON.stringify(outcome.results));
  }
  return Number(times.sort((a, b) => a - b)[rounds >> 1]?.toPrecision(3));
}

console.log(`warm render of examples/webapp/v1: ${await cost(packageOf(example), 2000)} ms`);
const [typical, small, large] = [copies(15), copies(500), copies(5000)];
const rows: Record<string, object> = {};
for (const [image, config] of Object.entries(CONFIGS)) {
  const step = { image, ...config };
  const few = await cost(withStep(typical, step), 200);
  const [some, many] = [
    await cost(withStep(small, step), 11),
    await cost(withStep(large, step), 5),
  ];
  rows[image] = {
    '15 (ms)': few,
    '500 (ms)': some,
    '5,000 (ms)': many,
    ratio: Number((many / some).toFixed(1)),
  };
}
console.table(rows);
