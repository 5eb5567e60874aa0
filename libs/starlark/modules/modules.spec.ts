import { describe } from 'vitest';
import { cases } from '../../../test/support/starlark.js';

const using = (path: string, name: string, table: string) =>
  describe(name, () => cases(table, `load("${path}.star", "${name}")\n`));

using(
  'encoding/json',
  'json',
  String.raw`
  json.encode({"b": [1, 2.0, None, True], "a": ("é\n", 1 << 64)}) ==> "{\"a\":[\"é\\n\",18446744073709551616],\"b\":[1,2.0,null,true]}"
  json.decode(' {"__proto__": [1, 1.0, 1e2, 9007199254740993, null], "s": "\\ud83d\\ude00é\\""} ') ==> {"__proto__": [1, 1.0, 100.0, 9007199254740993, None], "s": "😀é\""}
  json.indent('{"a, [ ]": [1.50, { }]}', indent=" ") ==> "{\n \"a, [ ]\": [\n  1.50,\n  {}\n ]\n}"
  [json.decode("[[", default=None) for _ in range(1000)][-1] ==> None
  json.decode("[1,]") !!> json.decode: at offset 3, unexpected "]"
  json.decode("01") !!> unexpected "1"
  json.encode({1: 2}) !!> dict has int key, want string
  json.encode(len) !!> cannot encode builtin_function_or_method
  json.encode(float("inf")) !!> non-finite
  a = []⏎a.append(a)⏎json.encode(a) !!> cycle in JSON structure
`,
);

using(
  'encoding/base64',
  'base64',
  String.raw`
  [base64.encode("ÿÿ?>", encoding=e) + base64.encode("a", e) for e in ["standard", "standard_raw", "url", "url_raw"]] ==> ["w7/Dvz8+YQ==", "w7/Dvz8+YQ", "w7_Dvz8-YQ==", "w7_Dvz8-YQ"]
  base64.decode("w6k=\n"), base64.decode("_w", encoding="url_raw") ==> ("é", "\xff")
  base64.decode("YQ") !!> illegal base64 data
  base64.decode("Y!==") !!> at input byte 1
  base64.encode("", encoding="hex") !!> unsupported encoding "hex"
`,
);

using(
  'encoding/csv',
  'csv',
  String.raw`
  csv.read_all('a,"b,""c""\nd"\r\n\n,é') ==> [["a", "b,\"c\"\nd"], ["", "é"]]
  csv.read_all('h\n#x\na; b"', comma=";", comment="#", skip=1, trim_leading_space=True, lazy_quotes=True) ==> [["a", "b\""]]
  csv.read_all("a,b\nc") !!> record 2 has the wrong number of fields
  csv.read_all('"a') !!> missing "
  csv.write_all([["a", 'b"', "c,d"], ["", " e"]]) ==> "a,\"b\"\"\",\"c,d\"\n,\" e\"\n"
`,
);

using(
  'hash',
  'hash',
  String.raw`
  hash.md5("abc")[:8], hash.sha1("abc")[:8], hash.sha256("abc")[:8], hash.md5("é")[:8] ==> ("90015098", "a9993e36", "ba7816bf", "66ddcd97")
`,
);

using(
  're',
  're',
  String.raw`
  re.search("b+", "ébb"), re.search("x", "a"), re.search("^.$", "é") ==> ([2, 4], None, [0, 2])
  re.match(r"(\w)=(\d)?", "a=1 b="), re.match("x", "a") ==> ([("a=1", "a", "1"), ("b=", "b", "")], [])
  re.findall("a*", "baaé"), re.findall("^a", "aa"), re.findall("é", "aéé") ==> (("", "aa", ""), ("a",), ("é", "é"))
  re.split(", *", "a, b,c,"), re.split(",", "a,b,c", 2), re.split("", "aé") ==> (("a", "b", "c", ""), ("a", "b,c"), ("a", "é"))
  re.sub(r"(?P<k>\w)=(\d)", "$2:$k$$$9$constructor", "a=1 b=2"), re.sub("(a)", "$" + "{1}x", "aa", count=1) ==> ("1:a$ 2:b$", "axa")
  re.compile("a").findall("aba") ==> ("a", "a")
  re.search("(a+)+$", "a" * 5000 + "b") ==> None
  re.search("(?=a)", "a") !!> re.search: error parsing regexp
`,
);

using(
  'math',
  'math',
  String.raw`
  math.ceil(1.2), math.floor(-1.2), math.round(-2.5), math.fabs(-1), math.copysign(2, -0.0) ==> (2, -2, -3.0, 1.0, -2.0)
  math.mod(-7, 3), math.remainder(7, 2), math.remainder(5, 2), math.pow(2, 10), math.sqrt(9), math.hypot(3, 4), math.log(8, 2) ==> (-1.0, -1.0, 1.0, 1024.0, 3.0, 5.0, 3.0)
  math.gamma(5), abs(math.gamma(0.5) - math.sqrt(math.pi)) < 1e-13, math.degrees(math.pi), math.cos(0), math.log(math.e) ==> (24.0, True, 180.0, 1.0, 1.0)
  math.sqrt("4") !!> math.sqrt: got string, want float or int
`,
);

using(
  'time',
  'time',
  String.raw`
  time.now() !!> time.now: scripts cannot read the clock
  d = time.parse_duration("1h30m.5s")⏎d, d.minutes > 90, d.milliseconds, 2 * time.microsecond, d // time.hour, -1 * time.second / 4 ==> (1h30m0.5s, True, 5400500, 2µs, 1, -250ms)
  time.parse_duration("1d") !!> unknown unit
  time.parse_duration("1") !!> invalid duration
  t = time.parse_time("2024-02-29T23:30:00.25+01:00")⏎t.unix, t.day, (t + time.hour).month, t.in_location("UTC") ==> (1709245800, 29, 3, 2024-02-29 22:30:00.25 +0000 UTC)
  time.from_timestamp(0).format("Mon Jan _2 3:04PM 06 Z07:00"), time.from_timestamp(60) - time.time(year=1970, month=1, day=1) ==> ("Thu Jan  1 12:00AM 70 Z", 1m0s)
  time.parse_time("4 July 2021 1pm", format="2 January 2006 3pm", location="America/New_York") ==> 2021-07-04 13:00:00 -0400 EDT
  time.is_valid_timezone("Europe/Paris"), time.is_valid_timezone("Mars/Base"), time.second < time.minute ==> (True, False, True)
  time.parse_time("2023-02-29T00:00:00Z") !!> day out of range
  time.parse_time("soon") !!> cannot parse "soon"
  time.time(year=1 << 50) !!> time out of range
`,
);

using('http', 'http', 'http.get("https://example.com") !!> http.get: scripts have no network');
using('bsoup', 'bsoup', 'bsoup.parseHtml("") !!> is not implemented');
using('html', 'html', 'html("") !!> is not implemented');
using('geo', 'geo', 'geo.Point(1, 2) !!> is not implemented');
using('xlsx', 'xlsx', 'xlsx.get_url("") !!> is not implemented');
using('zipfile', 'ZipFile', 'ZipFile("") !!> is not implemented');
