import { expect, test } from 'vitest';
import { head, mergeTexts } from '../../../test/support/merging.js';

const map = (name) => `${head('ConfigMap', name)}data:\n  a: x\n`;
const [a, b] = [map('a'), map('b')];
const licensed = (text) => `# licence\n---\n${text}`;

test.each([
  [
    "upstream's new comment follows what is left of a file that local split",
    [
      { 'old.yaml': `${a}---\n${b}` },
      { 'old.yaml': licensed(a) },
      { 'new.yaml': a, 'old.yaml': b },
    ],
    { 'new.yaml': licensed(a) },
  ],
  [
    "local's removal of a comment follows the file that upstream renamed",
    [{ 'old.yaml': licensed(a) }, { 'new.yaml': licensed(a) }, { 'old.yaml': a }],
    { 'new.yaml': a },
  ],
  [
    'a file that both sides renamed alike keeps its base',
    [{ 'old.yaml': licensed(a) }, { 'new.yaml': licensed(a) }, { 'new.yaml': a }],
    { 'new.yaml': a },
  ],
])('%s, and merging again changes nothing', (_, [base, upstream, local], expected) => {
  const { files, marked } = mergeTexts(base, upstream, local);
  expect(files).toEqual(expected);
  expect(mergeTexts(base, upstream, marked).marked).toEqual(marked);
});

test.each([
  [
    "upstream's name for a file gives way to local's",
    [{ 'old.yaml': a }, { 'theirs.yaml': licensed(a) }, { 'ours.yaml': a }],
  ],
  [
    'two files become one',
    [
      { 'a.yaml': a, 'b.yaml': b },
      { 'a.yaml': a, 'b.yaml': licensed(b) },
      { 'all.yaml': `${a}---\n${b}` },
    ],
  ],
])('a note quotes the comment that has no file left, where %s', (_, [base, upstream, local]) => {
  const { files, notes } = mergeTexts(base, upstream, local);
  expect(files).toEqual(local);
  expect(notes).toContainEqual(expect.stringMatching(/upstream wrote .* "# licence"/));
});
