import { expect, it } from 'vitest';
import { conflictLines, describeChange } from './changes.js';
import { wholeReport } from './report.js';
import { findingLines, nextStep } from './revision.js';

const LONG = 'x'.repeat(200);
const shown = (sides) =>
  conflictLines([{ id: '1', file: 'a.yaml', reason: 'why', took: 'local', ...sides }]).join('\n');

it('shows where two long lines differ', () => {
  const [before, after] = [`${LONG} < 15 ${LONG}`, `${LONG} < 25 ${LONG}`];
  expect(describeChange({ file: 'a', path: 'p', change: 'changed', before, after })).toMatch(
    /x < 15 x.* -> .*x < 25 x/,
  );
});

it('shows where two long lists differ', () => {
  const [before, after] = [
    [LONG, 'b'],
    [LONG, '--new', 'b'],
  ];
  expect(describeChange({ file: 'a', path: 'args', change: 'changed', before, after })).toBe(
    '~ args: […] -> […,"--new",…]',
  );
});

it('shows what upstream changed in a resource that local removed', () => {
  const resource = (size) => ({ metadata: { name: LONG }, data: { size } });
  expect(shown({ base: resource('s'), upstream: resource('m') })).toMatch(
    /upstream's changes:\n +~ data.size: "s" -> "m"\n +open/,
  );
});

it("doesn't cut a conflict's values", () => {
  const [base, upstream, local] = ['get', 'list', 'watch'].map((verb) => ({ LONG, verb }));
  expect(shown({ path: 'rules[0]', base, upstream, local })).toMatch(
    /verb: get[^]*verb: list[^]*verb: watch/,
  );
});

it('tells once of a change that upstream made to many resources', () => {
  const change = { path: 'chart', change: 'changed', before: 1, after: 2 };
  const fromUpstream = ['a', 'b', 'c'].map((file) => ({ file, ...change }));
  const report = { fromUpstream, fromFunctions: [], masked: [], notes: [], conflicts: [] };
  expect(wholeReport(report).join('\n')).toMatch(/upstream:\n +3 resources\n +~ chart: 1 -> 2$/);
});

it('warns once of each kind that has no schema', () => {
  const results = ['A', 'B', 'A'].map((message) => ({
    severity: 'warning',
    code: 'NO_SCHEMA',
    message,
  }));
  expect(findingLines({ render: { results } }, 'warning')).toEqual([
    'warning: A (and 1 more of this kind)',
    'warning: B',
  ]);
});

it("doesn't advise a proposal that would be refused", () => {
  const render = { blockers: [{ severity: 'error', message: 'no namespace' }] };
  expect(nextStep({ lifecycle: 'Draft', actions: [], conflicts: [], render })).toEqual([
    "It can't be proposed yet: no namespace",
  ]);
});
