import { statSync } from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { scratchFolder } from '../../../test/support/scratch.js';
import { choose, DEFAULT_URL } from './choice.js';
import { contextsFile, readContexts, saveContext } from './store.js';

const [A, B, OTHER] = ['https://a.example.com', 'https://b.example.com', 'https://c.example.com'];
const saved = () => ({
  current: 'a',
  contexts: [
    { name: 'a', url: A, token: 'for-a' },
    { name: 'b', url: B, token: 'for-b' },
  ],
});

it.each([
  [{}, A, 'for-a'],
  [{ name: 'b' }, B, 'for-b'],
  [{ folderUrl: B }, B, 'for-b'],
  [{ folderUrl: B, name: 'a' }, A, 'for-a'],
  [{ url: B, folderUrl: A }, B, 'for-b'],
  [{ url: OTHER }, OTHER, undefined],
  [{ url: `${A}/elsewhere` }, `${A}/elsewhere`, undefined],
  [{ url: B, token: 'given' }, B, 'given'],
  [{ token: 'given', folderUrl: OTHER }, A, 'given'],
])('sends %j to %s with %s', (wishes, url, token) => {
  const choice = choose(wishes, saved);
  expect([choice.url, choice.token]).toEqual([url, token]);
});

it.each([
  [{ folderUrl: OTHER }, /not signed in/],
  [{ name: 'a', url: B }, /STEMMA_URL is/],
  [{ name: 'c' }, /no context c \(saved: a, b\)/],
])('refuses %j', (wishes, message) => expect(() => choose(wishes, saved)).toThrow(message));

it('falls back on the default address', () => {
  expect(choose({ token: 't' }, () => ({ contexts: [] }))).toEqual({
    url: DEFAULT_URL,
    token: 't',
  });
});

it('saves contexts for their owner alone', () => {
  vi.stubEnv('XDG_CONFIG_HOME', scratchFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  saved().contexts.forEach((context, index) => saveContext(context, { makeCurrent: index === 0 }));
  expect(readContexts()).toEqual(saved());
  expect(statSync(contextsFile()).mode & 0o777).toBe(0o600);
});
