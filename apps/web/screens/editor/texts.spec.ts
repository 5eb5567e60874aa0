import { createPatch } from 'diff';
import { expect, it } from 'vitest';
import { followLines, lineBeforePatch, markerLine, mergeTexts } from './texts.js';

const text = (letters: string) => [...letters].map((letter) => `${letter}\n`).join('');

it('follows lines through insertions, rewrites and deletions', () => {
  const follow = followLines(text('abcde'), text('XaBce'));
  expect([1, 2, 3, 4, 5].map(follow)).toEqual([
    { line: 2, isChanged: false },
    { line: 3, isChanged: true },
    { line: 4, isChanged: false },
    undefined,
    { line: 5, isChanged: false },
  ]);
});

it('finds the typed line behind each rendered one', () => {
  const [typed, rendered] = ['abcdefghijklmnop', 'abXYcdefghijkLmop'];
  const patch = createPatch('file', text(typed), text(rendered));
  const found = [...rendered].map((_, index) => typed[lineBeforePatch(patch, index + 1) - 1]);
  expect(found.join('')).toBe('abbbcdefghijklmop');
});

it('merges two edits, and keeps both sides of a clash between markers', () => {
  expect(mergeTexts(text('Abcd'), text('abcd'), text('abcD'))).toBe(text('AbcD'));
  const clash = mergeTexts(text('aXc'), text('abc'), text('aYc'));
  expect(clash).toBe('a\n<<<<<<< yours\nX\n=======\nY\n>>>>>>> theirs\nc\n');
  expect([markerLine(clash), markerLine(text('abc'))]).toEqual([2, undefined]);
});
