/** The modules that need nothing from a host, by the names that scripts load them with. */
import { Builtin } from '../builtins/define.js';
import { fail } from '../errors.js';
import { Struct, type Value } from '../values/value.js';
import { csv } from './csv.js';
import { base64, hash } from './encodings.js';
import { json } from './json.js';
import { math } from './math.js';
import { re } from './re.js';
import { time } from './time.js';

export type Globals = ReadonlyMap<string, Value>;

const NOT_PROVIDED = 'this library can be loaded, but is not implemented';

function refusing(name: string, reason: string): Builtin {
  return new Builtin(name, () => fail(`${name}: ${reason}`));
}

function refusingModule(name: string, members: string, reason: string): Struct {
  const pairs = members
    .split(' ')
    .map((each) => [each, refusing(`${name}.${each}`, reason)] as const);
  return new Struct(new Map(pairs), 'module');
}

export function exporting(name: string, value: Value): Globals {
  return new Map([[name, value]]);
}

const http = refusingModule('http', 'get put post delete patch options', 'scripts have no network');
const bsoup = refusingModule('bsoup', 'parseHtml', NOT_PROVIDED);
const geo = refusingModule(
  'geo',
  'Point Line Polygon MultiPolygon within parseGeoJSON',
  NOT_PROVIDED,
);

export const STANDARD_MODULES: ReadonlyMap<string, Globals> = new Map([
  ['encoding/base64.star', exporting('base64', base64)],
  ['encoding/csv.star', exporting('csv', csv)],
  ['encoding/json.star', exporting('json', json)],
  ['hash.star', exporting('hash', hash)],
  ['math.star', exporting('math', math)],
  ['re.star', exporting('re', re)],
  ['time.star', exporting('time', time)],
  ['http.star', exporting('http', http)],
  ['bsoup.star', exporting('bsoup', bsoup)],
  ['geo.star', exporting('geo', geo)],
  ['html.star', exporting('html', refusing('html', NOT_PROVIDED))],
  ['xlsx.star', exporting('xlsx', refusingModule('xlsx', 'get_url', NOT_PROVIDED))],
  ['zipfile.star', exporting('ZipFile', refusing('ZipFile', NOT_PROVIDED))],
]);
