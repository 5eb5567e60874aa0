import { expect, it } from 'vitest';
import { Overview } from './overview.js';

const SIZE = { resource: 'App/web', path: 'spec.size' };
const KEY = { resource: 'Secret/web', path: 'stringData.key', isSecret: true };
const OWN = '${local.ab12}';

/** Each group has one old value at the place, and its local side if that was in conflict. */
function lines(place, groups, reveal = false) {
  const overview = new Overview(reveal);
  for (const [key, [removed, local]] of groups.entries()) {
    const conflict = { id: 'ab12', file: 'a.yaml', ...place, local, resolution: 'upstream' };
    const differences = [{ kind: 'field', ...place, removed, added: 'new' }];
    overview.add({ key: `${key}` }, { differences, conflicts: local ? [conflict] : [] });
  }
  return overview.lines().filter(({ conflict }) => !conflict);
}

it('gives the local side that upstream replaced, where all the groups had the same', () => {
  expect(
    lines(SIZE, [
      [OWN, 3],
      [OWN, 3],
    ]),
  ).toMatchObject([{ before: 3, after: 'new' }]);
  expect(
    lines(SIZE, [
      [OWN, 3],
      [OWN, 4],
    ]),
  ).toMatchObject([{ before: OWN }]);
});

it("tells a Secret's local side from its blueprint's value, and shows neither", () => {
  expect(lines(KEY, [['old'], [OWN, 'mine']])).toMatchObject([
    { before: '*** (removed)', after: '*** (added)' },
    { before: OWN, after: '*** (added)' },
  ]);
});

it('has one line for changes that differ only behind their masks', () => {
  const groups = [['one'], ['two']];
  expect(lines(KEY, groups)).toMatchObject([
    { varies: true, groups: [{ key: '0' }, { key: '1' }] },
  ]);
  expect(lines(KEY, groups, true)).toMatchObject([{ before: 'one' }, { before: 'two' }]);
});

it('puts a change that few have before the pointer that all move', () => {
  const moved = { kind: 'field', removed: 'v1', added: 'v2' };
  const pointer = { ...moved, resource: 'Kptfile', path: 'upstream.git.ref' };
  const overview = new Overview();
  overview.add({ key: 'a' }, { differences: [pointer], conflicts: [] });
  overview.add({ key: 'b' }, { differences: [pointer, { ...moved, ...SIZE }], conflicts: [] });
  expect(overview.lines().map(({ path }) => path)).toEqual([SIZE.path, pointer.path]);
});
