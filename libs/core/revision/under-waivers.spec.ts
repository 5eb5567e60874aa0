import { beforeAll, describe, expect, test } from 'vitest';
import { textsOf, treeOf } from '../../../test/support/packages.js';
import { clone, edited, rebase } from '../../../test/support/revisions.js';
import { builtInFunctions } from '../functions/built-in.js';
import { engineTasks } from './engine.js';
import { waiverNeeds } from './waiver-needs.js';

const engine = engineTasks(builtInFunctions);
const BLUEPRINT = {
  Kptfile: 'apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: b\n',
  'policy.yaml': `apiVersion: stemma.dev/v1
kind: PackagePolicy
metadata:
  name: policy
  annotations: {config.kubernetes.io/local-config: "true"}
spec:
  fields:
  - {select: {kind: Pod}, path: spec.securityContext}
  - {select: {kind: Pod}, path: 'spec.containers[*].env'}
  - {select: {kind: Pod}, path: 'spec.containers[*].args'}
`,
  'pod.yaml': `apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  hostname: one
  securityContext:
    runAsUser: 1000
    runAsGroup: 1000
  containers:
  - name: web
    image: web:1
    args: [--a, --b]
    env:
    - name: A
      value: a
    - name: B
      value: b
`,
};
const USER = 'spec.securityContext.runAsUser';
const WEB = 'spec.containers[name=web]';
const pod = (from, to) => ['pod.yaml', from, to];
const AS_ROOT = pod('runAsUser: 1000', 'runAsUser: 0');

let site;
beforeAll(async () => {
  site = (await clone(BLUEPRINT)).files;
});

const context = (ancestors) => ({ ancestors: ancestors.map(treeOf), definitions: [] });
const ask = (path, value, files = site, ancestors = [BLUEPRINT], resource = 'Pod') =>
  waiverNeeds({ files: treeOf(files), resource, path, value, ...context(ancestors) });

async function waive(...question: Parameters<typeof ask>) {
  const { key, change, rules } = await ask(...question);
  return rules.map((rule, id) => ({ ...rule, ...change, id: String(id), keys: [key] }));
}

async function write(previous, edits, waivers, ancestors = [BLUEPRINT]) {
  const trees = { files: treeOf(edited(previous, ...edits)), previous: treeOf(previous) };
  const { files, render } = await engine.write({ ...trees, waivers, ...context(ancestors) });
  return { files: textsOf(files), render };
}

const refused = (attempt) =>
  attempt.then(
    () => [],
    ({ results }) => results,
  );
const ended = (waivers) => waivers.map((each) => ({ ...each, hasEnded: true }));

describe.each([
  ['a value', USER, 0, AS_ROOT],
  ['a removal', USER, undefined, pod('    runAsUser: 1000\n', '')],
  [
    'a field of a new map',
    'spec.securityContext.seccompProfile.type',
    'Unconfined',
    pod('  containers:', '    seccompProfile:\n      type: Unconfined\n  containers:'),
  ],
  [
    'a new first item',
    `${WEB}.env[name=C]`,
    { name: 'C', value: 'c' },
    pod('    - name: A', '    - name: C\n      value: c\n    - name: A'),
  ],
  ['a removed item', `${WEB}.env[name=A]`, undefined, pod('    - name: A\n      value: a\n', '')],
  ['an item by its position', `${WEB}.args[1]`, '--c', pod('--b', '--c')],
])('a waiver of %s', (_, path, value, edit) => {
  test('lets it in, holds through a rebase, and is taken back once it has ended', async () => {
    const waivers = await waive(path, value);
    expect(await refused(write(site, [edit], undefined))).not.toEqual([]);
    const { files, render } = await write(site, [edit], waivers);
    expect(render.waived).toMatchObject([{ id: '0', resource: 'Pod/web', path }]);

    const change = [pod('web:1', 'web:2'), pod('runAsGroup: 1000', 'runAsGroup: 2000')];
    const next = await rebase(BLUEPRINT, edited(BLUEPRINT, ...change), files, { waivers });
    expect(next.conflicts).toEqual([]);
    expect(next.render).toMatchObject({ status: 'Succeeded', waived: render.waived });
    expect(next.files['pod.yaml']).toBe(edited(files, ...change)['pod.yaml']);

    const back = await write(files, [], ended(waivers));
    expect(back.render.waived).toBeUndefined();
    expect(back.render.results).toMatchObject([{ code: 'WAIVER_ENDED', path }]);
    expect(back.files['pod.yaml'].split('\n').sort()).toEqual(site['pod.yaml'].split('\n').sort());
  });

  test('is not handed down', async () => {
    const { files } = await write(site, [edit], await waive(path, value));
    const copy = await clone(files, { above: [BLUEPRINT] });
    expect(copy.files['pod.yaml'].split('\n').sort()).toEqual(site['pod.yaml'].split('\n').sort());
    expect(await refused(write(copy.files, [edit], undefined, [files, BLUEPRINT]))).not.toEqual([]);
  });
});

describe('a waiver', () => {
  let waivers, held;
  beforeAll(async () => {
    waivers = await waive(USER, 0);
    held = (await write(site, [AS_ROOT], waivers)).files;
  });

  test('passes no other value, no sibling and no copy', async () => {
    const copy = ['twin.yaml', undefined, held['pod.yaml'].replace('name: web', 'name: twin')];
    for (const [edit, place] of [
      [pod('runAsUser: 0', 'runAsUser: 1'), { path: USER }],
      [pod('runAsUser: 0', 'runAsUser: "0"'), { path: USER }],
      [pod('runAsGroup: 1000', 'runAsGroup: 0'), { path: 'spec.securityContext.runAsGroup' }],
      [copy, { path: USER, resource: 'Pod/twin' }],
    ])
      expect(await refused(write(held, [edit], waivers))).toMatchObject([
        { ...place, message: expect.stringContaining('stemma waiver request') },
      ]);
  });

  test('lets nobody write its value once it has ended', async () => {
    expect(await refused(write(site, [AS_ROOT], ended(waivers)))).toMatchObject([
      { path: USER, message: expect.stringContaining('Its waiver has ended') },
    ]);
  });

  test('follows a resource that the package or its upstream renames', async () => {
    const renamed = await write(held, [pod('name: web\n', 'name: shop\n')], waivers);
    expect(renamed.render.waived).toMatchObject([{ resource: 'Pod/shop' }]);
    const upstream = edited(BLUEPRINT, pod('name: web\n', 'name: front\n'));
    const next = await rebase(BLUEPRINT, upstream, held, { waivers });
    expect(next.conflicts).toEqual([]);
    const followed = waivers.map((each) => ({ ...each, keys: [next.render.waived[0].key] }));
    expect((await write(next.files, [], followed, [upstream])).files['pod.yaml']).toContain(
      'runAsUser: 0',
    );
  });

  test.each(['resource-merge', 'fast-forward', 'force-delete-replace', 'copy-merge'])(
    'outlasts a new locked value under %s',
    async (strategy) => {
      const upstream = edited(BLUEPRINT, pod('runAsUser: 1000', 'runAsUser: 2000'));
      const next = await rebase(BLUEPRINT, upstream, held, { waivers, strategy });
      expect(next.conflicts.filter(({ file }) => file === 'pod.yaml')).toEqual([]);
      expect(next.files['pod.yaml']).toBe(held['pod.yaml']);
      const back = await write(next.files, [], ended(waivers), [upstream]);
      expect(back.files['pod.yaml']).toContain('runAsUser: 2000');
    },
  );

  test('of a position gives way once upstream puts another item there', async () => {
    const own = await waive(`${WEB}.args[1]`, '--c');
    const { files } = await write(site, [pod('--b', '--c')], own);
    const next = await rebase(BLUEPRINT, edited(BLUEPRINT, pod('[--a', '[--z, --a')), files, {
      waivers: own,
    });
    expect(next.files['pod.yaml']).toContain('[--z, --a, --b]');
    expect(next.conflicts).toMatchObject([{ resolution: 'policy' }]);
  });

  test('is needed from each ancestor that stated a lock, and from none that only inherits it', async () => {
    const lock = `  - {select: {kind: Pod}, path: ${USER}, reason: Ours}\n`;
    const middle = { ...site, 'policy.yaml': site['policy.yaml'] + lock };
    const [line, low] = [[middle, BLUEPRINT], (await clone(middle, { above: [BLUEPRINT] })).files];
    expect(await waive('spec.securityContext.runAsGroup', 0, low, line)).toMatchObject([
      { owner: 0 },
    ]);
    const both = await waive(USER, 0, low, line);
    expect(both).toMatchObject([{ owner: 0 }, { owner: 1, lockPath: USER }]);
    expect(await refused(write(low, [AS_ROOT], both.slice(0, 1), line))).toMatchObject([
      { message: expect.stringMatching(/\(Ours\).*not waived yet/) },
    ]);
    const { files, render } = await write(low, [AS_ROOT], both, line);
    expect(render.waived).toHaveLength(2);
    expect((await write(files, [], [both[0], ...ended(both.slice(1))], line)).files).toEqual(low);
  });
});

test.each([
  ['spec.hostname', 'two', /not locked.*spec.securityContext/],
  ['spec', {}, /not locked/],
  [USER, 1000, /needs no waiver/],
  ['spec.containers[*].args', [], /name one item/],
  [`${WEB}.env[name=C].value`, 'c', /no such place/],
  [`${USER}.deeper`, 1, /no such place/],
])('a request for %s is refused', async (path, value, message) => {
  await expect(ask(path, value)).rejects.toMatchObject({
    code: 'NOT_WAIVABLE',
    message: expect.stringMatching(message),
  });
});
