/** Generated histories of a source and a target. The oracle knows only what each person did. */
import { expect, test } from 'vitest';
import {
  blueprint,
  carry,
  carryInput,
  cloneOf,
  edit,
  field,
  rebase,
  resourceText,
  SET_NAMESPACE,
  setFields,
  shopFiles,
  siteSteps,
  tasks,
  withSteps,
} from '../../../test/support/copies.js';
import { textsOf } from '../../../test/support/packages.js';
import { randomFrom } from '../../../test/support/random.js';
import { IS_THOROUGH } from '../../../test/support/thorough.js';

const CASES = IS_THOROUGH ? 3000 : 70;
const WEB = 'spec.template.spec.containers[name=web]';
const OVERRIDES = "metadata.annotations['stemma.dev/overrides']";

const plain = (file, path, values) => ({
  file,
  path,
  values,
  read: (copy) => field(copy, file, path),
  write: (copy, value) => setFields(copy, [file, path, value]),
});
const WORDS = ['one', 'two', 'three', 'four'];

/** Each has a key of its own. Where one goes and a like one comes, the merge takes that for a rename. */
const extra = (name) => ({
  file: `${name}.yaml`,
  values: [undefined, ...WORDS],
  read: (copy) => field(copy, `${name}.yaml`, `data.${name}`),
  write(copy, value) {
    const file = `${name}.yaml`;
    if (value !== undefined && copy.files.has(file))
      return setFields(copy, [file, `data.${name}`, value]);
    const namespace = field(copy, 'web.yaml', 'metadata.namespace');
    const text =
      value && resourceText('ConfigMap', name, `data:\n  ${name}: ${value}\n`, namespace);
    return edit(copy, [file, undefined, text]);
  },
});

/** Each is one thing that a person can set. */
const SLOTS = [
  ...['a', 'b', 'd'].map((key) => plain('config.yaml', `data.${key}`, [undefined, ...WORDS])),
  plain('web.yaml', 'spec.replicas', [1, 2, 3, 4]),
  plain('web.yaml', `${WEB}.env[name=LOG].value`, ['info', ...WORDS]),
  {
    ...plain('web.yaml', `${WEB}.image`, ['1.0', '2.0', '3.0']),
    read: (copy) => field(copy, 'web.yaml', `${WEB}.image`).split(':')[1],
    write: (copy, tag) => setFields(copy, ['web.yaml', `${WEB}.image`, `nginx:${tag}`]),
  },
  {
    file: 'README.md',
    values: ['A shop.', ...WORDS],
    read: (copy) => textsOf(copy.files)['README.md'].trim(),
    write: (copy, text) => edit(copy, ['README.md', undefined, `${text}\n`]),
  },
  extra('first'),
  extra('second'),
];
const OVERRIDDEN = SLOTS[4];

async function withEdits(copy, random, most) {
  let next = copy;
  for (let count = random.below(most + 1); count > 0; count--) {
    const slot = random.pick(SLOTS);
    next = await slot.write(next, random.pick(slot.values));
  }
  return next;
}

async function siteOf(upstream, name, random) {
  const steps = siteSteps(name).filter(() => random.chance(0.6));
  const clone = await cloneOf(upstream, name);
  const site = steps.length > 0 ? await withSteps(clone, ...steps) : clone;
  const isOverridden = random.chance(0.25);
  const own = isOverridden
    ? await setFields(
        site,
        ['web.yaml', OVERRIDDEN.path, 'own'],
        ['web.yaml', OVERRIDES, OVERRIDDEN.path],
      )
    : site;
  return { start: await withEdits(own, random, 3), isOverridden };
}

const v1 = await blueprint(shopFiles(SET_NAMESPACE));
const isAt = (slot) => (conflict) =>
  conflict.file === slot.file && (!slot.path || conflict.path === slot.path);
const valuesOf = (copy) => SLOTS.map((slot) => slot.read(copy));

/** One three-way merge of a value. */
const merged = (base, theirs, own) =>
  base === theirs || own === theirs
    ? { value: own }
    : own === base
      ? { value: theirs }
      : { value: own, clashes: true };

test.each(Array.from({ length: CASES }, (_, at) => at + 1))('case %i', async (seed) => {
  const random = randomFrom(seed);
  const [source, target] = [await siteOf(v1, 'dev', random), await siteOf(v1, 'prod', random)];
  const middle = await withEdits(source.start, random, 3);
  // The upgrade changes what nobody else does, so that the oracle needs no rebase of its own.
  const v2 = random.chance(0.4) && (await setFields(v1, ['config.yaml', 'data.c', 'upgraded']));
  const end = await withEdits(v2 ? await rebase(middle, v2) : middle, random, 3);
  const whole = await carry(source.start, end, target.start);

  for (const slot of SLOTS) {
    const [base, theirs, own] = [source.start, end, target.start].map((copy) => slot.read(copy));
    const isHeld = slot === OVERRIDDEN && (source.isOverridden || target.isOverridden);
    const wanted = isHeld ? { value: own } : merged(base, theirs, own);
    const found = {
      value: slot.read(whole),
      clashes: whole.conflicts.some(isAt(slot)) || undefined,
    };
    expect(found, `${slot.file} ${slot.path}: ${base}, ${theirs}, ${own}`).toEqual(wanted);
  }
  expect(whole.conflicts.filter((each) => !SLOTS.some((slot) => isAt(slot)(each)))).toEqual([]);
  expect(field(whole, 'config.yaml', 'data.c')).toBe(v2 ? 'upgraded' : 'one');
  expect(JSON.stringify(textsOf(whole.files))).not.toMatch(/dev[-.]\w|[ -]dev\b/);

  const twice = await carry(source.start, end, whole);
  expect(textsOf(twice.files)).toEqual(textsOf(whole.files));
  expect(twice.conflicts).toHaveLength(whole.conflicts.length);

  if (whole.conflicts.length > 0) {
    const taken = await whole.resolve('upstream');
    for (const slot of SLOTS) {
      const side = whole.conflicts.some(isAt(slot)) ? end : whole;
      expect(slot.read(taken), `${slot.file} ${slot.path}`).toBe(slot.read(side));
    }
  }

  const first = await carry(source.start, middle, target.start);
  const second = await carry(middle, end, first);
  const clashed = [first, second, whole].flatMap(({ conflicts }) => conflicts);
  // A target that had the middle value by itself follows the source on, as no single merge would.
  const isAlike = (slot) =>
    !clashed.some(isAt(slot)) &&
    (slot.read(middle) !== slot.read(target.start) ||
      slot.read(middle) === slot.read(source.start));
  for (const slot of SLOTS.filter(isAlike)) expect(slot.read(second)).toBe(slot.read(whole));
  if (SLOTS.every(isAlike)) {
    expect(valuesOf(second)).toEqual(valuesOf(whole));
    const diffs = await tasks.diff({ before: whole.files, after: second.files, definitions: [] });
    expect(diffs.flatMap(({ resources }) => resources)).toEqual([]);
  }
});

test.each([false, true])(
  'sites that share a stencil get what each would alone (upgrade: %s)',
  async (upgrades) => {
    const dev = await setFields(await cloneOf(v1, 'dev'), ['web.yaml', 'spec.replicas', 7]);
    const v2 = await setFields(v1, ['config.yaml', 'data.c', 'upgraded']);
    const edited = await setFields(upgrades ? await rebase(dev, v2) : dev, [
      'config.yaml',
      'data.a',
      'carried',
    ]);
    const end = await extra('first').write(edited, 'new');
    for (let at = 0; at < 14; at++) {
      // Some sites spell a word of the source's, or have a base's number.
      const name = { 8: 'carried', 9: 'first' }[at] ?? `site${at}`;
      const site = await setFields(
        await cloneOf(v1, name),
        ['config.yaml', 'data.b', `host-${at}`],
        ['config.yaml', 'data.a', at === 10 ? 'carried' : `own-${at}`],
        ['web.yaml', 'spec.replicas', at + 2],
      );
      const review = { package: name };
      const [shared, alone] = [review, { ...review, expect: 'true' }].map((asked) =>
        carryInput(dev, end, site, { review: asked }),
      );
      const told = ({ files, review: { expectation: _, ...key }, ...rest }) => ({
        ...rest,
        key,
        texts: textsOf(files),
      });
      expect(told(await tasks.carry(shared))).toEqual(told(await tasks.carry(alone)));
    }
  },
);
