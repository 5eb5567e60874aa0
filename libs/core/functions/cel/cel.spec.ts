import { expect, it } from 'vitest';
import { deployment, documentedConfig, renderStep } from '../../../../test/support/one-step.js';

const files = {
  'a.yaml': deployment('a', 'replicas: 2'),
  'b.yaml': deployment('b', 'replicas: 20'),
};
const inline = (configMap?: object) => renderStep({ image: 'cel', configMap }, files);

it("reports what breaks the manual's rules", async () => {
  const all = { ...files, 'rules.yaml': documentedConfig('CelValidation') };
  expect(await renderStep({ image: 'cel', configPath: 'rules.yaml' }, all)).toMatchObject({
    status: 'Failed',
    files: all,
    results: [
      {
        severity: 'error',
        message: 'at most 10 replicas',
        file: 'b.yaml',
        resource: 'Deployment/b',
        path: 'spec.replicas',
      },
      { severity: 'warning', message: 'every package needs a NetworkPolicy' },
    ],
  });
});

it('takes one rule inline, and keeps it off the Kptfile', async () => {
  expect(await inline({ expression: 'object.spec.replicas > 1' })).toMatchObject({
    status: 'Succeeded',
    results: [],
  });
  expect(
    await inline({ expression: 'object.spec.replicas > 2', severity: 'warning' }),
  ).toMatchObject({
    status: 'Succeeded',
    results: [{ file: 'a.yaml', message: 'this does not hold: object.spec.replicas > 2' }],
  });
});

it.each([{ expression: 'object.spec.paused' }, { expression: 'true', when: 'object.spec.paused' }])(
  'does not pass a rule that it cannot evaluate: %j',
  async (rule) => {
    const { status, results } = await inline(rule);
    expect(status).toBe('Failed');
    expect(results[0].message).toMatch(/could not be evaluated: field not found: paused/);
  },
);

it.each([
  [undefined, undefined, /a CelValidation/],
  [{ message: 'a' }, 'data.expression', /is required/],
  [{ expression: 'object.' }, 'data.expression', /^1:\d/],
  [{ expression: 'true', wen: 'false' }, 'data.wen', /a rule has only/],
  [{ expression: 'true', severity: 'fatal' }, 'data.severity', /error, warning, info/],
  [{ expression: 'object.a', scope: 'package' }, 'data.expression', /unknown variable object/],
])('refuses the config %j', async (rule, path, message) => {
  const [result] = (await inline(rule)).results;
  expect([result.code, result.path]).toEqual(['INVALID_FUNCTION_CONFIG', path]);
  expect(result.message).toMatch(message);
});

it('fails at its cost bound, even on a rule that only warns', async () => {
  const expression = `['ab']${'.map(x, x + x)'.repeat(40)}.size() > 0`;
  expect(await inline({ expression, severity: 'warning' })).toMatchObject({
    status: 'Failed',
    results: [{ code: 'FUNCTION_LIMIT_EXCEEDED' }],
  });
});
