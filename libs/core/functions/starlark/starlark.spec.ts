import { describe, expect, it } from 'vitest';
import { newResource } from '../../package/resource.js';
import type { FunctionInput } from '../../pipeline/function.js';
import { builtInSchemas } from '../../schema/registry.js';
import { fromJson } from '../../yaml/json.js';
import type { MapNode } from '../../yaml/node.js';
import { parseYaml } from '../../yaml/parse.js';
import { printNode } from '../../yaml/print.js';
import { starlark } from './starlark.js';

const APP = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: café # the name
  namespace: 'shop'
spec:
  # what a script must not respell
  mode: 0644
  ratio: 1.0
  big: 9223372036854775807
  count: "5"
  __proto__: {flow: [a, b]}
  ports:
    - port: 0x50 # http
`;

function inputOf(config: unknown, yaml = APP) {
  const resources = parseYaml(yaml, 'app.yaml').documents.map(({ root }, id) => ({
    ...newResource('app.yaml', root as MapNode),
    ...{ id, index: id, folder: '' },
  }));
  const step = { image: 'starlark', folder: '' };
  return {
    resources,
    config: config && fromJson(config),
    step,
    schemas: builtInSchemas,
  } as FunctionInput;
}

function scripted(source: string, yaml?: string) {
  const type = { apiVersion: 'fn.kpt.dev/v1alpha1', kind: 'StarlarkRun' };
  return inputOf({ ...type, metadata: { name: 'rule' }, source, params: { n: 3 } }, yaml);
}

const run = (lines: string) => starlark(scripted(`r = ctx.resource_list["items"][0]\n${lines}`));
const texts = (lines: string) => run(lines).resources!.map(({ root }) => printNode(root));
const failure = (lines: string) => run(lines).results![0];

describe('resources', () => {
  it('gives back the very resource that a script only read', () => {
    const input = scripted('repr(ctx.resource_list)');
    expect(starlark(input).resources![0]).toBe(input.resources[0]);
  });

  it('shows each value with its type', () => {
    expect(run('print(r["spec"].values(), len(r["metadata"]["name"]))').stderr).toBe(
      '[420, 1.0, 9223372036854775807, "5", {"flow": ["a", "b"]}, [{"port": 80}]] 5\n',
    );
  });

  it('keeps the bytes of what is unchanged, and adds new keys last and sorted', () => {
    const script =
      'repr(r)\nr["spec"].update(z=2.0, b="7", c=r["spec"]["big"] - 1)\nr["metadata"]["name"] += "s"';
    expect(texts(script)).toEqual([
      `${APP.replace('café', 'cafés')}  b: "7"\n  c: 9223372036854775806\n  z: 2.0\n`,
    ]);
  });

  it('keeps them through a copy made of plain values', () => {
    const script =
      'load("encoding/json.star", "json")\nctx.resource_list["items"] = [json.decode(json.encode(r))]';
    expect(texts(script)).toEqual([APP]);
  });

  it('adds and drops resources, and copies values without their comments', () => {
    const made =
      '{"kind": "A", "apiVersion": "v1", "metadata": {"name": "a"}, "p": r["spec"]["ports"]}';
    expect(texts(`ctx.resource_list["items"] = [${made}]`)).toEqual([
      expect.stringMatching(
        /^apiVersion: v1\nkind: A\nmetadata:\n {2}name: a\np:\n *- port: 80\n$/,
      ),
    ]);
  });

  it('moves a resource by its annotation', () => {
    const { resources } = run(
      'r["metadata"]["annotations"]["config.kubernetes.io/path"] = "b.yaml"',
    );
    expect(resources![0].file).toBe('b.yaml');
  });

  it.each([
    ['r["f"] = len', 'items[0]["f"] is a builtin_function_or_method'],
    ['r["self"] = [r]', 'items[0]["self"][0] contains itself'],
    ['r["s"] = "é"[0]', 'items[0]["s"] is not UTF-8 text'],
    ['r[None] = 1', 'items[0] has the NoneType key None'],
    ['for _ in range(300): r["spec"] = [r["spec"]]', 'nested more than 200 deep'],
    ['r["s"] = ["x" * 1000000] * 1000', 'memory limit exceeded'],
    ['ctx.resource_list.pop("items")', 'has no "items"'],
  ])('refuses the output of %s', (script, message) => {
    expect(failure(script).message).toContain(message);
  });

  it('admits a script that walks the whole of 5,000 resources', () => {
    const source = `
def count(v):
  if type(v) == "dict": return len([count(x) for _, x in v.items()])
  return len([count(x) for x in v]) if type(v) == "list" else len(str(v).lower().split("-"))
report = ""
for r in ctx.resource_list["items"]:
  r["metadata"].setdefault("labels", {})["fields"] = "%d" % count(r)
  report += "{kind} is one more line of a long report, which is built a piece at a time\\n".format(**r)`;
    const { resources } = starlark(scripted(source, Array(5000).fill(APP).join('---\n')));
    expect(resources).toHaveLength(5000);
    expect(printNode(resources![4999].root)).toContain('fields: "4"');
  });
});

describe('config', () => {
  it('hands over the whole config, of either kind', () => {
    expect(run('print(ctx.resource_list["functionConfig"]["params"])').stderr).toBe('{"n": 3}\n');
    const data = { source: 'print(ctx.resource_list["functionConfig"]["data"]["n"])', n: 'x' };
    expect(starlark(inputOf({ apiVersion: 'v1', kind: 'ConfigMap', data })).stderr).toBe('x\n');
  });

  it.each([
    [undefined, '`source`'],
    [{ apiVersion: 'v1', kind: 'ConfigMap', data: { source: '' } }, '`source`'],
    [{ apiVersion: 'v1', kind: 'Secret' }, 'not v1 Secret'],
  ])('refuses %j', (config, message) => {
    expect(() => starlark(inputOf(config))).toThrow(message);
  });
});

describe('failures', () => {
  it('names the script and its place, and keeps what it printed', () => {
    expect(run('def check():\n  fail("no")\nprint("hello")\ncheck()')).toEqual({
      failed: true,
      results: [{ severity: 'error', code: 'FUNCTION_FAILED', message: 'rule:3:7: fail: no' }],
      stderr:
        'hello\nTraceback (most recent call last):\n  rule:5:6: in <toplevel>\n  rule:3:7: in check\n',
    });
    expect(failure('x = = 1').message).toBe("rule:2:5: got '=', want an expression");
  });

  it('has a code for limits', () => {
    expect(failure('"x" * 10000000000').code).toBe('FUNCTION_LIMIT_EXCEEDED');
  });

  it('bounds what is printed', () => {
    expect(run('for _ in range(999): print("x" * 999)').stderr!.length).toBeLessThan(70_000);
  });
});

describe('what a script can reach', () => {
  it('has an empty environment, which no run passes to the next', () => {
    const script = 'print(ctx.environment)\nctx.environment["a"] = "b"';
    expect([run(script).stderr, run(script).stderr]).toEqual(['{}\n', '{}\n']);
    expect(failure('ctx.environment = {}').message).toContain('cannot assign to .environment');
  });

  it('has the Kubernetes types', () => {
    const script = `d = ctx.open_api["definitions"]["io.k8s.api.apps.v1.Deployment"]
print(d["properties"]["spec"]["$ref"], d["x-kubernetes-group-version-kind"][0].values())`;
    expect(run(script).stderr).toBe(
      '#/definitions/io.k8s.api.apps.v1.DeploymentSpec ["apps", "Deployment", "v1"]\n',
    );
  });

  it('has krmfn', () => {
    const script = `load("krmfn.star", "krmfn")
print(krmfn.match_gvk(r, "apps/v1", "Deployment"), krmfn.match_gvk(r, "v1", "Deployment"))
print(krmfn.match_name(r, "café"), krmfn.match_namespace(r, "x"), krmfn.match_namespace({}, ""))`;
    expect(run(script).stderr).toBe('True False\nTrue False True\n');
  });

  it('has yaml', () => {
    const load = 'load("encoding/yaml.star", "yaml")\n';
    expect(
      run(`${load}print(yaml.dumps(yaml.loads("b: 1.0\\na: {c: 'é', d: '1'}")), yaml.loads(""))`)
        .stderr,
    ).toBe('a:\n  c: é\n  d: "1"\nb: 1.0\n None\n');
    expect(failure(`${load}yaml.loads("a: [")`).message).toMatch(/^rule:3:11: yaml.loads: /);
  });
});
