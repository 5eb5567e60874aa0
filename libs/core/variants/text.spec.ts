import { expect, it } from 'vitest';
import { Templates } from './template.js';
import { literal } from './text.js';

const VALUES = {
  target: { n: 2 },
  repository: null,
  upstream: null,
  repoDefault: '',
  packageDefault: '',
};
const fill = (text: string) => new Templates().compile('text', text)(VALUES);

it.each([
  ['a-${target.n}-${target.n > 1}', 'a-2-true'],
  ['${{"a": "}"}.a}}', '}}'],
  [String.raw`${'$'}{'\'}' + r'\' + """"}"""}`, String.raw`'}\"}`],
  ['$ $$ {} $${target.n}', '$ $$ {} ${target.n}'],
])('fills %s', (template, text) => expect(fill(template)).toBe(text));

it.each(['${a}', '$${a}', '$$${', '$'])('keeps %s as a literal', (text) => {
  expect(fill(literal(text))).toBe(text);
});

it.each(['${1) + (2}', '${}', '${"}'])('refuses %s', (text) => {
  expect(() => new Templates().compile('text', text)).toThrow(/^text: /);
});
