import { describe, expect, it } from 'vitest';
import { run } from '../../test/support/starlark.js';

const SMALL = { steps: 2_000_000, memory: 32 * 2 ** 20 };
const JSON_MODULE = 'load("encoding/json.star", "json")\n';
const DEEP = 'a, b = (), ()\nfor _ in range(20000): a, b = (a,), (b,)\n';
const WIDE = 'a, b = (), ()\nfor _ in range(60): a, b = (a, a), (b, b)\n';

const RUNAWAYS = {
  step: [
    'while True: pass',
    'for _ in range(1000000000000): pass',
    '[0 for a in range(99999) for b in range(99999) if False]',
    'max(range(1000000000000))',
    'a = list(range(20000))\n[x in a for x in a]',
    'a = []\nwhile True: a.insert(0, 1)',
    's = "a" * 1000000\nwhile True: s.find("b")',
    '("a" * 2000000).rfind("a" * 100000 + "b")',
    'x = 3\nwhile True: x *= x',
    'int("9" * 300000)',
    'load("re.star", "re")\nre.findall("a*b|a", "a" * 5000)',
    `${WIDE}a == b`,
  ],
  memory: [
    '"x" * 10000000000',
    '[0] * (1 << 70)',
    '1 << 1000000000',
    'list(range(1000000000))',
    'len(*range(1000000000))',
    's = "x"\nwhile True: s += s',
    's = "x"\nwhile True: s = s + s',
    'a = [0]\nwhile True: a += a',
    's = "x" * 100000\ns.replace("x", s)',
    's = "x" * 100000\ns.join([s] * 100000)',
    '("{0}" * 100000).format("x" * 100000)',
    's, a = "x" * 100000, []\nwhile True:\n  s += "y"\n  a.append(s)',
    `${JSON_MODULE}json.indent("[" * 300 + "]" * 300, indent="x" * 1000000)`,
  ],
  depth: [
    'def f(): f()\nf()',
    'def f(x): return sorted([x], key=f)\nf(1)',
    `def f(): return ${'[1 + '.repeat(60)}f()${']'.repeat(60)}\nf()`,
    'a, b = [], []\na.append(a)\nb.append(b)\na == b',
    `${DEEP}repr(a)`,
    `${DEEP}a < b`,
    `${DEEP}{a: 1}`,
    `${JSON_MODULE}${DEEP}json.encode(a)`,
    `${JSON_MODULE}json.decode("[" * 100000, default=1)`,
    ...['(', '[', '-', 'not ', 'lambda: ', '1 if 1 else ', 'len('].map((each) =>
      each.repeat(50_000),
    ),
    `1${' + 1'.repeat(20_000)}`,
    `len${'.a'.repeat(20_000)}`,
    `[1 ${'for x in [1] '.repeat(5000)}]`,
    Array.from({ length: 500 }, (_, depth) => `${' '.repeat(depth)}if 1:`).join('\n'),
  ],
};

describe.each(Object.entries(RUNAWAYS))('the %s limit', (limit, scripts) => {
  it.each(scripts.map((script) => [script.slice(-60), script]))('stops %j', (_, script) => {
    const message = expect.stringMatching(new RegExp(`^test:\\d+:\\d+: ${limit} limit exceeded`));
    expect(() => run(script, SMALL)).toThrow(expect.objectContaining({ limit, message }));
  });
});

it.each(['repr(a)', '{a: 1}', 'json.encode(a)'])(
  'stops %s of a value that shares its parts',
  (line) => {
    expect(() => run(JSON_MODULE + WIDE + line, SMALL)).toThrow(/(step|memory) limit exceeded/);
  },
);

it('stops recursion by counting, and not when the stack runs out', () => {
  const recurse = (n: number) => run(`def f(n): return n and f(n - 1)\nf(${n})`);
  expect(() => recurse(290)).not.toThrow();
  expect(() => recurse(310)).toThrow('depth limit exceeded');
});

it('reports a string that V8 cannot hold as a memory limit', () => {
  expect(() => run('"x" * 1000000000', { memory: Infinity })).toThrow('memory limit exceeded');
});

it('freezes a deep value, and builds a long text a line at a time', () => {
  const globals = run(
    `${DEEP}s = ""\nfor i in range(20000): s += "a line of text\\n"\nn = len(s)`,
    SMALL,
  );
  expect(globals.get('n')).toBe(300_000);
});
