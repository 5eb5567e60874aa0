import fc from 'fast-check';
import { expect, it } from 'vitest';
import { SectionJoiner, SectionSplitter } from './sections.js';

const entry = fc.record(
  {
    file: fc.constantFrom('a.yaml', 'b.yaml'),
    resource: fc.constantFrom('ConfigMap/a', 'ConfigMap/b'),
    change: fc.constant('changed' as const),
    after: fc.constantFrom('short', `nul \0 \ud800 ${'long'.repeat(300)}`, { hash: 'none' }),
  },
  { requiredKeys: ['change'], noNullPrototype: true },
);

it('joins what it has split, whichever entries the reports of a batch share', () => {
  const batches = fc
    .array(entry, { maxLength: 12 })
    .chain((all) => fc.array(fc.subarray(all), { minLength: 1, maxLength: 4 }));
  fc.assert(
    fc.property(batches, (lists) => {
      const splitter = new SectionSplitter();
      for (const fromUpstream of lists) {
        const fromFunctions = fromUpstream.map((each) => ({ ...each, function: 'f' })).reverse();
        const report = { fromUpstream, fromFunctions, masked: [], notes: [] };
        const stored = JSON.parse(JSON.stringify(splitter.split(report)));
        const joined = new SectionJoiner(splitter.contents).join(stored);
        expect(JSON.stringify(joined)).toBe(JSON.stringify(report));
      }
    }),
  );
});

it('makes one section of the same changes to resources of different names', () => {
  const splitter = new SectionSplitter();
  for (const resource of ['ConfigMap/one/a', 'ConfigMap/two/a']) {
    const change = { file: 'a', resource, change: 'added' as const, after: 'long'.repeat(300) };
    const whole = { fromUpstream: [change], fromFunctions: [], masked: [], notes: [] };
    expect(splitter.split(whole).rest.fromUpstream).toEqual([]);
  }
  expect(splitter.contents.size).toBe(1);
});
