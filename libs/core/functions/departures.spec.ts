/** The rules that hold for every function, and where the catalog's own result would be wrong. */
import { describe, expect, it } from 'vitest';
import { documents, resource, runFunction } from '../../../test/support/render.js';

const HEAD = 'apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: a\n';
const POD = 'apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n';
const replacing = (sourceValue, path, options = undefined) => ({
  kind: 'ApplyReplacements',
  replacements: [{ sourceValue, targets: [{ select: {}, fieldPaths: [path], options }] }],
});
const starlark = (line) => ({ source: `r = ctx.resource_list["items"][0]\n${line}` });

/** Also checks that a second run changes nothing. */
async function settled(image, config, text) {
  const first = await runFunction(image, config, text);
  expect(first.status, first.messages).toBe('Succeeded');
  const second = await runFunction(image, config, first.text);
  expect(second.text).toBe(first.text);
  return { ...first, changesAgain: second.steps[0].changes };
}

describe('a string stays a string', () => {
  it.each(['0042117', 'off', '1.10', 'null', '1e3', '9007199254740993'])(
    '%s from a setter or a search',
    async (text) => {
      const pod = `${POD}spec:\n  hostname: x # kpt-set: \${v}\n  extra: x # kpt-set: \${v}\n`;
      for (const [image, config] of [
        ['apply-setters', { v: text }],
        ['search-replace', { 'by-value': 'x', 'put-value': text }],
        ['search-replace', { 'by-path': 'spec.hostname', 'put-value': text }],
      ]) {
        const { out, text: written } = await settled(image, config, pod);
        expect(out[0].spec.hostname).toBe(text);
        expect(written).not.toContain('extra: "');
      }
    },
  );

  it.each([
    ['apply-setters', { l: '[-p, 1.10]' }],
    ['starlark', starlark('r["spec"]["containers"][0]["args"] = ["-p", 80]')],
    ['javascript', { source: 'ctx.resourceList.items[0].spec.containers[0].args = ["-p", 80]' }],
  ])('in a list from %s', async (image, config) => {
    const pod = `${POD}spec:\n  hostname: 7\n  containers:\n    - name: c\n      args: # kpt-set: \${l}\n        - x\n`;
    const { out, changesAgain } = await settled(image, config, pod);
    expect(out[0].spec).toEqual({
      hostname: 7,
      containers: [{ name: 'c', args: ['-p', config.l ? '1.10' : '80'] }],
    });
    expect(changesAgain).toEqual([]);
  });

  it('in the metadata of a kind that has no schema, and in a field that a replacement makes', async () => {
    const paths = ['metadata.labels.n', 'm'];
    const replacements = [
      {
        source: { fieldPath: 'count' },
        targets: [{ select: {}, fieldPaths: paths, options: { create: true } }],
      },
    ];
    const { out } = await settled(
      'apply-replacements',
      { kind: 'ApplyReplacements', replacements },
      `${HEAD}count: 3\n`,
    );
    expect([out[0].metadata.labels.n, out[0].m]).toEqual(['3', 3]);
  });

  it('in a new resource', async () => {
    const made =
      '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "m"}, "data": {"on": True}}';
    const { values } = await runFunction(
      'starlark',
      starlark(`ctx.resource_list["items"].append(${made})`),
      HEAD,
    );
    expect(values('configmap_m.yaml')[0].data).toEqual({ on: 'true' });
  });

  it("but a number that a person wrote stays when its list's other items change", async () => {
    const pod = `${POD}spec:\n  containers:\n    - name: c\n      args: [x, 80]\n`;
    const { out } = await runFunction(
      'starlark',
      starlark('r["spec"]["containers"][0]["args"].pop(0)'),
      pod,
    );
    expect(out[0].spec.containers[0].args).toEqual([80]);
  });
});

describe('a write to an anchored value', () => {
  const linked = (value) =>
    `${HEAD}a: &map\n  k: &one ${value} # kpt-set: \${v}\n  own: 1\nb: *one\nc: *map\nd:\n  <<: *map\n  own: 2\ne: &list [*one]\nf: *list\n`;

  it.each([
    ['apply-setters', { v: 'new' }],
    ['search-replace', { 'by-path': 'a.k', 'put-value': 'new' }],
    ['apply-replacements', replacing('new', 'a.k')],
    ['starlark', starlark('r["a"]["k"] = "new"')],
    ['javascript', { source: 'ctx.resourceList.items[0].a.k = "new"' }],
  ])('by %s reaches its aliases, which stay aliases', async (image, config) => {
    expect((await settled(image, config, linked('old'))).text).toBe(linked('new'));
  });

  it("reaches a namespace's, an image's and a label map's aliases", async () => {
    const pod = (namespace, image, more) =>
      `${POD}  namespace: &n ${namespace}\n  labels: &l\n    a: b\n${more}spec:\n  containers:\n    - image: &i ${image}\nx: [*n, *i, *l]\n`;
    const before = pod('old', 'web:1', '');
    expect((await settled('set-namespace', { namespace: 'new' }, before)).text).toBe(
      pod('new', 'web:1', ''),
    );
    expect((await settled('set-image', { name: 'web', newTag: 2 }, before)).text).toBe(
      pod('old', 'web:2', ''),
    );
    expect((await settled('set-labels', { c: 'd' }, before)).text).toBe(
      pod('old', 'web:1', '    c: d\n'),
    );
  });

  it('leaves what the function wrote at an alias', async () => {
    const script = starlark('r["a"]["k"] = "new"\nr["b"] = "mine"\nr["c"]["own"] = 3');
    expect((await settled('starlark', script, linked('old'))).out[0]).toMatchObject({
      b: 'mine',
      c: { k: 'new', own: 3 },
    });
    const text = `${HEAD}a: &x old # kpt-set: \${a}\nb: *x # kpt-set: \${b}\n`;
    expect((await settled('apply-setters', { a: 'new', b: 'old' }, text)).out[0]).toMatchObject({
      a: 'new',
      b: 'old',
    });
  });

  it("doesn't go from an alias back to its anchor", async () => {
    const { out } = await settled(
      'search-replace',
      { 'by-path': 'b', 'put-value': 'new' },
      linked('old'),
    );
    expect(out[0]).toMatchObject({ a: { k: 'old' }, b: 'new' });
  });
});

it.each([
  [
    'set-namespace',
    { kind: 'SetNamespace', namespace: 'n', namespaceMacher: 'x' },
    'namespaceMacher',
  ],
  ['set-labels', { kind: 'SetLabels', lables: { a: 'b' } }, 'lables'],
  [
    'set-annotations',
    {
      kind: 'SetAnnotationConfig',
      annotations: { a: 'b' },
      fieldSpecs: [{ path: 'a', craete: true }],
    },
    'fieldSpecs[0].craete',
  ],
  ['set-image', { kind: 'SetImage', image: { name: 'a', newName: 'b', tag: 'c' } }, 'image.tag'],
  [
    'ensure-name-substring',
    { kind: 'EnsureNameSubstring', substring: 'x', mode: 'append' },
    'mode',
  ],
  [
    'apply-replacements',
    replacing('x', 'a', { delimeter: '/' }),
    'replacements[0].targets[0].options.delimeter',
  ],
  ['starlark', { kind: 'StarlarkRun', source: 'x = 1', param: {} }, 'param'],
  ['javascript', { kind: 'JavaScriptRun', source: '1', constructor: {} }, 'constructor'],
  ['cel', { kind: 'CelValidation', rules: [{ expression: 'true' }], rule: [] }, 'rule'],
  ['apply-overlay', { kind: 'ApplyOverlay', prefix: 'x' }, 'prefix'],
])('%s fails on an unknown field of its config', async (image, config, path) => {
  expect(await runFunction(image, config, HEAD)).toMatchObject({
    status: 'Failed',
    results: [{ code: 'INVALID_FUNCTION_CONFIG', file: 'fn.yaml', line: expect.any(Number), path }],
  });
});

it('set-image reaches the pods of a Job and of a CronJob', async () => {
  const job = (image) => ({ template: { spec: { containers: [{ image }] } } });
  const specs = (image) => [job(image), { jobTemplate: { spec: job(image) } }];
  const jobs = ['Job', 'CronJob'].map((kind, at) =>
    resource('batch/v1', kind, { name: 'a' }, { spec: specs('web:1')[at] }),
  );
  const { out } = await settled('set-image', { name: 'web', newName: 'm/web' }, documents(...jobs));
  expect(out.map(({ spec }) => spec)).toEqual(specs('m/web:1'));
});

describe("a custom kind with a built-in one's name", () => {
  const spec = {
    template: {
      spec: { containers: [{ image: 'web:1', envFrom: [{ configMapRef: { name: 'c' } }] }] },
    },
  };
  const kinds = ['Service', 'Deployment', 'StatefulSet', 'Job'];
  const text = documents(
    ...kinds.map((kind) => resource('example.com/v1', kind, { name: 'a' }, { spec })),
    resource('v1', 'ConfigMap', { name: 'c' }),
  );

  it.each([
    ['set-labels', { a: 'b' }],
    ['set-annotations', { a: 'b' }],
    ['set-image', { name: 'web', newTag: '2' }],
    ['ensure-name-substring', { prepend: 'x-' }],
  ])('keeps its spec under %s', async (image, config) => {
    const { out } = await settled(image, config, text);
    expect(out.slice(0, -1).map((each) => each.spec)).toEqual(kinds.map(() => spec));
  });

  it('is not what a reference to the built-in one means', async () => {
    const set = resource('apps/v1', 'StatefulSet', { name: 's' }, { spec: { serviceName: 'a' } });
    const { out } = await settled(
      'ensure-name-substring',
      { prepend: 'x-' },
      `${documents(set)}---\n${text}`,
    );
    expect(out[0].spec.serviceName).toBe('a');
  });

  it('gets labels in the additional fields', async () => {
    const additionalLabelFields = [
      { group: 'example.com', kind: 'Job', path: 'spec/template/metadata/labels', create: true },
      { path: 'spec/absent' },
    ];
    const { out } = await settled(
      'set-labels',
      { kind: 'SetLabels', labels: { a: 'b' }, additionalLabelFields },
      text,
    );
    expect([out[2].spec, out[3].spec]).toEqual([
      spec,
      { template: { ...spec.template, metadata: { labels: { a: 'b' } } } },
    ]);
  });
});

describe('a replacement', () => {
  const lists = `${HEAD}l:\n  - env: [{name: CACHE, value: a}, {name: CACHE_TTL, value: b}]\n  - env: [{name: CACHE_SIZE, value: c}]\n`;

  it.each([
    ['l.*.env.[name=CACHE].value', undefined, 'X,b,c'],
    ['l.*.env.[name=CACHE_].value', undefined, 'a,X,X'],
    ['l.*.env.[name=TTL$].value', undefined, 'a,X,c'],
    ['l.1.env.[name=CACHE].value', { create: true }, 'a,b,c,X'],
  ])('at %s with %j gives %s', async (path, options, values) => {
    const { out } = await settled('apply-replacements', replacing('X', path, options), lists);
    expect(out[0].l.flatMap(({ env }) => env.map(({ value }) => value)).join()).toBe(values);
  });

  it.each([
    [
      'db.host',
      '7',
      '|\n  # why\n  db:\n      host: a   # here\n\n  z: 010\n',
      '|\n  # why\n  db:\n      host: "7"   # here\n\n  z: 010\n',
    ],
    ['db.port', '7', `'{"db": {"port":1,  "n": 1.10}}'\n`, `'{"db": {"port":7,  "n": 1.10}}'\n`],
    ['db.port', 'yes', `'{"db": {"port":1}}'\n`, `'{"db": {"port":true}}'\n`],
    [
      '[n=b].v',
      'x"y',
      '|-\n  [\n  \t{"n": "b", "v": ""}\n  ]\n',
      '|-\n  [\n  \t{"n": "b", "v": "x\\"y"}\n  ]\n',
    ],
    ['b', 'new', '|\n  {\n    "a": 1\n  }\n', '|\n  {\n    "a": 1,\n    "b": "new"\n  }\n'],
    ['a.b', 'new', `|\n  a: '{"b": "old"}'\n`, `|\n  a: '{"b": "new"}'\n`],
    ['a', 'new', '|\n  a: &x old\n  b: *x\n', '|\n  a: &x new\n  b: *x\n'],
    ['a', 'new', '"a: old\\r\\nb: 1\\r\\n"\n', '"a: new\\r\\nb: 1\\r\\n"\n'],
  ])('goes on to %s in a string, and keeps its other bytes', async (path, value, before, after) => {
    const config = replacing(value, `text.${path}`, { create: true });
    expect((await settled('apply-replacements', config, `${HEAD}text: ${before}`)).text).toBe(
      `${HEAD}text: ${after}`,
    );
  });

  it('reads its source from a string', async () => {
    const replacements = [
      { source: { fieldPath: 'text.db.host' }, targets: [{ select: {}, fieldPaths: ['to'] }] },
    ];
    const text = `${HEAD}text: '{"db": {"host": "h"}}'\nto: x\n`;
    expect(
      (await settled('apply-replacements', { kind: 'ApplyReplacements', replacements }, text))
        .out[0].to,
    ).toBe('h');
  });

  it.each([
    [`'{"a": '`, 'neither JSON nor YAML'],
    ['"a: 1\\n---\\na: 2"', 'more than one'],
    ['words', 'in its way'],
  ])('fails on the string %s', async (string, message) => {
    const config = replacing('x', 'text.a', { create: true });
    const { status, messages } = await runFunction(
      'apply-replacements',
      config,
      `${HEAD}text: ${string}\n`,
    );
    expect([status, messages]).toEqual(['Failed', expect.stringContaining(message)]);
  });
});

it('ensure-name-substring leaves the package its context', async () => {
  const text = ['kptfile.kpt.dev', 'a']
    .map((name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`)
    .join('---\n');
  const { out } = await settled('ensure-name-substring', { prepend: 'x-' }, text);
  expect(out.map(({ metadata }) => metadata.name)).toEqual(['kptfile.kpt.dev', 'x-a']);
});
