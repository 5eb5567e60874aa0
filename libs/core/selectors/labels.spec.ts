import { expect, it } from 'vitest';
import { LabelSelectorError, matchesLabels, parseLabelSelector } from './labels.js';

const labels = { tier: 'edge', 'example.com/size': '12', empty: '' };

it.each([
  ['', true],
  ['tier=edge', true],
  [' tier == edge , empty= ', true],
  ['tier!=edge', false],
  ['absent!=x', true],
  ['tier in (core, edge),!absent', true],
  ['tier notin(edge)', false],
  ['constructor', false],
  ['example.com/size>9', true],
  ['tier<9', false],
])('%j matches: %s', (selector, expected) => {
  expect(matchesLabels(parseLabelSelector(selector), labels)).toBe(expected);
});

it.each(['a,', '=b', 'a in b', 'a in (b', 'a=b c', '!a=b', 'a>b', 'A.com/b', '__proto__'])(
  'refuses %j',
  (selector) => {
    expect(() => parseLabelSelector(selector)).toThrow(LabelSelectorError);
  },
);
