import { describe, expect, it } from 'vitest';
import {
  blueprint,
  cloneOf,
  edit,
  field,
  resourceText,
  setFields,
  shopFiles,
  tasks,
  withSteps,
} from '../../../test/support/copies.js';
import { textsOf } from '../../../test/support/packages.js';
import { parseImage } from '../package/image.js';
import { nextPin, textOfPin } from './image-pins.js';

const [OLD, NEW] = ['a', 'b'].map((digit) => `sha256:${digit.repeat(64)}`);
const IMAGE = 'spec.template.spec.containers[0].image';
const LOCAL = "annotations: {config.kubernetes.io/local-config: 'true'}";
const overlay = (images) =>
  `apiVersion: fn.kpt.dev/v1alpha1\nkind: ApplyOverlay\nmetadata: {name: overlay, ${LOCAL}}\nimages: [${images}]\n`;
const OVERLAY = '{image: apply-overlay, configPath: overlay.yaml}';
const policy = (control) =>
  `apiVersion: stemma.dev/v1\nkind: PackagePolicy\nmetadata: {name: policy, ${LOCAL}}\nspec: {functions: [{name: set-image, control: ${control}}]}\n`;

function shop(image, mutators: string[] = [], more = {}) {
  const files = shopFiles(...mutators);
  return blueprint({
    ...files,
    'web.yaml': files['web.yaml'].replace('nginx:1.0', image),
    ...more,
  });
}

async function move(copy, to, within?) {
  const { files, upstream } = copy;
  const result = await tasks.edit({
    ...{ files, baseline: files, ancestors: upstream ? [upstream.files] : [], definitions: [] },
    edit: { image: { ...parseImage(to), within } },
    review: { package: field(copy, 'Kptfile', 'metadata.name') },
  });
  const said = result.render.results.filter(
    ({ severity, message }) => severity !== 'info' && !message.startsWith('no schema'),
  );
  const image = field(result, 'web.yaml', IMAGE);
  return { ...result, image, texts: textsOf(result.files), said: said.map((it) => it.message) };
}

it.each([
  [':1.26.2', ':1.27.3', ':1.27.3'],
  [':1.26-alpine', ':1.27.3', ':1.27.3-alpine'],
  [':1.26.2', ':1.27.3-alpine', ':1.27.3'],
  [':1.27.3-rc.1', ':1.27.3', ':1.27.3'],
  [':1.9.0', ':1.10.0', ':1.10.0'],
  [`:1.26.2@${OLD}`, ':1.27.3', ':1.27.3'],
  [`:1.26.2@${OLD}`, `:1.27.3@${NEW}`, `:1.27.3@${NEW}`],
  [`:1.26.2-alpine@${OLD}`, `:1.27.3@${NEW}`, ':1.27.3-alpine'],
  [`:1.27.3-alpine@${OLD}`, `:1.27.3@${NEW}`, `:1.27.3-alpine@${OLD}`],
  [`:1.27.3@${OLD}`, ':1.27.3', `:1.27.3@${OLD}`],
  [`:stable@${OLD}`, `:stable@${NEW}`, `:stable@${NEW}`],
  [`@${OLD}`, `@${NEW}`, `@${NEW}`],
  ['', `:latest@${NEW}`, `@${NEW}`],
  [':1.2.0-g1a2b3c4', ':1.3.0-g9f8e7d6', ':1.3.0-g9f8e7d6'],
  [':1.2.0', ':1.3.0-9f8e7d6', ':1.3.0-9f8e7d6'],
  [':1.2.0-slim-1a2b3c4', ':1.3.0', /builds of its own/],
  [':main-9', ':main-10', ':main-10'],
  [':sha-f00dcafe', ':sha-0123abcd', ':sha-0123abcd'],
  [':7.2.4-debian-12-r9', ':7.2.4-debian-12-r10', ':7.2.4-debian-12-r10'],
  [':1.28.0', ':1.27.3', /newer/],
  [':main-10', ':main-9', /newer/],
  [':latest', ':1.27.3', /compared/],
  [':1.26.2', `@${NEW}`, /compared/],
  [':alpine', `:latest@${NEW}`, /compared/],
  [':3.20', ':20240329', /compared/],
  [':7.2.4-debian-12-r9', ':7.4.0', /builds of its own/],
  [`@${OLD}`, `:1.27.3@${NEW}`, /only a digest/],
])('takes a use at %s for %s to %s', (own, wanted, expected) => {
  const next = nextPin(parseImage(`x${own}`), parseImage(`x${wanted}`));
  if (typeof expected === 'string') expect('why' in next ? next : textOfPin(next)).toBe(expected);
  else expect(next).toEqual({ why: expect.stringMatching(expected) });
});

describe('moving an image', () => {
  it('reaches each spelling in any kind, and nothing else', async () => {
    const others = (tag) =>
      `apiVersion: example.com/v1\nkind: Proxy\nmetadata:\n  name: p\n  annotations: {image: 'nginx:1.0'}\nspec:\n  image: "docker.io/library/nginx:${tag}-alpine" # edge\n  more: [{image: bitnami/nginx:1.0}, {image: nginx-x:1.0}, {image: a.io/nginx:1.0}]\n  volumes: [{image: {reference: library/nginx:${tag}}}]\n`;
    const note = resourceText('ConfigMap', 'note', 'data:\n  image: nginx:1.0\n');
    const before = await shop('nginx:1.0', [], { 'p.yaml': others('1.0'), 'note.yaml': note });
    const { image, texts, said } = await move(before, 'nginx:1.10');
    expect([image, said]).toEqual(['nginx:1.10', []]);
    expect(texts).toMatchObject({ 'p.yaml': others('1.10'), 'note.yaml': note });
    const hits = await move(before, 'nginx:1.10', { kind: 'Proxy' });
    expect([hits.image, hits.texts['p.yaml']]).toEqual(['nginx:1.0', others('1.10')]);
  });

  it.each([
    ['name: nginx, newTag: "1.2"', 'nginx:1.10', 'newTag: "1.10"}'],
    ['name: nginx, newName: m.io/nginx', 'm.io/nginx:1.10', 'newName: m.io/nginx}'],
    [
      'name: nginx, newName: m.io/hub-nginx, newTag: 1.2-slim',
      'm.io/hub-nginx:1.10-slim',
      '1.10-slim}',
    ],
    [`name: nginx, newTag: "1.2", digest: "${OLD}"`, 'nginx:1.10', 'newTag: "1.10"}'],
  ])('follows the rule {%s} of set-image and of an overlay', async (rule, image, config) => {
    const step = `{image: set-image:v0.1, configMap: {${rule}}}`;
    const set = await move(
      await shop('nginx:1.0', [step], { 'policy.yaml': policy('hard') }),
      'nginx:1.10',
    );
    const base = await shop('nginx:1.0');
    const site = await edit(
      await cloneOf(base, 'a'),
      ['Kptfile', 'kind: Kptfile', `kind: Kptfile\npipeline: {mutators: [${OVERLAY}]}`],
      ['overlay.yaml', undefined, overlay(`{${rule}}`)],
    );
    const overlaid = await move(site, 'nginx:1.10');
    expect([set, overlaid]).toMatchObject([
      { image, said: [] },
      { image, said: [] },
    ]);
    expect(set.texts.Kptfile).toContain(config);
    expect(overlaid.texts['overlay.yaml']).toContain(config);
  });

  it('leaves a rule that is ahead, or that names another program', async () => {
    for (const [rule, why] of [
      ['newTag: "2.0"', /newer/],
      ['newName: caddy, newTag: "1.1"', /another image/],
    ]) {
      const before = await shop('nginx:1.0', [
        `{image: set-image:v0.1, configMap: {name: nginx, ${rule}}}`,
      ]);
      const { texts, said } = await move(before, 'nginx:1.10');
      expect([texts, said]).toEqual([textsOf(before.files), [expect.stringMatching(why)]]);
    }
  });

  it.each([
    ['${image}:${tag}', 'image: nginx, tag: "1.0"', '', 'image: nginx, tag: "1.10"'],
    ['${ref}', 'ref: nginx:1.0', `@${NEW}`, `ref: nginx:1.10@${NEW}`],
    ['nginx:${v}-slim', 'v: "1.0"', '', 'v: "1.10"'],
    ['nginx:${tag}@${sum}', `tag: "1.0", sum: ${OLD}`, `@${NEW}`, `tag: "1.10", sum: ${NEW}`],
    ['${image}:1.0', 'image: nginx', '', 'image: nginx'],
  ])('sets the setters of %s', async (pattern, data, digest, after) => {
    const step = `{image: apply-setters:v0.2, configMap: {${data}}}`;
    const { image, texts, said } = await move(
      await shop(`x # kpt-set: ${pattern}`, [step]),
      `nginx:1.10${digest}`,
    );
    expect([image.replace('-slim', ''), said]).toEqual([`nginx:1.10${digest}`, []]);
    expect(texts.Kptfile).toContain(`{${after}}`);
  });

  it('leaves a setter that another image shares, or that would keep a stale digest', async () => {
    const step = `{image: apply-setters:v0.2, configMap: {tag: "1.0", sum: ${OLD}}}`;
    const shared =
      'x # kpt-set: nginx:${tag}\n        - name: db\n          image: x # kpt-set: redis:${tag}';
    for (const [use, why] of [
      [shared, /also sets/],
      ['x # kpt-set: nginx:${tag}@${sum}', /don't fit/],
    ]) {
      const before = await shop(use, [step]);
      const { texts, said } = await move(before, 'nginx:1.10');
      expect([texts, said]).toEqual([textsOf(before.files), [expect.stringMatching(why)]]);
    }
  });

  it('keeps and reports an override, and moves the config under it', async () => {
    const step = '{image: set-image:v0.1, configMap: {name: nginx, newTag: "1.2"}}';
    const base = await shop('nginx:1.0', [step], { 'policy.yaml': policy('soft') });
    const { image, texts, said } = await move(
      await setFields(base, ['web.yaml', IMAGE, 'nginx:1.1']),
      'nginx:1.10',
    );
    expect([image, said]).toEqual([
      'nginx:1.1',
      ['nginx is left as it is here: it is an override'],
    ]);
    expect(texts.Kptfile).toContain('newTag: "1.10"');
  });

  it('gives one group to sites with spellings and mirrors of their own', async () => {
    const base = await shop('nginx:1.0');
    const mirrored = async (name, more = {}) =>
      withSteps(await cloneOf(base, name), [
        'set-image:v0.1',
        { name: 'nginx', newName: `${name}.io/nginx`, ...more },
      ]);
    const byHand = async (image) => setFields(await cloneOf(base, 'c'), ['web.yaml', IMAGE, image]);
    const moved = (sites) => Promise.all(sites.map(async (site) => move(await site, 'nginx:1.10')));
    const free = await moved([
      cloneOf(base, 'a'),
      mirrored('b'),
      byHand('c.io/hub/nginx:1.0'),
      byHand('docker.io/nginx:1.0'),
    ]);
    expect(free.map(({ image }) => image)).toEqual(
      ['', 'b.io/', 'c.io/hub/', 'docker.io/'].map((host) => `${host}nginx:1.10`),
    );
    const pinned = await moved(['d', 'e'].map((name) => mirrored(name, { newTag: '1.2' })));
    for (const sites of [free, pinned])
      expect(new Set(sites.map(({ review }) => review.key)).size).toBe(1);
    expect(pinned[1].review.values).toEqual({ images: 'nginx=e.io/nginx' });
  });
});
