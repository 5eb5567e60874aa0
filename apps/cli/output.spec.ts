import { afterEach, expect, it, vi } from 'vitest';
import { parse } from 'yaml';
import { coloured, painted } from './colour.js';
import { dataText, table, terminalSafe } from './output.js';

afterEach(() => void vi.unstubAllEnvs());

it.each(['json', 'yaml'] as const)(
  'writes %s that keeps every value and steers no terminal',
  (format) => {
    const value = { 'k\u202e': ['a\u001b[2J', 'b\u009b\nc\n', 'no', '0644', 'two\nlines\n\n'] };
    const text = dataText(format, value);
    expect(text).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_Control}]/u);
    expect(parse(text, { version: '1.1' })).toEqual(value);
  },
);

it('fits a table by cutting prose, and never a name', () => {
  const rows = [
    ['REF', 'TITLE'],
    ['sites/a-long-name@v1', 'A title that goes on and on'],
  ];
  expect(table(rows, 40)[1]).toBe('sites/a-long-name@v1  A title that goes…');
  expect(table(rows, 10)[1]).toBe('sites/a-long-name@v1  A title tha…');
  expect(table(rows)[1]).toContain('on and on');
});

it.each([
  [{}, true, true],
  [{}, false, false],
  [{ NO_COLOR: '1' }, true, false],
  [{ TERM: 'dumb' }, true, false],
  [{ FORCE_COLOR: '1' }, false, true],
  [{ FORCE_COLOR: '0' }, true, false],
])('with %j, at a terminal: %s, colours: %s', (env, isTTY, isColoured) => {
  vi.stubEnv('FORCE_COLOR', '1');
  const line = terminalSafe(coloured('red', '\u001b[8m'));
  for (const [name, value] of Object.entries({
    FORCE_COLOR: '',
    NO_COLOR: '',
    TERM: 'xterm',
    ...env,
  }))
    vi.stubEnv(name, value);
  expect(painted(line, { isTTY })).toBe(
    isColoured ? '\u001b[31m\\u001b[8m\u001b[0m' : '\\u001b[8m',
  );
});
