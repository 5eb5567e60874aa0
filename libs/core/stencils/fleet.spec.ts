import { afterAll, expect, test, vi } from 'vitest';
import { blueprintTexts } from '../../../bench/workload.js';
import { fleetCase } from '../../../test/support/fleet-cases.js';
import { textsOf, treeOf } from '../../../test/support/packages.js';
import { randomFrom } from '../../../test/support/random.js';
import { edited } from '../../../test/support/revisions.js';
import { IS_THOROUGH } from '../../../test/support/thorough.js';
import { signed } from '../blame/origins.js';
import { builtInFunctions } from '../functions/built-in.js';
import { engineTasks } from '../revision/engine.js';
import { allTasks } from '../tasks.js';

const FLEETS = IS_THOROUGH ? 150 : 12;
const SITES = 12;
const NO_DEFINITIONS = [];
const pointer = (ref) => ({ repo: 'https://example.com/b.git', directory: 'b', ref, commit: 'c0' });

/** A second copy of the engine, which parses each file whole and is given fresh files for each site. */
async function unsharingMerge() {
  vi.resetModules();
  vi.doMock('../yaml/blocks.js', async (original) => ({
    ...(await original()),
    SMALLEST_SPLIT_FILE: Infinity,
  }));
  const { fullMerge } = await import('../tasks.js');
  const { engineTasks: tasksOf } = await import('../revision/engine.js');
  return fullMerge(tasksOf((await import('../functions/built-in.js')).builtInFunctions));
}

// Spec files share their worker's modules, so the next one would get the second copy.
afterAll(() => {
  vi.doUnmock('../yaml/blocks.js');
  vi.resetModules();
});

const engine = engineTasks(builtInFunctions);

/** Gives nothing for a site whose edits are refused. One that doesn't render is still a site. */
async function siteOf(base, { name, edits }, index) {
  const setting = { ancestors: [base], definitions: NO_DEFINITIONS };
  const sign = (blame, by) => signed(blame, { by, at: `day ${index}`, revision: `r${index}` });
  try {
    const place = { package: name, deployment: true, context: {} };
    const clone = await engine.clone({
      ...setting,
      ...place,
      upstream: base,
      pointer: pointer('v1'),
    });
    const texts = textsOf(clone.files);
    for (const [file, from, to] of edits) texts[file] = texts[file].replace(from, to);
    const priors = [{ files: clone.files, blame: sign(clone.blame, 'cloner') }];
    const { files, blame } = await engine.write({
      ...setting,
      files: treeOf(texts),
      previous: clone.files,
      priors,
    });
    return { name, texts: textsOf(files), blame: sign(blame, `editor ${index}`) };
  } catch (error) {
    if (error.results) return undefined;
    throw error;
  }
}

async function resultOf(merge, [base, upstream], { name, texts, blame }) {
  const local = treeOf(texts);
  const { files, ...reports } = await merge({
    mode: 'rebase',
    base,
    upstream,
    local,
    baseline: local,
    ancestors: [upstream],
    definitions: NO_DEFINITIONS,
    priors: [{ files: local, blame, formerUpstream: 'first' }],
    pointer: pointer('v2'),
    onConflict: 'local',
    review: { package: `edge/${name}` },
  });
  return { files: textsOf(files), ...reports };
}

const inFull = await unsharingMerge();

/** Holds each site to the full path, and tells for each whether it was filled in from a stencil. */
async function compareFleet({ base, upstream, sites }, label = '') {
  const merge = vi.fn(engine.merge);
  const tasks = allTasks({ ...engine, merge });
  const shared = [base, upstream].map(treeOf);
  const filledIn = [];
  for (const [index, each] of sites.entries()) {
    const site = await siteOf(shared[0], each, index);
    if (!site) continue;
    merge.mockClear();
    const result = await resultOf(tasks.merge, shared, site);
    const wanted = await resultOf(inFull, [base, upstream].map(treeOf), site);
    expect(result, `${label} ${JSON.stringify(each)}`).toEqual(wanted);
    filledIn.push(merge.mock.calls.length === 0);
  }
  return filledIn;
}

test('sites that share work get the bytes, conflicts, reports, blame and groups of the full path', async () => {
  const sites = [];
  for (let seed = 1; seed <= FLEETS; seed++)
    sites.push(...(await compareFleet(fleetCase(randomFrom(seed), SITES), `seed ${seed}`)));
  expect(sites.length).toBeGreaterThan(FLEETS * SITES * 0.7);
  expect(sites.filter(Boolean).length).toBeGreaterThan(sites.length / 10);
}, 3_600_000);

const webapp = (sites) => ({ base: blueprintTexts('v1'), upstream: blueprintTexts('v2'), sites });

const site = (name, replicas, host) => ({
  name,
  edits: [
    ['deployment.yaml', 'replicas: 2', `replicas: ${replicas}`],
    ['network.yaml', 'shop.example', `${host}.example`],
  ],
});

test('a site is filled in unless one of its values means something to the merge', async () => {
  const ordinary = [site('oslo', 3, 'north'), site('bern', 4, 'alps'), site('rome', 0, 'south')];
  const others = [
    site('default', 5, 'east'),
    site('kube-edge', 5, 'east'),
    site('storefront', 5, 'east'),
    site('lima', 2, 'east'),
    site('lima', 5, 'lima'),
    site('lima', 99_999_999_999, 'east'),
  ];
  expect(await compareFleet(webapp([...ordinary, ...others, site('lima', 5, 'east')]))).toEqual([
    ...[false, false, true],
    ...others.map(() => false),
    true,
  ]);
});

test('sites that share a value which means something get a stencil of their own', async () => {
  const three = (replicas, host) =>
    ['oslo', 'bern', 'rome'].map((name) => site(name, replicas, host));
  const sites = [three(3, 'north'), three(2, 'north'), three(3, 'storefront')];
  expect(await compareFleet(webapp(sites.flat()))).toEqual(
    sites.flatMap(() => [false, false, true]),
  );
});

test('a number that decides whether an item was renamed is no blank', async () => {
  const fleet = webapp(
    [31, 32, 20].map((cpu, at) => ({
      name: `edge-${at}`,
      edits: [
        ['deployment.yaml', 'name: log-agent', 'name: web-config'],
        ['deployment.yaml', 'cpu: 20m', `cpu: ${cpu}m`],
        ['deployment.yaml', 'memory: 32Mi', 'memory: 48Mi'],
      ],
    })),
  );
  const upstream = edited(fleet.upstream, [
    'deployment.yaml',
    'log-agent:3.1.0',
    'log-agent:3.2.0',
  ]);
  expect(await compareFleet({ ...fleet, upstream })).toEqual([false, false, false]);
});

const KPTFILE = 'apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: b\n';
const labelling = (app) => ({
  Kptfile: `${KPTFILE}pipeline:
  mutators:
    - image: gcr.io/kpt-fn/set-labels:v0.2.0
      configMap: {app: ${app}}
`,
  'a.yaml': 'apiVersion: v1\nkind: Secret\nmetadata:\n  name: key\nstringData:\n  word: unset\n',
});
const pod = (rest) => `apiVersion: v1
kind: Pod
metadata:
  generateName: one-
spec:
  containers:
    - name: web
      image: nginx
      resources: {limits: {cpu: 100m, memory: 64Mi}}
${rest}`;
const twins = (rest) => ({
  Kptfile: KPTFILE,
  'a.yaml': `${pod(rest)}---\n${pod('').replace('100m', '500m')}`,
});

test.each([
  {
    name: 'a password that holds a setting',
    releases: ['storefront', 'webshop'].map(labelling),
    edits: (word) => [['unset', word]],
    values: ['hunter-1', 'hunter-2', 'hunter-3', 'storefront-24', 'webshop-24'],
  },
  {
    name: 'a number that makes a nameless resource like another',
    releases: ['', '      args: [x]\n'].map(twins),
    edits: (cpu) => [
      ['500m, memory: 64', '500m, memory: 128'],
      ['100m', `${cpu}m`],
    ],
    values: [200, 300, 400, 500],
  },
])('a site with $name gets the result of the full path', async ({ releases, edits, values }) => {
  const tasks = allTasks(engine);
  const shared = releases.map(treeOf);
  const own = edits(values[0]).map((edit) => ['a.yaml', ...edit]);
  const first = await siteOf(shared[0], { name: 'site', edits: own }, 0);
  for (const value of values) {
    // Each site is the first, after one more edit of the same value.
    const text = first.texts['a.yaml'].replace(values[0], value);
    const site = { ...first, texts: { ...first.texts, 'a.yaml': text } };
    expect(await resultOf(tasks.merge, shared, site), String(value)).toEqual(
      await resultOf(inFull, releases.map(treeOf), site),
    );
  }
});
