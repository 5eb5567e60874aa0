import { describe, expect, it } from 'vitest';
import { treeOf } from '../../../test/support/packages.js';
import { distinctChange } from './distinct-change.js';

const site = (name) => ({
  Kptfile: `apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: ${name}\n`,
  'context.yaml': `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: kptfile.kpt.dev\ndata:\n  region: near-${name}\n`,
  'app.yaml': `apiVersion: example.com/v1
kind: App
metadata:
  name: web
  namespace: ${name}
spec:
  owner: nobody
  size: 1
  args: [${name === 'a' ? '--own, ' : ''}--first]
  parts: [{name: x, own: ${name}}, {name: z}]
  conf: |
    own = ${name}
    tls = 1.2
`,
  'README.md': `About ${name}\n\nOld advice\n`,
});

/** Each edit is `[file, from, to]`, and `NAME` stands for the site's name. No `to` deletes the file. */
function change(name, edits, more = {}) {
  const files = site(name);
  for (const [file, from, to] of edits) {
    const [old, now] = [from, to].map((text) => text?.replaceAll('NAME', name));
    if (old) expect(files[file]).toContain(old);
    if (now === undefined) delete files[file];
    else files[file] = old ? files[file].replace(old, () => now) : now;
  }
  const rest = { written: [], conflicts: [], findings: [], definitions: [], ...more };
  return distinctChange({
    package: `eu/${name}`,
    before: treeOf(site(name)),
    after: treeOf(files),
    ...rest,
  });
}

const SIZE = ['app.yaml', 'size: 1', 'size: 2'];
const OWNER = { written: [{ file: 'app.yaml', resource: 'App/any', path: 'spec.owner' }] };

const EDITS = {
  'a value': [SIZE],
  'another value': [['app.yaml', 'size: 1', 'size: 3']],
  'a value of another type': [['app.yaml', 'size: 1', 'size: "2"']],
  'a value and a comment': [['app.yaml', 'size: 1', 'size: 2 # kpt-set: ${size}']],
  'a value and a comment elsewhere': [SIZE, ['app.yaml', 'nobody', 'nobody # kpt-set: ${size}']],
  'a value and a header': [SIZE, ['app.yaml', 'apiVersion', '# Header\n---\napiVersion']],
  'a value and a plain file': [SIZE, ['README.md', 'Old', 'New']],
  'a value and other advice': [SIZE, ['README.md', 'Old', 'Bad']],
  'a value and a new file': [SIZE, ['run.sh', '', 'echo\n']],
  'a value and a new, empty file': [SIZE, ['run.sh', '', '']],
  'a value and a binary file': [SIZE, ['run.sh', '', '\0\u0001']],
  'layout alone': [['app.yaml', 'size: 1', 'size:   1']],
  'an item': [['app.yaml', '--first', '--first, --last']],
  'a new list': [['app.yaml', 'size: 1', 'size: 1\n  run: [x, y]']],
  'that list in another order': [['app.yaml', 'size: 1', 'size: 1\n  run: [y, x]']],
  'a new, empty list': [['app.yaml', 'size: 1', 'size: 1\n  run: []']],
  'a line of a string': [['app.yaml', '1.2', '1.3']],
  'an order': [['app.yaml', '{name: x, own: NAME}, {name: z}', '{name: z}, {name: x, own: NAME}']],
  nothing: [],
};

describe('the key', () => {
  it.each(Object.entries(EDITS))('of %s is the same in sites that differ', (_, edits) => {
    expect(change('a', edits).key).toBe(change('b', edits).key);
  });

  it('differs between any two of those changes', () => {
    const keys = Object.values(EDITS).map((edits) => change('a', edits).key);
    expect(new Set(keys).size).toBe(keys.length);
  });

  it.each([
    ['a map that is emptied', '{a: 1}', 'null', '{a: 1, own: 2}', '{own: 2}'],
    ['a map that comes', undefined, '{a: 1}', '{own: 2}', '{own: 2, a: 1}'],
    ['a list that goes', '[a, b]', undefined, '[a, own, b]', '[own]'],
    ['a keyed list that comes', undefined, '[{name: a}]', '[{name: o}]', '[{name: o}, {name: a}]'],
  ])('of %s is the same in a site that has members of its own there', (_, ...values) => {
    const [before, after, ownBefore, ownAfter] = values.map((value) => {
      const files = site('a');
      if (value) files['app.yaml'] += `  more: ${value}\n`;
      return treeOf(files);
    });
    const rest = { package: 'a', written: [], conflicts: [], findings: [], definitions: [] };
    expect(distinctChange({ ...rest, before, after }).key).toBe(
      distinctChange({ ...rest, before: ownBefore, after: ownAfter }).key,
    );
  });

  it('sees a file become executable', () => {
    const before = treeOf(site('a'));
    const after = new Map(before).set('README.md', {
      ...before.get('README.md'),
      executable: true,
    });
    const input = {
      package: 'a',
      before,
      after,
      written: [],
      conflicts: [],
      findings: [],
      definitions: [],
    };
    expect(distinctChange(input).change.differences).toEqual([
      { kind: 'executable', file: 'README.md', added: true },
    ]);
  });

  it('holds conflicts and warnings, but no line number or chatter', () => {
    const conflict = {
      id: '1',
      file: 'app.yaml',
      path: 'spec.size',
      reason: 'both',
      took: 'local',
    };
    const key = (name, local, severity, message) =>
      change(name, [SIZE], {
        conflicts: [{ ...conflict, resource: `App/${name}/web`, local }],
        findings: [{ severity, message, line: name.charCodeAt(0) }],
      }).key;
    expect(key('a', 1, 'warning', 'in a')).toBe(key('b', 1, 'warning', 'in b'));
    expect(key('a', 1, 'info', 'this')).toBe(key('b', 1, 'info', 'that'));
    expect(key('a', 1, 'warning', 'this')).not.toBe(key('b', 1, 'warning', 'that'));
    expect(key('a', 1, 'info', '')).toBe(key('b', 2, 'info', ''));
  });
});

describe('placeholders', () => {
  const owner = (value) => [['app.yaml', 'nobody', value]];

  it.each([
    ['NAME', '${name}', { name: 'a' }],
    ['near-NAME', '${context.region}', { name: 'a', 'context.region': 'near-a' }],
  ])('stand for %s where a function wrote it', (value, added, values) => {
    const [a, b] = [change('a', owner(value), OWNER), change('b', owner(value), OWNER)];
    expect(a.key).toBe(b.key);
    expect(a).toMatchObject({ change: { differences: [{ path: 'spec.owner', added }] }, values });
  });

  it.each([
    ['no function wrote', 'NAME', {}],
    ['is only part of a scalar', 'team-NAME', OWNER],
  ])("don't stand for what %s", (_, value, more) => {
    expect(change('a', owner(value), more).key).not.toBe(change('b', owner(value), more).key);
  });

  it("can't be forged", () => {
    expect(change('a', owner('NAME'), OWNER).key).not.toBe(
      change('a', owner('${name}'), OWNER).key,
    );
  });
});

describe("a site's config", () => {
  const kptfile = (step) =>
    `apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: p\npipeline:\n  mutators:\n    - ${step}\n`;
  const app = (rest) => `apiVersion: example.com/v1\nkind: App\nmetadata:\n  name: web\n${rest}\n`;
  /** Each side is a step, and what follows the resource's name. */
  const between = (...sides) => {
    const [before, after] = sides.map(([step, rest]) =>
      treeOf({ Kptfile: kptfile(step), 'app.yaml': app(rest) }),
    );
    const rest = { written: [], conflicts: [], findings: [], definitions: [] };
    return distinctChange({ package: 'p', before, after, ...rest });
  };
  const labels = (pairs) => `{image: set-labels:v0.2, configMap: {${pairs}}}`;

  it("gives way to a setter's pattern, unless the field holds something else", () => {
    const bumped = (registry, now = registry) => {
      const step = `{image: apply-setters:v0.2, configMap: {registry: ${registry}}}`;
      const image = (host, tag) => `image: ${host}/app:${tag} # kpt-set: \${registry}/app:${tag}`;
      return between([step, image(registry, 1)], [step, image(now, 2)]);
    };
    expect(bumped('a.io').key).toBe(bumped('b.io').key);
    expect(bumped('a.io').values).toEqual({ setters: 'registry=a.io' });
    expect(bumped('a.io', 'c.io').key).not.toBe(bumped('a.io').key);
  });

  it("lists no setter that holds a Secret's value", () => {
    const step = '{image: apply-setters:v0.2, configMap: {key: opensesame}}';
    const secret = `apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\nstringData:\n  key: opensesame # kpt-set: \${key}\n`;
    const files = { Kptfile: kptfile(step) };
    const [before, after] = [treeOf(files), treeOf({ ...files, 'secret.yaml': secret })];
    const rest = { written: [], conflicts: [], findings: [], definitions: [] };
    expect(distinctChange({ package: 'p', before, after, ...rest }).values).toEqual({});
  });

  it('is shown where the update changes it', () => {
    const { change } = between(
      [labels('tier: a'), '  labels: {tier: a}'],
      [labels('tier: b'), '  labels: {tier: b}'],
    );
    expect(change.differences).toContainEqual(
      expect.objectContaining({ path: 'metadata.labels.tier', removed: 'a', added: 'b' }),
    );
  });

  it('takes one line where its function starts to write a resource', () => {
    const labelled = (pairs) =>
      between([labels(pairs), ''], [labels(pairs), `  labels: {${pairs}}`]);
    expect(labelled('a: b').key).toBe(labelled('c: d, e: f').key);
    expect(labelled('a: b').change.differences).toMatchObject([{ added: '${labels}' }]);
  });
});
