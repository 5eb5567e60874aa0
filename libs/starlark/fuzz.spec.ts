import fc from 'fast-check';
import { expect, it } from 'vitest';
import { run } from '../../test/support/starlark.js';
import { attributeNames } from './builtins/attributes.js';
import { UNIVERSE } from './builtins/universe.js';
import { StarlarkError } from './errors.js';
import { STANDARD_MODULES } from './modules/standard.js';

const ATOMS =
  String.raw`0 1 -1 3 1<<70 -(1<<53) 0.5 1e308 float("nan") None True "" "a" "é"[:1] "a,b\n" "%s{}"
  "[1]" "(a)|" "1h" b"\xff" [] [1,"a"] (1,2) {"a":1} set([1]) range(5) len x f "ab".elems()
  time.hour time.from_timestamp(1)`.split(/\s+/);
const OPERATORS = '+ - * / // % & | ^ << >> == < >= in and or'.split(' ');
const MARKS = `( ) [ ] { } , : ; . = += * ** \\ " ''' # 0x 1e def for in if else not lambda return while load`;
const MODULES = [...STANDARD_MODULES].flatMap(([path, globals]) =>
  [...globals].map(([name, value]) => ({ path, name, members: attributeNames(value) })),
);
const PRELUDE = `${MODULES.map(({ path, name }) => `load("${path}", "${name}")\n`).join('')}
x = [1]
def f(a=1, *b, **c): return a
`;
const CALLEES = [
  ...UNIVERSE.keys(),
  ...MODULES.flatMap(({ name, members }) => members.map((member) => `${name}.${member}`)),
  ...['"a é"', '[1,2]', '{1:2}', 'set([1])'].flatMap((receiver) =>
    attributeNames(run(`v = ${receiver}`).get('v')!).map((name) => `${receiver}.${name}`),
  ),
];

const atom = fc.constantFrom(...ATOMS);
const { expression } = fc.letrec<{ expression: string }>((tie) => {
  const inner = fc.oneof(
    { arbitrary: atom, weight: 3 },
    { arbitrary: tie('expression'), weight: 1 },
  );
  const args = fc.array(inner, { maxLength: 3 });
  const call = fc.tuple(fc.constantFrom(...CALLEES), args).map(([f, a]) => `${f}(${a.join()})`);
  return {
    expression: fc.oneof(
      { maxDepth: 3 },
      atom,
      { arbitrary: call, weight: 5 },
      fc
        .tuple(inner, fc.constantFrom(...OPERATORS), inner)
        .map((p) => `((${p[0]}) ${p[1]} (${p[2]}))`),
      fc.tuple(inner, args).map(([object, bounds]) => `(${object})[${bounds.join(':')}]`),
      fc.tuple(inner, inner).map(([body, subject]) => `[${body} for x in ${subject}]`),
    ),
  };
});

/** Runs each script, and gives how many ran to their end. Any error but Starlark's own is thrown. */
function survivors(scripts: string[]) {
  return scripts.filter((script) => {
    try {
      return run(script, { steps: 100_000, memory: 2 ** 22 });
    } catch (error) {
      if (error instanceof StarlarkError && /^test:\d+:\d+: /.test(error.message)) return false;
      throw new Error(`${JSON.stringify(script)} crashed`, { cause: error });
    }
  }).length;
}

it('answers any run of tokens with a value or a Starlark error', () => {
  const known = fc.constantFrom(...ATOMS, ...OPERATORS, ...MARKS.split(' '), '\n', '\n  ', '\t');
  const token = fc.oneof(
    { arbitrary: known, weight: 9 },
    fc.string({ unit: 'binary', maxLength: 2 }),
  );
  const soups = fc.array(token, { maxLength: 12 }).map((tokens) => tokens.join(' '));
  expect(survivors(fc.sample(soups, { seed: 1, numRuns: 4000 }))).toBeGreaterThan(100);
});

it('answers a damaged program with a value or a Starlark error', () => {
  const program = `def g(a, *b, c=[1], **d):\n  for i, j in [(1, 2)]:\n    if i not in c: continue\n    a += {k: k for k in b}[2]\n  return a, "x"[::-1]\ny = g(1, 2, z=lambda q: -q)\n`;
  const cuts = fc.tuple(
    fc.nat(program.length),
    fc.nat(3),
    fc.constantFrom('', ...MARKS.split(' ')),
  );
  const damaged = cuts.map(
    ([at, cut, mark]) => program.slice(0, at) + mark + program.slice(at + cut),
  );
  expect(survivors(fc.sample(damaged, { seed: 2, numRuns: 2000 }))).toBeGreaterThan(50);
});

it('answers any operands to any operation with a value or a Starlark error', () => {
  const scripts = expression.map((each) => `${PRELUDE}y = repr(${each})`);
  expect(survivors(fc.sample(scripts, { seed: 3, numRuns: 5000 }))).toBeGreaterThan(500);
});
