import { describe, expect, it } from 'vitest';
import { Budget } from './cost.js';
import { compileExpression } from './expression.js';
import { jsonValue } from './values.js';

const object = jsonValue({
  kind: 'Deployment',
  constructor: 'text',
  $typeName: 'text',
  spec: { replicas: 3, ratio: 0.5, big: 2n ** 60n + 1n, images: ['a:1', 'b:latest'] },
  many: Array.from({ length: 20_000 }, (_, index) => index),
});
const test = (source: string, budget?: Budget) =>
  compileExpression(source, ['object']).test({ object }, budget);
const fault = (kind: string, message: RegExp) =>
  expect.objectContaining({ fault: kind, message: expect.stringMatching(message) });

describe('evaluating', () => {
  it.each([
    'object.spec.replicas + 1 == 4',
    'type(object.spec.replicas) == int && type(object.spec.ratio) == double',
    'object.spec.big - 1 == 1152921504606846976',
    'object.spec.images.exists(image, image.endsWith(":latest"))',
    'object.spec.images.map(image, image.split(":")[0]) == ["a", "b"]',
    '[1, 2].map(a, [3, 4].filter(b, b > a + 2)) == [[4], []]',
    'object.many.map(n, n * 2).filter(n, n % 4 == 0).size() == 10000',
    '[1, 2].exists_one(n, n == 2)',
    'object.kind.matches("(?i)^deploy")',
    `!"${'a'.repeat(100)}!".matches("^(a+)+$")`,
    '!has(object.status) && has(object.spec.replicas)',
    'object.constructor == object["$typeName"]',
    'duration("90s") > duration("1m")',
    'object.missing == 1 || true',
  ])('%s', (source) => {
    expect(test(source)).toBe(true);
    expect(test(`!(${source})`)).toBe(false);
  });

  it('gives text', () => {
    expect(compileExpression('object.kind + "!"', ['object']).text({ object })).toBe('Deployment!');
  });

  it.each([
    ['object.missing == 1', /missing/],
    ['object.kind', /the result is string, not bool/],
    ['object.kind + 1 == 2', /no matching overload/],
    ['1 / 0 == 1', /zero/],
    ['object.kind.matches("(")', /missing closing/],
  ])('fails on %s', (source, message) => {
    expect(() => test(source)).toThrow(fault('failed', message));
  });
});

describe('compiling', () => {
  it.each([
    ['bad syntax', 'object.kind ==\n  ]', /^\d+:\d+: found/],
    ['nothing', '', /^1:1/],
    ['an unknown variable', 'objet.kind == "x"', /unknown variable objet \(known: object\)/],
    ['a loop variable outside its loop', '[1].all(n, true) && n == 1', /unknown variable n/],
    ['an unknown function', 'object.kind.startswith("D")', /unknown function startswith/],
    ['deep nesting', '('.repeat(9000), /nested too deeply/],
    ['great length', 'true || '.repeat(2000), /10000 characters/],
  ])('refuses %s', (_, source, message) => {
    expect(() => compileExpression(source, ['object'])).toThrow(fault('invalid', message));
  });
});

describe('the cost bound', () => {
  const doubled = (start: string, step: string) => `[${start}]${`.map(x, ${step})`.repeat(40)}`;

  it.each([
    ['nested loops', 'object.many.all(a, object.many.all(b, true))'],
    ['a search in a loop', 'object.many.all(a, a in object.many)'],
    ['an error that `||` would swallow', 'object.many.all(a, object.many.all(b, true)) || true'],
    ['a string that doubles', `${doubled('"ab"', 'x + x')}.size() > 0`],
    ['a list that doubles', `${doubled('[1]', 'x + x')}.size() > 0`],
    ['a string that squares', `${doubled('"abc"', 'x.replace("", x)')}.size() > 0`],
    ['comparing shared parts', `${doubled('1', '[x, x]')} == ${doubled('1', '[x, x]')}`],
  ])('stops %s', (_, source) => {
    expect(() => test(source)).toThrow(fault('too-costly', /1000000 units/));
  });

  it('is shared by evaluations that are given one budget', () => {
    const budget = new Budget(150_000);
    expect(test('object.many.all(n, n >= 0)', new Budget(500_000))).toBe(true);
    expect(test('object.many.exists(n, true)', budget)).toBe(true);
    const again = () => [1, 2].map(() => test('object.many.exists(n, true)', budget));
    expect(again).toThrow(fault('too-costly', /150000/));
  });
});
