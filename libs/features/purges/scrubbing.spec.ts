import { expect, it } from 'vitest';
import { scrubbedValues, scrubbing } from './scrubbing.js';

it("purges a bulk target's own values that quote the file", () => {
  const rewrite = scrubbing(['data:\n  password: opensesame\n']);
  const values = {
    'local.1': '"opensesame"',
    'local.2': '{"data":{"password":"opensesame"}}',
    setters: 'size=3, key=opensesame',
    name: 'site-1',
  };
  expect(Object.values(scrubbedValues(values, rewrite))).toEqual([
    '(purged)',
    '(purged)',
    '(purged)',
    'site-1',
  ]);
});
