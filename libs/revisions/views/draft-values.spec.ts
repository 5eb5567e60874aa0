import { expect, it } from 'vitest';
import { head, mergeTexts } from '../../../test/support/merging.js';
import { treeOf } from '../../../test/support/packages.js';
import { draftValues } from './draft-values.js';

const pod = (body: string) => `${head('Pod', 'p')}spec:\n  ${body}\n`;
const config = (data: string, kind = 'ConfigMap', key = 'data') =>
  `${head(kind, 'c')}${key}:\n  ${data}\n`;

/** Each is a file in which `$` stands for the contested value, and what the draft shows once it is edited. */
const CASES: Record<string, [file: string, text: string, shown: unknown]> = {
  'a field': ['a.yaml', pod('hostname: $'), 'mine'],
  'an argument': ['a.yaml', pod('containers: [{name: c, args: [--a, --b=$]}]'), expect.anything()],
  'a line of a string': ['a.yaml', config('x: |\n    one\n    $\n    three'), 'one\nmine\nthree\n'],
  'JSON in a string': ['a.yaml', config(`x.json: '{"a": {"b": "$"}, "c": 1}'`), 'mine'],
  'a data file': ['values.json', '{"a": {"b": "$"}}\n', 'mine'],
  'a line of a file': ['notes.txt', 'one\n$\nthree', 'one\nmine\nthree'],
  'a Secret': ['a.yaml', config('key: $', 'Secret', 'stringData'), '***'],
};

it.each(Object.entries(CASES))('tells what a draft holds at %s', (_, [file, text, shown]) => {
  const holding = (value: string) => ({ [file]: text.replace('$', value) });
  const { tree, outcome } = mergeTexts(holding('old'), holding('theirs'), holding('ours'));
  const [{ id }] = outcome.conflicts;
  const at = (value: string) => draftValues(outcome.conflicts, treeOf(holding(value)));
  expect(draftValues(outcome.conflicts, tree)).toEqual([]);
  expect(at('theirs')).toEqual([{ id, side: 'upstream' }]);
  expect(at('mine')).toEqual([{ id, side: null, value: shown }]);
});

it('follows a resource that was renamed or moved, and tells when it has gone', () => {
  const holding = (value: string) => ({ 'a.yaml': pod(`hostname: ${value}`) });
  const { conflicts } = mergeTexts(holding('old'), holding('theirs'), holding('ours')).outcome;
  const moved = { 'b.yaml': pod('hostname: ours').replace('name: p', 'name: site-p') };
  expect(draftValues(conflicts, treeOf(moved))).toEqual([]);
  expect(draftValues(conflicts, treeOf({}))).toEqual([{ id: conflicts[0].id, side: null }]);
});
