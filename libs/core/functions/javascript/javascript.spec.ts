import { expect, it } from 'vitest';
import { deployment, documentedConfig, renderStep } from '../../../../test/support/one-step.js';

const ODD = [
  'mode: 0644',
  'big: 9007199254740993',
  'far: .inf',
  'flag: on',
  'one: 1.0',
  '__proto__: {a: "5"}',
  'text: "😀\\0"',
  '2: b',
  '1: a',
];
const web = (replicas: number) =>
  deployment('web', [`replicas: ${replicas} # few`, ...ODD].join('\n  '));
const files = { 'web.yaml': web(1) };
const run = (source: string) =>
  renderStep(
    {
      image: 'javascript',
      configMap: { source: `const { items, results } = ctx.resourceList;\n${source}` },
    },
    files,
  );

it("runs the manual's script, and changes only the bytes that it must", async () => {
  const config = { 'fn.yaml': documentedConfig('JavaScriptRun') };
  const outcome = await renderStep(
    { image: 'javascript', configPath: 'fn.yaml' },
    { ...files, ...config },
  );
  expect(outcome.files).toEqual({ 'web.yaml': web(2), ...config });
  expect(outcome.results).toMatchObject([{ severity: 'info', resource: 'Deployment/web' }]);
});

it('adds and removes resources', async () => {
  const outcome = await run(`
    const { spec } = items.pop();
    items.push({ apiVersion: 'v1', kind: 'Note', metadata: { name: 'n' }, next: spec.big + 2n, port: '80' });`);
  expect(Object.keys(outcome.files)).toEqual(['note_n.yaml']);
  expect(outcome.files['note_n.yaml']).toMatch(/next: 9007199254740995\nport: ["']80["']/);
});

it.each([
  [
    'items[1].spec.replicas = 5; items[9].spec',
    'FUNCTION_FAILED',
    /^function-input:2:\d+: TypeError/,
  ],
  ['const f = () => f() + 1; f()', 'FUNCTION_LIMIT_EXCEEDED', /nested calls/],
  ['items.pop(); results.push({ severity: "error", message: "no" })', undefined, /^no$/],
  ['ctx.resourceList.items = 3', 'INVALID_FUNCTION_OUTPUT', /not a list/],
  ['ctx.resourceList.toJSON = () => undefined', 'INVALID_FUNCTION_OUTPUT', /not a ResourceList/],
  [
    'for (let i = 0; i < 250; i++) items[1].spec = [items[1].spec]',
    'INVALID_FUNCTION_OUTPUT',
    /too deeply/,
  ],
])('fails, and leaves the files, on %s', async (source, code, message) => {
  const outcome = await run(source);
  expect(outcome).toMatchObject({ status: 'Failed', files });
  expect(outcome.results[0].code).toBe(code);
  expect(outcome.results[0].message).toMatch(message);
});

it('shows what a script printed, whether or not it failed', async () => {
  const printed = expect.objectContaining({ severity: 'info', message: '2' });
  expect((await run('console.log(items.length)')).results).toContainEqual(printed);
  expect((await run('console.log(items.length); throw 1')).results).toContainEqual(printed);
});

it('needs a source', async () => {
  expect((await renderStep({ image: 'javascript' }, files)).results).toMatchObject([
    { code: 'INVALID_FUNCTION_CONFIG' },
  ]);
});
