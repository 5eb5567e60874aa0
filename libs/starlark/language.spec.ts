import { describe, expect, it } from 'vitest';
import { cases, HOST, run } from '../../test/support/starlark.js';
import { Program } from './program.js';

describe('lexical elements', () =>
  cases`
  0x1F, 0o17, 0b101, 0, 00 ==> (31, 15, 5, 0, 0)
  1., .5, 2e3, 1.5E-2, 01.5 ==> (1.0, 0.5, 2000.0, 0.015, 1.5)
  0644 !!> test:1:1: obsolete form of octal literal; use 0o644
  0b12 !!> invalid int literal
  1e999 !!> invalid float literal
  1if True else 2 ==> 1
  'a\tb\x41\101\u00e9\U0001F600\'' ==> "a\tbAAé😀'"
  r'a\n\'', rb"\x", b"\xff\0" ==> ("a\\n\\'", b"\\x", b"\xff\x00")
  x = """a⏎"b"\⏎c"""⏎x ==> "a\n\"b\"c"
  "\d" !!> invalid escape sequence \d
  "\xff" !!> non-ASCII escape
  "\ud800" !!> invalid Unicode code point
  "a⏎b" !!> test:1:1: unexpected newline in string
  x = 1 + \⏎  2 # note⏎⏎   # indented note⏎y = [⏎x,⏎    4,⏎]⏎y ==> [3, 4]
  größe = 2; _a1 = 3;⏎größe * _a1 ==> 6
  "é" + ? !!> test:1:7: unexpected input character "?"
  class = 1 !!> got 'class', want an expression
  if True:⏎    x = 1⏎  y = 2 !!> test:3:3: unindent does not match
  x = 1⏎  y = 2 !!> test:2:3: got indent
  x = (1, !!> got end of file
  x = 1, !!> unparenthesized tuple with trailing comma
  "a" "b" !!> got literal, want newline
`);

describe('integers', () =>
  cases`
  7 // 2, -7 // 2, 7 // -2, -7 % 3, 7 % -3, -6 % 3, 0 * -1, 7 / 2 ==> (3, -4, -4, 2, -2, 0, 0, 3.5)
  9007199254740991 + 2, -9007199254740991 - 2 ==> (9007199254740993, -9007199254740993)
  4294967297 * 4294967297 ==> 18446744082299486209
  -(1 << 70) // 3, -(1 << 70) % 3 ==> (-393530540239137101142, 2)
  (1 << 70) - (1 << 70) + 1 == 1, {(1 << 70) >> 69: "x"}[2] ==> (True, "x")
  12 & 10, 12 | 10, 12 ^ 10, ~5, -9 >> 1, (1 << 40) | 1, -1 & (1 << 40) ==> (8, 14, 6, -6, -5, 1099511627777, 1099511627776)
  1 // 0 !!> test:1:3: floored division by zero
  1 % 0 !!> integer modulo by zero
  1 << -1 !!> negative shift count
  True + 1 !!> unknown binary op: bool + int
  2 ** 3 !!> got '**'
`);

describe('floats', () =>
  cases`
  0.1 + 0.2, 1e5, 1e6, 1234567.0, 0.0001, 0.00001, -0.0, 1e100 ==> (0.30000000000000004, 100000.0, 1e+06, 1.234567e+06, 0.0001, 1e-05, -0.0, 1e+100)
  7.5 // 2, -7.5 % 2, 2 * 1.5, 1e308 * 10, -1e308 * 10 ==> (3.0, 0.5, 3.0, +inf, -inf)
  n = float("nan")⏎n, n == float("nan"), n > float("inf"), sorted([n, 1, 0.5]) ==> (nan, True, True, [0.5, 1, nan])
  1 == 1.0, 9007199254740993 == 9007199254740992.0, 9007199254740993 > 9007199254740992.0 ==> (True, False, True)
  1.0 / 0 !!> division by zero
  (1 << 1024) * 1.0 !!> int too large to convert to float
  1.0 | 1 !!> unknown binary op: float | int
`);

describe('strings and bytes', () =>
  cases`
  len("é😀"), "é"[0], "aé"[1:], "é"[:1] + "é"[1:] ==> (6, "\xc3", "é", "é")
  "\uffff" < "😀", "ab" * 2, 2 * "c", "a" * -1, "b" in "abc", "" in "" ==> (True, "abab", "cc", "", True, True)
  "\a\x7f\u200b\u00a0\\" ==> "\a\x7f\u200b\u00a0\\"
  [c for c in "abc"] !!> string value is not iterable
  1 in "a" !!> unknown binary op: int in string
  len(b"é"), b"abc"[1], b"abc"[::-1], 97 in b"a", b"b" in b"abc", b"a" == "a" ==> (2, b"b", b"cba", True, True, False)
  list(b"ab".elems()), str(b"a\xff"), b"a" * 2 + b"b", b"a" < b"b" ==> ([97, 98], "a�", b"aab", True)
`);

describe('string interpolation', () =>
  cases`
  "%s %r %d %i %o %x %X %c%c %%" % ("a", "a", 3.9, -4, 8, -255, 255, 233, "z") ==> "a \"a\" 3 -4 10 -ff FF éz %"
  "%e %f %g %G %g" % (1234.5, 2, 1e-7, 1e20, 3) ==> "1.234500e+03 2.000000 1e-07 1E+20 3.0"
  "%f %f %f" % (0.0078125, 0.0234375, 1e22) ==> "0.007812 0.023438 10000000000000000000000.000000"
  "%(a)s-%(b)d" % {"a": None, "b": 2}, "%s" % [1], "%s" % ((1, 2),), "%s" % None ==> ("None-2", "[1]", "(1, 2)", "None")
  "%s %s" % 1 !!> not enough arguments
  "%s" % (1, 2) !!> too many arguments
  "%d" % "1" !!> %d format requires integer
  "%5d" % 1 !!> unknown conversion %5
  "50%" % () !!> incomplete format
`);

describe('lists, tuples, dicts, sets and ranges', () =>
  cases`
  [1] + [2], (1,) + (2,), [0, 1] * 2, 2 * (1,), (), (1), [1] == (1,) ==> ([1, 2], (1, 2), [0, 1, 0, 1], (1, 1), (), 1, False)
  [1] + (2,) !!> unknown binary op: list + tuple
  d = {"b": 1, "a": 2}⏎d["b"] = 3⏎d["c"] = None⏎d, d["c"], "c" in d ==> ({"b": 3, "a": 2, "c": None}, None, True)
  {1: 1, 2: 2} == {2: 2, 1: 1}, {1: None} == {2: None}, {1: 1} | {1: 2, 3: 4} ==> (True, False, {1: 2, 3: 4})
  {"a": 1, "a": 2} !!> test:1:13: duplicate key: "a"
  {}["k"] !!> test:1:3: key "k" not in dict
  a, b = set([1, 2]), set([2, 3])⏎a | b, a & b, a - b, a ^ b ==> (set([1, 2, 3]), set([2]), set([1]), set([1, 3]))
  a, b = set([1]), set([2, 1])⏎a < b, b >= a, a < a, a <= set([2]), a >= set([2]), b == set([1, 2]) ==> (True, True, False, False, False, True)
  r = range(10, 0, -3)⏎list(r), len(r), r[-1], 4 in r, 5 in r, r[1:], range(3) ==> ([10, 7, 4, 1], 4, 1, True, False, range(7, -2, -3), range(3))
  range(0) == range(5, 2), range(0, 3, 2) == range(0, 4, 2), range(2) == [0, 1] ==> (True, True, False)
  a = [1]⏎a.append(a)⏎d = {}⏎d[0] = d⏎a, d ==> ([1, [...]], {0: {...}})
`);

describe('hashing, truth and comparison', () =>
  cases`
  d = {1: "i", True: "b", "1": "s", (1, "a"): "t", None: 0, len: 1, b"1": 2}⏎d[1.0], d[True], d[(1.0, "a")], d[len], len(d) ==> ("i", "b", "t", 1, 7)
  len(set([("a", "b"), ("a,b",), (("a",), "b"), (1,), ("1",), 1 << 80, float(1 << 80)])) ==> 6
  k = "k" * 20000⏎len(set([k + "a", k + "b", k + "a"])) ==> 2
  {[]: 1} !!> unhashable type: list
  {(1, {}): 1} !!> unhashable type: dict
  [x for x in [None, 0, 0.0, "", (), [], {}, set(), range(0), b"", "0", [0], len] if x] ==> ["0", [0], <built-in function len>]
  [1, 2] < [1, 3], (1,) < (1, 0), [None, 1] < [None, 2], False < True, "a" < "B" ==> (True, True, True, True, False)
  1 < "a" !!> int < string not implemented
  None <= None !!> NoneType <= NoneType not implemented
  1 < 2 < 3 !!> comparisons cannot be chained
`);

describe('indexing and slicing', () =>
  cases`
  s = "abcde"⏎s[-1], s[1:3], s[-2:], s[:99], s[3:1], s[::2], s[::-1], s[3:0:-2], s[-99::-1], s[None:1:] ==> ("e", "bc", "de", "abcde", "", "ace", "edcba", "db", "", "a")
  [1, 2, 3][::-2], (1, 2, 3)[1:], [1][:1 << 80], {(1, 2): 3}[1, 2] ==> ([3, 1], (2, 3), [1], 3)
  [1][1] !!> list index 1 out of range
  [1]["0"] !!> list index: got string, want int
  "a"[::0] !!> zero is not a valid slice step
  {}[:] !!> invalid slice operand dict
  (1,)[0] = 2 !!> tuple value does not support item assignment
`);

describe('operators and comprehensions', () =>
  cases`
  1 + 2 * 3, 1 | 2 ^ 3 & 4, 1 << 1 + 1, -2 * -3, 8 - 2 - 1, not 1 == 2, not 1 in [1], 1 not in [2] ==> (7, 3, 4, 6, 5, True, False, True)
  0 or "a", 1 or fail(), 0 and fail(), 1 and [], 0 and 1 or 2, 1 if 0 else 2 if 0 else 3 ==> ("a", 1, 0, [], 2, 3)
  [(x, y) for x in range(3) if x for y in range(x) if y != 1] ==> [(1, 0), (2, 0)]
  {k: v for k, (v, _) in [(1, (2, 0)), (1, (3, 0))]} ==> {1: 3}
  x = [1, 2]⏎[x for x in x], x ==> ([1, 2], [1, 2])
  [1 for x in [1] for y in z for z in [[1]]] !!> local variable z referenced before assignment
  [y for y in [1]]⏎y !!> test:2:1: undefined: y
  [f() for f in [lambda: i for i in range(2)]] ==> [1, 1]
`);

describe('name binding', () =>
  cases`
  def f():⏎  return later⏎later = 1⏎later += 1⏎f() ==> 2
  def f():⏎  return nowhere !!> test:2:10: undefined: nowhere
  def f():⏎  return g⏎f()⏎g = 1 !!> global variable g referenced before assignment
  x = 1⏎def f():⏎  x += 1⏎f() !!> test:3:3: local variable x referenced before assignment
  n = len([1])⏎len = 5⏎n, len ==> (1, 5)
  def a():⏎  x = 1⏎  def b():⏎    return lambda: x⏎  x = 2⏎  return b()⏎a()() ==> 2
  def add(n):⏎  return lambda m: n + m⏎p, q = add(1), add(2)⏎p(1), q(1) ==> (2, 3)
  {}.constructor !!> dict has no .constructor field or method
  "".__proto__ !!> string has no .__proto__ field or method
  toString !!> undefined: toString
`);

describe('functions', () =>
  cases`
  def f(a, b=2, *c, d, e=5, **k): return a, b, c, d, e, k⏎f(1, d=4), f(1, 0, 3, z=1, *[4], **{"d": None}) ==> ((1, 2, (), 4, 5, {}), (1, 0, (3, 4), None, 5, {"z": 1}))
  def f(a=1, *, b=2): return a, b⏎f(None, b=None), f(b=3), f ==> ((None, None), (1, 3), <function f>)
  def f(a=[]):⏎  a.append(1)⏎  return len(a)⏎f(), f() ==> (1, 2)
  def f(n): return 1 if n < 2 else n * f(n - 1)⏎f(22) ==> 1124000727777607680000
  def f(): return⏎def g(): pass⏎f(), g() ==> (None, None)
  def f(a, *, b): pass⏎f(1, 2) !!> test:2:2: function f accepts 1 positional argument (2 given)
  def f(a, b, c): pass⏎f(b=1) !!> function f missing 2 arguments (a, c)
  def f(a): pass⏎f(1, a=1) !!> multiple values for parameter "a"
  def f(**k): pass⏎f(a=1, **{"a": 2}) !!> multiple values for parameter "a"
  def f(): pass⏎f(z=1) !!> unexpected keyword argument "z"
  dict(**{1: 2}) !!> keywords must be strings
  1() !!> invalid call of non-function (int)
  len(a=1, 2) !!> positional argument may not follow keyword argument
  len(*[], *[]) !!> *args may not follow *args
  len(a=1, a=2) !!> keyword argument "a" is repeated
  def f(a, a): pass !!> duplicate parameter: a
  def f(a=1, b): pass !!> required parameter may not follow optional
  def f(*): pass !!> bare * must be followed
  def f(**k, a): pass !!> no parameter may follow **kwargs
`);

describe('statements', () =>
  cases`
  a, [b, (c,)] = 1, (2, [3])⏎a, b = b, a⏎a, b, c ==> (2, 1, 3)
  a, b = 1, 2, 3 !!> too many values to unpack (got 3, want 2)
  a, b = [1] !!> too few values to unpack
  len() = 1 !!> cannot assign to call expression
  a, b += 1 !!> cannot use a tuple in an augmented assignment
  [].x = 1 !!> cannot assign to .x field of list
  a = [1]⏎b = a⏎a += (2,)⏎a += a⏎d = {}⏎e = d⏎d |= {1: 2}⏎b, e ==> ([1, 2, 1, 2], {1: 2})
  n = []⏎def i():⏎  n.append(0)⏎  return 0⏎a = [5]⏎a[i()] *= 2⏎a, n ==> ([10], [0])
  s = "x" * 300⏎s += "a"⏎s += "b"⏎t = s⏎s += "c"⏎u = (lambda: s)()⏎s += "d"⏎s = None⏎t[-2:], u[-3:], s ==> ("ab", "abc", None)
  r = []⏎for x in range(9):⏎  if x == 1: continue⏎  elif x == 4: break⏎  else: r.append(x)⏎r, x ==> ([0, 2, 3], 4)
  def f():⏎  n = 0⏎  while True:⏎    n += 1⏎    for _ in [1]: break⏎    if n > 2: return n⏎f() ==> 3
  break !!> break not in a loop
  for x in []:⏎  def f(): continue !!> continue not in a loop
  return 1 !!> return not within a function
  load("math.star", "math", m="math",)⏎m.floor(2.5), math ==> (2, <module>)
  load("os.star", "os") !!> test:1:1: cannot load "os.star"
  load("math.star", "pi") !!> name pi not found in module math.star
  load("math.star", "_x") !!> not exported
  load("math.star") !!> at least 1 symbol
  if True: load("math.star", "math") !!> load statement not at the top level
`);

describe('mutation during iteration', () =>
  cases`
  a = [1]⏎for x in a: a.append(x) !!> cannot append to list during iteration
  a = [1]⏎for x in a: a[0] = 2 !!> cannot assign to element of list during iteration
  d = {1: 1}⏎[d.pop(k) for k in d] !!> cannot delete from dict during iteration
  s = set([1])⏎for x in s: s.add(2) !!> cannot insert into set during iteration
  a = [1]⏎def f():⏎  for x in a: return x⏎a.append(f())⏎a ==> [1, 1]
  d = {1: 1}⏎for k in d.keys(): d.pop(k)⏎d ==> {}
`);

describe('module execution', () => {
  const library = run(
    'a = [{}]\ndef make():\n  n = []\n  return lambda: n.append(1)\nf = make()\n' +
      'def g(x=[]): x.append(1)\nm = [].append\nload("math.star", "math")',
  );

  it.each(['a.append(1)', 'a[0][1] = 1', 'f()', 'g()', 'm(1)'])('freezes: %s', (line) => {
    const program = new Program('user', `load("lib", "a", "f", "g", "m")\n${line}`);
    expect(() => program.run({ ...HOST, load: () => library })).toThrow('frozen');
  });

  it('does not export what it loaded', () => {
    expect([...library.keys()]).toEqual(['a', 'make', 'f', 'g', 'm']);
  });

  it('runs a program again from nothing', () => {
    const program = new Program('test', 'a = []\r\na.append(n)\r\nprint(a, "b", sep="|")', ['n']);
    const lines: string[] = [];
    for (const n of [1, 2]) {
      program.run({ ...HOST, predeclared: new Map([['n', n]]), print: (line) => lines.push(line) });
    }
    expect(lines).toEqual(['[1]|b', '[2]|b']);
  });

  it('gives a backtrace', () => {
    expect(() => run('def f(x):\n  fail("é", x)\nsorted([1], key=f)')).toThrow(
      expect.objectContaining({
        message: 'test:2:7: fail: é 1',
        backtrace: ['test:3:7: in <toplevel>', 'test:2:7: in f'],
      }),
    );
  });
});
