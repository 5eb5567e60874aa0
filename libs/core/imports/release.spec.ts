import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { toJson } from '../yaml/json.js';
import { importResources } from './blueprint.js';
import { fluxSources } from './flux.js';
import { readRelease, templatesIn } from './release.js';

const render = (...resources: object[]) =>
  templatesIn(resources.map((each) => `---\n# Source: a/b.yaml\n${stringify(each)}`).join(''));
const config = (data: object, name = 'a') => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data,
});
const pem = (body: string) => `-----BEGIN CERTIFICATE-----\n${body}\n-----END CERTIFICATE-----\n`;
const hash = (digit: string, dotAt: number) =>
  `user:$2a$10$${`${digit.repeat(dotAt)}.`.padEnd(53, digit).slice(0, 53)}`;

function stable(stored: object[], first: object[], second: object[]) {
  const earlier = importResources(new Map(), readRelease({ first: render(...stored) }).resources);
  const renders = { first: render(...first), second: render(...second), stored: earlier };
  return readRelease(renders).resources.map(({ root }) => toJson(root));
}

describe('a value that a chart makes up', () => {
  it.each([
    ['alone', 'old!', 'p$w 1', 'p#x,2', 'old!'],
    ['sharing a start by chance', 'old', '!abc+d', '!xy/zq', 'old'],
    [
      'in a line that changed',
      'db://u:OLD1@h:1',
      'db://u:aaaa@h:2',
      'db://u:bbbb@h:2',
      'db://u:OLD1@h:2',
    ],
    [
      'after a new line',
      'a=1\npw=OLD1\n',
      'b=2\na=3\npw=aaaa\n',
      'b=2\na=3\npw=bbbb\n',
      'b=2\na=3\npw=OLD1\n',
    ],
    [
      'twice, alike',
      '[a]\npw=OLD1\n[b]\npw=OLD2\n',
      '[b]\npw=aaaa\n[a]\npw=cccc\n',
      '[b]\npw=bbbb\n[a]\npw=dddd\n',
      '[b]\npw=OLD2\n[a]\npw=OLD1\n',
    ],
    [
      'twice in a line',
      '{"a":"OLD1","v":1,"b":"OLD2"}',
      '{"a":"aaaa","v":2,"b":"cccc"}',
      '{"a":"bbbb","v":2,"b":"dddd"}',
      '{"a":"OLD1","v":2,"b":"OLD2"}',
    ],
    [
      'of any characters',
      'v=1\npw=o.l-d\n',
      'v=2\npw=a#bcd\n',
      'v=2\npw=xyz$w\n',
      'v=2\npw=o.l-d\n',
    ],
    [
      'as a UUID',
      'id: aaaa1111-2222-3333\nv: 1',
      'id: bbbb4444-5555-6666\nv: 2',
      'id: cccc7777-8888-9999\nv: 2',
      'id: aaaa1111-2222-3333\nv: 2',
    ],
    [
      'that was given before',
      'pw=mine\nv=1',
      'pw=aaaaaaaa\nv=2',
      'pw=bbbbbbbb\nv=2',
      'pw=mine\nv=2',
    ],
    [
      'as a certificate',
      `v=1\n${pem('old')}`,
      `v=2\n${pem('a\nb')}`,
      `v=2\n${pem('c')}`,
      `v=2\n${pem('old')}`,
    ],
    [
      'with the same signs by chance',
      'k: OLDOLDOLD',
      'k: aa/bbb+cc',
      'k: d/ee+ffff',
      'k: OLDOLDOLD',
    ],
    [
      'ending alike by chance',
      'k=OLD1+OLD2 v=1',
      'k=aa+aaaa/x v=2',
      'k=bbbbbbb/x v=2',
      'k=OLD1+OLD2 v=2',
    ],
    ['as a salted hash', hash('O', 53), hash('a', 20), hash('b', 20), hash('O', 53)],
    [
      'beside a new one',
      'v\nk1=OLD1',
      'v\nk2=aaaa\nk1=cccc',
      'v\nk2=bbbb\nk1=dddd',
      'v\nk2=aaaa\nk1=OLD1',
    ],
    ['in new quotes', 'v\npw=OLD1', 'v\npw="aaaa"', 'v\npw="bbbb"', 'v\npw="OLD1"'],
    ['as a number', 1234, 5678, 9012, 1234],
    ['that is only an order', 'a,b', 'b,c,a', 'c,a,b', 'b,c,a'],
    ['that is now given', 'old', 'mine', 'mine', 'mine'],
  ])('is kept %s', (_, stored, first, second, expected) => {
    const [a, b, c] = [stored, first, second].map((value) => [config({ value })]);
    expect(stable(a!, b!, c!)).toEqual([config({ value: expected })]);
  });

  it('is made anew with all certificates, where one is new', () => {
    const fresh = config({ ca: pem('a'), added: pem('b') });
    const second = config({ ca: pem('c'), added: pem('d') });
    expect(stable([config({ ca: pem('old') })], [fresh], [second])).toEqual([fresh]);
  });

  it('follows its list item, and keeps a checksum only while the config stays', () => {
    const all = (password: string, mode: string, names: string[]) => [
      config({ password, mode }),
      {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { name: 'a', annotations: { 'checksum/config': `sum${password}` } },
        spec: { env: names.map((name) => ({ name, value: name + password })) },
      },
    ];
    const stored = all('old', 'plain', ['A', 'B']);
    const upgrade = (mode: string) =>
      stable(stored, all('one', mode, ['B', 'A']), all('two', mode, ['B', 'A']));
    expect(upgrade('plain')).toEqual(all('old', 'plain', ['B', 'A']));
    expect(upgrade('strict')[1]).toMatchObject({
      metadata: { annotations: { 'checksum/config': 'sumone' } },
    });
  });
});

it("takes no Kptfile from a vendor, and guesses an unknown kind's scope aloud", () => {
  const kinds = ['Kptfile', 'Issuer', 'ClusterIssuer'];
  const first = render(
    ...kinds.map((kind) => ({ apiVersion: 'kpt.dev/v1', kind, metadata: { name: 'a' } })),
  );
  const { resources, notes } = readRelease({ first, namespace: 'edge' });
  expect(resources.map(({ root }) => toJson(root))).toMatchObject([
    { kind: 'Issuer', metadata: { namespace: 'edge' } },
    { kind: 'ClusterIssuer' },
  ]);
  expect(notes).toHaveLength(3);
});

describe("Flux's HelmRelease", () => {
  const read = (spec: object, ...more: object[]) => {
    const metadata = { name: 'redis', namespace: 'flux' };
    const release = {
      apiVersion: 'helm.toolkit.fluxcd.io/v2',
      kind: 'HelmRelease',
      metadata,
      spec,
    };
    return fluxSources(
      'in.yaml',
      Buffer.from([release, ...more].map((it) => stringify(it)).join('---\n')),
    );
  };
  const object = (kind: string, rest: object) => ({
    apiVersion: 'v1',
    kind,
    metadata: { name: 'own' },
    ...rest,
  });
  const chart = {
    spec: { chart: 'redis', version: '20.x', sourceRef: { kind: 'HelmRepository', name: 'own' } },
  };

  it('gives the chart, the release, the merged values and the credential', () => {
    const valuesFrom = [
      { kind: 'Secret', name: 'own', valuesKey: 'password', targetPath: 'auth.pass\\.word' },
      { kind: 'ConfigMap', name: 'own' },
    ];
    const [source] = read(
      { chart, targetNamespace: 'data', valuesFrom, values: { auth: { b: 2 } }, postRenderers: [] },
      object('HelmRepository', {
        spec: { url: 'https://charts.example.com', secretRef: { name: 'own' } },
      }),
      object('Secret', { data: { username: btoa('robot'), password: btoa('pw') } }),
      config({ 'values.yaml': 'auth: {a: 1, b: 1}' }, 'own'),
    );
    expect(source).toEqual({
      name: 'redis',
      helm: {
        ...{ repository: 'https://charts.example.com', chart: 'redis', version: '20.x' },
        ...{ releaseName: 'data-redis', namespace: 'data' },
        values: { auth: { a: 1, b: 2, 'pass.word': 'pw' } },
      },
      credential: { username: 'robot', password: 'pw' },
      notes: [expect.stringContaining('postRenderers')],
    });
  });

  it('tells of variables and of skipped CRDs', () => {
    const store = object('HelmRepository', { spec: { url: 'https://charts.example.com' } });
    const spec = { chart, install: { crds: 'Skip' }, values: { host: 'a.${DOMAIN}' } };
    expect(read(spec, store)[0]!.notes).toEqual([
      expect.stringContaining('CRDs'),
      expect.stringContaining('envsubst'),
    ]);
  });

  it('follows a chartRef, and names what the input lacks', () => {
    const store = object('OCIRepository', {
      spec: { url: 'oci://example.com/charts/redis', ref: { semver: '^20' } },
    });
    const chartRef = { kind: 'OCIRepository', name: 'own' };
    expect(read({ chartRef }, store)[0]!.helm).toMatchObject({
      repository: 'oci://example.com/charts',
      chart: 'redis',
      version: '^20',
      namespace: 'flux',
    });
    expect(() => read({ chart })).toThrow('HelmRepository own is not in the input');
    const valuesFrom = [{ kind: 'Secret', name: 'other' }];
    expect(() => read({ chartRef, valuesFrom }, store)).toThrow('values.yaml of the Secret other');
  });
});
