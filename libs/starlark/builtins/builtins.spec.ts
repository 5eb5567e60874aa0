import { describe } from 'vitest';
import { cases } from '../../../test/support/starlark.js';

describe('built-in functions', () =>
  cases`
  abs(-2), abs(-2.5), abs(-(1 << 64)) ==> (2, 2.5, 18446744073709551616)
  any([0, 1]), any([]), all([1, 0]), all([]), bool(), bool([0]) ==> (True, False, False, True, False, True)
  bytes("é"), bytes([65, 255]), bytes("é"[:1]) ==> (b"é", b"A\xff", b"�")
  bytes([256]) !!> from 0 to 255
  chr(65), chr(0x1F600), ord("é"), ord("😀"), ord("é"[0]), ord(b"\xff") ==> ("A", "😀", 233, 128512, 65533, 255)
  chr(0x110000) !!> out of range
  ord("ab") !!> exactly one code point
  dict(), dict([(1, 2), [3, 4]], a=5), dict({1: 2}) ==> ({}, {1: 2, 3: 4, "a": 5}, {1: 2})
  dict([(1, 2, 3)]) !!> dict: an element has length 3, want 2
  dir([]), dir(1) ==> (["append", "clear", "extend", "index", "insert", "pop", "remove"], [])
  enumerate(["a", "b"], 1), enumerate({}) ==> ([(1, "a"), (2, "b")], [])
  fail("a", 1, sep="/") !!> test:1:5: fail: a/1
  float(), float(2), float(True), float("-1.5e2"), float("-Inf") ==> (0.0, 2.0, 1.0, -150.0, -inf)
  float(" 1") !!> invalid float literal
  getattr("a", "upper")(), getattr(1, "x", None), hasattr({}, "get"), hasattr([], "length") ==> ("A", None, True, False)
  hash(""), hash("ab"), hash("polygenelubricants"), hash(b"a") ==> (0, 3105, -2147483648, 3826002220)
  hash(1) !!> hash: got int, want string
  int(), int(-2.9), int(-0.5), int(True), int("-012"), int("ff", 16), int("0xff", 16), int("-0b11", 0), int("0b1", 16), int("z", base=36) ==> (0, -2, 0, 1, -12, 255, 255, -3, 177, 35)
  int("123456789012345678901234567890"), int(1e20) ==> (123456789012345678901234567890, 100000000000000000000)
  int("0x1") !!> invalid literal with base 10: "0x1"
  int("012", 0) !!> invalid literal
  int("") !!> invalid literal
  int(1, 10) !!> non-string with an explicit base
  int(float("nan")) !!> NaN
  len(1) !!> len: value of type int has no len
  len() !!> missing argument for x
  len([], []) !!> got 2 arguments, want 1
  len(x=[]) !!> unexpected keyword argument "x"
  list(), list({1: 2}), tuple(range(2)), set([2, 1, 2]), reversed((1, 2)) ==> ([], [1], (0, 1), set([2, 1]), [2, 1])
  max(1, 3, 2), min([2, 1]), max("b", "aa", "cc", key=len), min("b", "a", key=len) ==> (3, 1, "aa", "b")
  max([]) !!> empty sequence
  range(1, 2, 0) !!> must not be zero
  sorted([3, 1, 2]), sorted(["b", "aa", "a"], key=len, reverse=True) ==> ([1, 2, 3], ["aa", "b", "a"])
  sorted([1, "a"]) !!> not implemented
  str("a"), str(["a"]), repr("a"), str([].pop) ==> ("a", "[\"a\"]", "\"a\"", "<built-in method pop of list value>")
  " ".join([type(x) for x in (None, True, 1 << 99, 1.0, "", b"", [], (), {}, set(), range(1), len, lambda: 1)]) ==> "NoneType bool int float string bytes list tuple dict set range builtin_function_or_method function"
  zip(), zip([1, 2], range(1000000000)) ==> ([], [(1, 0), (2, 1)])
`);

describe('list, dict and set methods', () =>
  cases`
  a = [1]⏎a.extend((2, 3))⏎a.insert(-1, 9)⏎a.insert(99, 2)⏎a.remove(2)⏎a.pop(), a.pop(0), a ==> (2, 1, [9, 3])
  a = [1, 2, 1]⏎a.index(1), a.index(1, 1), a.index(1, -1, None), a.clear(), a ==> (0, 2, 2, None, [])
  [1, 2].index(2, 0, 1) !!> index: 2 not in list
  [].pop() !!> out of range
  d = {"a": None}⏎d.get("a", 1), d.get("b"), d.get("b", 2), d.setdefault("a", 3), d.setdefault("c", 4), d.items(), d.values() ==> (None, None, 2, None, 4, [("a", None), ("c", 4)], [None, 4])
  d = {1: 2, 3: 4}⏎d.update([(5, 6)], x=7)⏎d.popitem(), d.pop(3), d.pop(3, None), d.popitem(), d.clear(), d.update(y=1), d.popitem() ==> ((1, 2), 4, None, (5, 6), None, None, ("y", 1))
  {}.pop(1) !!> missing key 1
  {}.popitem() !!> empty dict
  s = set([1])⏎s.add(2)⏎s.update([3], [4])⏎s.discard(9)⏎s.remove(3)⏎s.pop(), s ==> (1, set([2, 4]))
  s = set([1, 2])⏎s.union([3]), s.intersection([2]), s.difference([2]), s.symmetric_difference([2, 3]), s.issubset([1]), s.issuperset([1]) ==> (set([1, 2, 3]), set([2]), set([1]), set([1, 3]), False, True)
  set().remove(1) !!> missing key
`);

describe('string methods', () =>
  cases`
  "éCOLE x".capitalize(), "ÀB".lower(), "àßb".upper(), "ǆa it's 1st".title() ==> ("École x", "àb", "ÀßB", "ǅa It'S 1St")
  list("aé".elems()), list("aé".elem_ords()), list("aé".codepoints()), list("aé"[:2].codepoint_ords()) ==> (["a", "\xc3", "\xa9"], [97, 195, 169], ["a", "é"], [97, 65533])
  "a".elems(), type("a".codepoints()), len("é".elems()) ==> ("a".elems(), "string.codepoints", 2)
  "aaaa".count("aa"), "abab".count("a", 1), "é".count("") ==> (2, 1, 2)
  "ab".startswith(("x", "a")), "ab".endswith("a", 0, 1), "ab".startswith("a", 1) ==> (True, True, False)
  "éaba".find("a"), "aba".rfind("a"), "aba".find("a", 1), "aba".rindex("a", 0, -1), "a".find("ab"), "ab".rfind("") ==> (2, 2, 2, 0, -1, 2)
  "a".index("b") !!> index: substring not found
  "{} {!r} {{}} {k}".format(1, "a", k=None), "{1}{0}{1}".format("a", "b") ==> ("1 \"a\" {} None", "bab")
  "{} {0}".format(1) !!> cannot mix
  "{1}".format(1) !!> out of range
  "{k}".format() !!> keyword k not found
  "{:3}".format(1) !!> not supported
  "{".format() !!> unmatched '{'
  "é1".isalnum(), "é1".isalpha(), "12".isdigit(), "".isdigit(), " \n\u00a0".isspace(), "à".isspace() ==> (True, False, True, False, True, False)
  "a1".islower(), "1".islower(), "A1".isupper(), "Ab Cd".istitle(), "AB".istitle() ==> (True, False, True, True, False)
  "-".join(["a", "b"]), "".join([]) ==> ("a-b", "")
  "".join([1]) !!> join: got int, want string
  " a b \n".strip(), " a ".lstrip(), " a ".rstrip(), "à".strip(), "éxaé".strip("xé"), "  ".rstrip() ==> ("a b", "a ", " a", "à", "a", "")
  "a/b/c".partition("/"), "a/b/c".rpartition("/"), "a".partition("/"), "a".rpartition("/") ==> (("a", "/", "b/c"), ("a/b", "/", "c"), ("a", "", ""), ("", "", "a"))
  "ab".removeprefix("a"), "ab".removesuffix("b"), "ab".removesuffix(""), "ab".removeprefix("b") ==> ("b", "a", "ab", "ab")
  "aaa".replace("a", "$&", 2), "aé".replace("", "-"), "a".replace("a", "b", 0) ==> ("$&$&a", "-a-é-", "a")
  "a,,b".split(","), "a,b,c".split(",", 1), "a,b,c".rsplit(",", 1), "".split(","), ",a".rsplit(",") ==> (["a", "", "b"], ["a", "b,c"], ["a,b", "c"], [""], ["", "a"])
  s = " a  b c "⏎s.split(), s.split(None, 1), s.rsplit(None, 1), s.rsplit(None, 0), " ".split() ==> (["a", "b", "c"], ["a", "b c "], [" a  b", "c"], [" a  b c"], [])
  "a".split("") !!> empty separator
  "a\n\nb".splitlines(), "a\nb\n".splitlines(True), "".splitlines() ==> (["a", "", "b"], ["a\n", "b\n"], [])
`);
