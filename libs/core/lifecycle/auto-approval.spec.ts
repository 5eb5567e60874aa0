import { expect, it } from 'vitest';
import { compileAutoApprover, type ProposedChange } from './auto-approval.js';

const DEV = { tier: 'dev' };

const CHANGE: ProposedChange = {
  origin: 'rebase',
  name: 'eu/web',
  upstream: 'blueprints/web',
  changes: [{ file: 'app.yaml', resource: 'Deployment/web', path: 'spec.replicas' }, { file: 'x' }],
  conflicts: [],
  labels: { published: DEV, current: DEV, proposed: {} },
};

function judge(expression: string, change: Partial<ProposedChange> = {}) {
  return compileAutoApprover(expression)({ ...CHANGE, ...change });
}

it.each([
  ['origin == "rebase" && upstream == "blueprints/web" && name.startsWith("eu/")', true],
  ['size(conflicts) == 0 && labels.tier == "dev"', true],
  ['changes.exists(c, c.path == "spec.replicas")', true],
  ['changes.all(c, c.path == "spec.replicas")', false],
])('%s is %s', (expression, approved) => {
  expect(judge(expression)).toMatchObject({ approved, reason: `The expression is ${approved}.` });
});

it.each([
  'labels.missing != "prod"',
  'origin',
  '1 / size(conflicts) > 0',
  `${'[0,1,2,3,4,5,6,7,8,9].all(a, '.repeat(6)}true${')'.repeat(6)} || true`,
])('never approves when %s fails', (expression) => {
  expect(judge(expression)).toMatchObject({
    approved: false,
    reason: expect.stringContaining('failed'),
  });
});

it('approves nothing whose changes are not all known', () => {
  expect(judge('true', { changes: undefined }).approved).toBe(false);
});

it.each([
  ['a label that it has already', { published: DEV, current: DEV, proposed: DEV }, true],
  [
    'an unrelated label set by hand',
    { published: DEV, current: { ...DEV, a: 'b' }, proposed: {} },
    true,
  ],
  ["a new package's own label", { published: {}, current: undefined, proposed: DEV }, false],
  ['a label set with no review', { published: {}, current: DEV, proposed: {} }, false],
  ['a label taken off by hand', { published: DEV, current: {}, proposed: {} }, false],
  ['a change to a label', { published: DEV, current: DEV, proposed: { zone: 'a' } }, false],
])('with %s', (_, labels, approved) => {
  expect(judge('has(labels.tier) && labels.tier == "dev"', { labels }).approved).toBe(approved);
});
