import { describe, expect, it } from 'vitest';
import { documents, resource, runFunction } from '../../../test/support/render.js';

const HEAD = 'apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: a\n';
const deployment = (spec, metadata = {}) =>
  resource('apps/v1', 'Deployment', { name: 'web', ...metadata }, { spec: { template: { spec } } });
const replacing = (fieldPath, path, options = undefined) => ({
  kind: 'ApplyReplacements',
  replacements: [
    {
      source: { kind: 'Thing', fieldPath },
      targets: [{ select: {}, fieldPaths: [path], options }],
    },
  ],
});

describe('edits of a text', () => {
  it.each([
    [
      'apply-setters',
      { n: 3 },
      'a: 1 # kpt-set: ${n}\nb: "1" # kpt-set: ${n}\n',
      'a: 3 # kpt-set: ${n}\nb: "3" # kpt-set: ${n}\n',
    ],
    [
      'apply-setters',
      { t: 'v2' },
      'a: h:1/x:v1 # kpt-set: ${i}:${t}\n',
      'a: h:1/x:v2 # kpt-set: ${i}:${t}\n',
    ],
    ['apply-setters', { l: '' }, 'a: # kpt-set: ${l}\n  - x\n', 'a: [] # kpt-set: ${l}\n'],
    [
      'apply-setters',
      { l: '[p]' },
      'a: [x] # kpt-set: ${l}\nb:\n  - z\n',
      'a: # kpt-set: ${l}\n  - p\nb:\n  - z\n',
    ],
    [
      'create-setters',
      { s: 'zz', l: 'zzz' },
      'a: [zzz-zz]\nb:\n  - q\n',
      'a:\n  - zzz-zz # kpt-set: ${l}-${s}\nb:\n  - q\n',
    ],
    ['search-replace', { 'by-value-regex': 'x-(\\d)', 'put-value': '${1}' }, 'a: x-4\n', 'a: 4\n'],
    [
      'search-replace',
      { 'by-path': '**.b[*]', 'put-comment': 'c' },
      'a:\n  b:\n    - 1\n',
      'a:\n  b:\n    - 1 # c\n',
    ],
    ['search-replace', { 'by-path': 'a.b', 'put-value': 'v' }, '', 'a:\n  b: v\n'],
    [
      'search-replace',
      { 'by-value': 'x', 'by-file-path': '*/r.yaml', 'put-value': 'v' },
      'a: x\n',
      'a: x\n',
    ],
    ['apply-replacements', replacing('a', 'b'), 'a: 3\nb: "1" # c\n', 'a: 3\nb: "3" # c\n'],
    [
      'apply-replacements',
      replacing('a', 'b', { delimiter: '-', index: -1 }),
      'a: p\nb: q-r\n',
      'a: p\nb: p-q-r\n',
    ],
    [
      'apply-replacements',
      replacing('a', 'b.[=^q]'),
      'a: p\nb: [q1, r, q2]\n',
      'a: p\nb: [p, r, p]\n',
    ],
    [
      'apply-replacements',
      replacing('a', 'b.[k=z].[c.d]', { create: true }),
      'a: p\nb:\n  - k: q\n',
      'a: p\nb:\n  - k: q\n  - k: z\n    c.d: p\n',
    ],
    ['apply-replacements:v0.1.1', replacing('a', 'missing'), 'a: p\n', 'a: p\n'],
    ['format', undefined, 'z: 1\nb: 2\nspec: 3\n', 'spec: 3\nb: 2\nz: 1\n'],
  ])('%s with %j', async (image, config, before, after) => {
    const { status, text } = await runFunction(image, config, HEAD + before);
    expect({ status, text }).toEqual({ status: 'Succeeded', text: HEAD + after });
  });
});

describe('failures', () => {
  it.each([
    ['set-labels', undefined, '', 'no config'],
    ['set-annotations', { kind: 'SetAnnotations' }, '', 'no annotations'],
    ['set-image', { newTag: '1' }, '', 'needs name'],
    ['apply-setters', { t: 'v' }, 'a: x # kpt-set: ${i}:${t}\n', 'setters i'],
    ['create-setters', { s: 'absent' }, '', 'no field holds'],
    ['search-replace', { 'by-value-regex': '(' }, '', 'not a regular expression'],
    ['apply-replacements', replacing('kind', 'missing'), '', 'no such field'],
    ['ensure-name-substring', { prepend: 'a', append: 'b' }, '', 'exactly one entry'],
  ])('%s with %j', async (image, config, text, message) => {
    const { status, messages } = await runFunction(image, config, HEAD + text);
    expect(status).toBe('Failed');
    expect(messages).toContain(message);
  });
});

it('set-namespace moves what its matcher names, and only reports a missing config', async () => {
  const text = documents(
    deployment({}, { namespace: 'old' }),
    deployment({}),
    resource('v1', 'Node', { name: 'x' }),
  );
  const { out } = await runFunction(
    'set-namespace',
    { namespace: 'new', namespaceMatcher: 'old' },
    text,
  );
  expect(out.map(({ metadata }) => metadata.namespace)).toEqual(['new', 'default', undefined]);
  expect(await runFunction('set-namespace', undefined, text)).toMatchObject({
    status: 'Succeeded',
    results: [{ severity: 'error' }],
  });
});

it('set-labels only updates the selector of a Job', async () => {
  const job = resource(
    'batch/v1',
    'Job',
    { name: 'j' },
    { spec: { selector: { matchLabels: { a: 'old' } } } },
  );
  const { out } = await runFunction('set-labels', { a: 1, b: 2 }, documents(job));
  expect(out[0].metadata.labels).toEqual({ a: '1', b: '2' });
  expect(out[0].spec).toEqual({ selector: { matchLabels: { a: '1' } } });
});

it('set-annotations can move a resource', async () => {
  const { texts } = await runFunction(
    'set-annotations',
    { 'config.kubernetes.io/path': 'z.yaml' },
    HEAD,
  );
  expect([texts['r.yaml'], texts['z.yaml']]).toEqual([undefined, HEAD]);
});

it('set-image keeps the old tag under a new name, in init containers too', async () => {
  const text = documents(
    deployment({ initContainers: [{ image: 'h:5000/x:1' }, { image: 'h:5000/xy' }] }),
  );
  const { out } = await runFunction('set-image', { name: 'h:5000/x', newName: 'z' }, text);
  expect(out[0].spec.template.spec.initContainers).toEqual([
    { image: 'z:1' },
    { image: 'h:5000/xy' },
  ]);
});

it('ensure-name-substring updates references within a namespace', async () => {
  const spec = { serviceAccountName: 'sa' };
  const text = documents(
    deployment(spec),
    deployment(spec, { namespace: 'other' }),
    resource('v1', 'ServiceAccount', { name: 'sa' }),
  );
  const { out } = await runFunction('ensure-name-substring', { append: '-x' }, text);
  expect(out.map((each) => each.spec?.template.spec.serviceAccountName)).toEqual([
    'sa-x',
    'sa',
    undefined,
  ]);
});

it('list-setters reports value, type and count', async () => {
  const { messages } = await runFunction(
    'list-setters',
    undefined,
    HEAD + 'a: x3 # kpt-set: x${n}\nb: 3 # kpt-set: ${n}\n',
  );
  expect(messages).toBe('Name: n, Value: 3, Type: int, Count: 2');
});

it('upsert-resource replaces a match whole and adds the rest', async () => {
  const items = ['a', 'b'].map((name) => resource('example.com/v2', 'Thing', { name }));
  const { out, values } = await runFunction(
    'upsert-resource',
    { kind: 'List', items },
    HEAD + 'old: 1\n',
  );
  expect([...out, ...values('thing_b.yaml')]).toEqual(items);
});

it('remove-local-config-resources counts only "true"', async () => {
  const marked = (name) =>
    resource('v1', 'Secret', { name, annotations: { 'config.kubernetes.io/local-config': name } });
  const { out } = await runFunction(
    'remove-local-config-resources',
    undefined,
    documents(marked('TRUE'), marked('other')),
  );
  expect(out).toEqual([marked('other')]);
});
