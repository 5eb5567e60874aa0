import { expect, it } from 'vitest';
import { Memo, memoise } from './memoise.js';

it('keeps the values of two memos on one key apart, and replaces one in place', () => {
  const [first, second, key] = [new Memo(), new Memo(), { name: 'a' }];
  first.set(key, 1);
  expect(second.get(key)).toBeUndefined();
  second.set(key, 2);
  first.set(key, 3);
  expect([first.get(key), second.get(key)]).toEqual([3, 2]);
});

it('hands no value on to a copy of its key, and shows none', () => {
  const memo = new Memo();
  for (const make of [() => ({ name: 'a' }), () => ['a'], () => new Map([['a', 1]])]) {
    const key = make();
    memo.set(key, 'known');
    expect(key).toStrictEqual(make());
    expect(Reflect.ownKeys(key)).toEqual(Reflect.ownKeys(make()));
    for (const copy of [{ ...key }, structuredClone(key), Object.create(key)])
      expect(memo.get(copy)).toBeUndefined();
  }
});

it('computes once for each key', () => {
  let runs = 0;
  const next = memoise(() => ++runs);
  const [a, b] = [{}, {}];
  expect([next(a), next(b), next(a)]).toEqual([1, 2, 1]);
});
