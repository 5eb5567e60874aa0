import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import {
  binding,
  injectionPoint,
  portSpec,
  service,
  yamlFile,
} from '../../../test/support/bindings.js';
import { clone, edited, rebase, write, written } from '../../../test/support/revisions.js';

const FROM = 'ConfigMap/settings in infra/db';
const SOURCE = { package: 'infra/db' };
const Kptfile = 'apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: app\n';

const recording = (values: object, from = FROM) => ({
  status: { sources: [{ from, version: 'infra/db@v1', values }] },
});
const filesOf = (...files) => ({
  Kptfile,
  ...Object.fromEntries(files.map(({ path, content }) => [path, content])),
});
const bound = (spec: object = portSpec(SOURCE), port = '5432') =>
  filesOf(service(), binding(spec, recording({ 'data.port': port })));
const errorsOf = ({ render }) =>
  render.results
    .filter(({ severity }) => severity === 'error')
    .map(({ file, line, message }) => `${file}:${line}: ${message}`);
/** As the server's proposal for a new value would leave it. */
const withPort = async (files, from: string, to: string) =>
  written(files, [['binding.yaml', `"${from}"`, `"${to}"`]]);

const specIn = (files) => parse(files['service.yaml']).spec;

describe('a render', () => {
  it('takes the recorded value, and is repeatable', async () => {
    const first = await write(bound(), undefined);
    expect(first.files['service.yaml']).toBe(service(5432).content);
    expect(first.render).toMatchObject({ status: 'Succeeded', blockers: [] });
    expect((await write(first.files, first.files)).files).toEqual(first.files);
  });

  it.each([
    [undefined, '5432', 'note: "5432"'],
    [undefined, 'on', 'note: "on"'],
    ['yaml', '{a: [1, yes]}', 'note:\n    a:\n      - 1\n      - true'],
    ['string', 5432, 'note: "5432"'],
  ])('writes as %s the value %j', async (as, value, text) => {
    const thing = { apiVersion: 'example.com/v1', kind: 'Thing', metadata: { name: 't' } };
    const spec = portSpec(SOURCE, { as }, { select: { kind: 'Thing' }, path: 'spec.note' });
    const files = filesOf(
      yamlFile('t.yaml', thing),
      binding(spec, recording({ 'data.port': value })),
    );
    const squeezed = (yaml: string) => yaml.replace(/\s+/g, ' ');
    expect(squeezed((await write(files, undefined)).files['t.yaml'])).toContain(squeezed(text));
  });

  const twice = { ...portSpec(SOURCE), patches: [0, 1].flatMap(() => portSpec(SOURCE).patches) };
  it.each([
    [
      portSpec(SOURCE, { source: 'cache' }),
      /:16: the source "cache" is not declared \(there are: db\)/,
    ],
    [
      portSpec(SOURCE, { path: 'data.prot' }),
      /:15: ConfigMap\/settings in infra\/db has no data.prot/,
    ],
    [portSpec(SOURCE, { path: 'data[' }), /:17: "data\[" is not a field path/],
    [portSpec(SOURCE, { path: 'data.ports[*]' }), /:17: it must name one value/],
    [portSpec(SOURCE, { as: 'toml' }), /:18: must be one of/],
    [
      portSpec(SOURCE, {}, { path: 'spec.ports[3].port' }),
      /:15: Service\/db has no spec.ports\[3\]/,
    ],
    [portSpec(SOURCE, {}, { path: 'spec.type.port' }), /:15: Service\/db has no spec.type.port/],
    [portSpec(SOURCE, {}, { select: { kind: 'Kptfile' } }), /:15: to.select matches no resource/],
    [
      portSpec({ ...SOURCE, cluster: 'prod' }),
      /:9: a source needs exactly one of package and cluster/,
    ],
    [portSpec({ package: 'infra/db@v1' }), /:13: must match/],
    [portSpec({ package: 'infra/other' }), /:15: no value of .* infra\/other is recorded/],
    [twice, /:24: spec.patches\[0\] writes spec.ports\[0\].port of Service\/db too/],
  ])('names the line of a fault (%#)', async (spec, message) => {
    const errors = errorsOf(await write(bound(spec), undefined));
    expect(errors).toEqual([expect.stringMatching(new RegExp(`^binding.yaml${message.source}`))]);
  });

  it('refuses an edit, an override and a later function on a bound field', async () => {
    const { files } = await write(bound(), undefined);
    const refusal =
      /binding database controls .* its source \(ConfigMap\/settings in infra\/db\) or the Binding in binding.yaml/;
    const override = 'name: db\n  annotations:\n    stemma.dev/overrides: spec.ports[0].port\n';
    const step =
      'pipeline:\n  mutators:\n    - image: search-replace\n      configMap: {by-value: "5432", by-file-path: service.yaml, put-value: "9"}\n';
    for (const edit of [
      ['service.yaml', '5432', '9'],
      ['service.yaml', 'name: db\n', override],
      ['Kptfile', undefined, Kptfile + step],
    ])
      await expect(write(edited(files, edit), files)).rejects.toThrow(refusal);
  });

  it('replaces the placeholder in a resource that comes with its binding', async () => {
    const { files, render } = await write(bound(), { Kptfile });
    expect(render.results[0]).toMatchObject({ code: 'EDIT_REPLACED', file: 'service.yaml' });
    expect(files['service.yaml']).toBe(service(5432).content);
  });

  it("finds a renamed target by upstream's name", async () => {
    const blueprint = (await write(bound(), undefined)).files;
    const site = await written(
      (await clone(blueprint)).files,
      [['service.yaml', 'name: db', 'name: eu-db']],
      blueprint,
    );
    expect((await withPort(site, '5432', '6000'))['service.yaml']).toContain('port: 6000');
  });
});

describe('a rebase', () => {
  it('sees no local edit in a bound field, or in its record', async () => {
    const base = (await write(bound(), undefined)).files;
    const local = await withPort((await clone(base)).files, '5432', '6000');
    const upstream = await written(await withPort(base, '5432', '7000'), [
      ['service.yaml', 'ClusterIP', 'NodePort'],
    ]);
    for (const strategy of ['resource-merge', 'fast-forward']) {
      const { conflicts, files } = await rebase(base, upstream, local, { strategy });
      expect(conflicts).toEqual([]);
      expect(specIn(files)).toEqual({ type: 'NodePort', ports: [{ name: 'sql', port: 7000 }] });
    }
  });

  it.each([
    ['port: 1\n', 'port: 1\n      targetPort: 9\n', [{ name: 'sql', port: 5432, targetPort: 9 }]],
    ['port: 1\n', 'port: 2\n', [{ name: 'sql', port: 5432 }]],
    ['name: sql', 'name: pg', [{ name: 'pg', port: 5432 }]],
  ])('follows an item whose key is bound (%#)', async (from, to, ports) => {
    const base = filesOf(service());
    const own = [['binding.yaml', undefined, bound()['binding.yaml']]];
    const local = await written((await clone(base)).files, own, base);
    const { conflicts, files } = await rebase(
      base,
      edited(base, ['service.yaml', from, to]),
      local,
    );
    expect([conflicts, specIn(files).ports]).toEqual([[], ports]);
  });

  it("sees none in an injection point, when upstream's example changes", async () => {
    const point = injectionPoint('site');
    const local = point.content.replace(
      'annotations:',
      'annotations:\n    config.kubernetes.io/local-config: "true"',
    );
    const base = filesOf({ ...point, content: local });
    const sources = [{ name: 'db', ...SOURCE, resource: { name: 'settings' }, inject: true }];
    const own = binding({ sources }, recording({ data: { port: '5432' } }, `v1 ${FROM}`));
    const site = await written(
      (await clone(base)).files,
      [[own.path, undefined, own.content]],
      base,
    );
    const upstream = edited(base, ['site.yaml', 'example', 'sample']);
    const { conflicts, files, render } = await rebase(base, upstream, site);
    expect([conflicts, render.openGates]).toEqual([[], []]);
    expect(files['site.yaml']).toContain('port: "5432"');
  });
});

describe('injection points', () => {
  const sources = [{ name: 'db', ...SOURCE, resource: { name: 'settings' }, inject: true }];

  it('are left alone where nothing injects', async () => {
    const files = filesOf(injectionPoint('site'));
    expect((await write(files, undefined)).files).toEqual(files);
  });

  it('must be required or optional, and have a condition each', async () => {
    const twin = { ...injectionPoint('a'), path: 'twin.yaml' };
    const files = filesOf(
      injectionPoint('a'),
      injectionPoint('b', 'maybe'),
      twin,
      binding({ sources }),
    );
    expect(errorsOf(await write(files, undefined))).toEqual([
      expect.stringMatching(/^b.yaml:1: kpt.dev\/config-injection is "maybe"/),
      expect.stringMatching(
        /^twin.yaml:1: an injection point in a.yaml .*config.injection.ConfigMap.a$/,
      ),
    ]);
  });
});
