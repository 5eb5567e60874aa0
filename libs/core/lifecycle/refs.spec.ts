import { expect, it } from 'vitest';
import { parseRef, revisionRef } from './refs.js';

it('reads each form of ref', () => {
  const key = { repository: 'sites', package: 'eu/web' };
  expect(parseRef('sites/eu/web')).toEqual(key);
  expect(parseRef('sites/eu/web@fix')).toEqual({ ...key, workspace: 'fix' });
  expect(parseRef('sites/eu/web@v3')).toEqual({ ...key, workspace: 'v3', number: 3 });
  expect(parseRef('sites/eu/web@v99999999999')).toMatchObject({ number: undefined });
});

it.each(['', 'sites', 'sites/', 'sites/web@', 'sites/web@a@b'])('refuses %j', (text) => {
  expect(parseRef(text)).toBeUndefined();
});

it('never gives a draft the ref of a published revision', () => {
  const draft = { id: 'the-id', repository: 'r', package: 'p', workspace: 'v2', number: null };
  expect(revisionRef({ ...draft, lastNumber: 1 })).toBe('r/p@v2');
  expect(revisionRef({ ...draft, lastNumber: 2 })).toBe('the-id');
});
