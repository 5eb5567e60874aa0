import { expect, it } from 'vitest';
import { HeldManifests } from '../engine/held-manifests.js';
import { isDifference, pack, unpack } from './differences.js';
import { manifestOf } from './manifest.js';

const entry = (path: string, hash = path) => ({
  path,
  hash,
  size: 1,
  executable: false,
  blob: hash,
});
const BASE = manifestOf(Array.from({ length: 400 }, (_, at) => entry(`dir-${at % 7}/${at}`)));
const sent = (value) => JSON.parse(JSON.stringify(value));

it.each([
  ['nothing', sent(BASE)],
  ['a content', BASE.with(9, entry(BASE[9]!.path, 'new'))],
  ['a mode', BASE.with(0, { ...BASE[0]!, executable: true })],
  ['its first file', BASE.slice(1)],
  ['its last file', BASE.slice(0, -1)],
  ['new files', manifestOf([...BASE, entry('a'), entry('dir-3.yaml'), entry('z')])],
])('packs a manifest that differs in %s', (_, manifest) => {
  const bases = [BASE.map(({ path }) => entry(path, 'other')), BASE];
  const packed = sent(pack(manifest, bases));
  expect(JSON.stringify(packed).length).toBeLessThan(400);
  expect(unpack(packed, bases)).toEqual(manifest);
});

it('leaves a short or an unrelated manifest whole', () => {
  expect(isDifference(pack(BASE.slice(0, 10), [BASE]))).toBe(false);
  expect(isDifference(pack(BASE, [BASE.slice(0, 200)]))).toBe(false);
});

it('keeps both ends of a thread in step, past what they hold', () => {
  const [main, thread] = [new HeldManifests(), new HeldManifests()];
  const versions = Array.from({ length: 13 }, (_, at) =>
    at % 4 ? BASE.toSpliced(at, 1) : BASE.map(({ path }) => entry(path, `${at}`)),
  );
  for (let at = 0; at < 60; at++) {
    const [files, other] = [versions[(at * at) % 13], sent(versions[at % 13])];
    const task = { name: 'inspect', trees: { files }, values: {} };
    const run = { task, ancestors: [other, []], priors: [{ files }] };
    expect(sent(thread.unpack(sent(main.pack(run as never))))).toEqual(run);
  }
});
