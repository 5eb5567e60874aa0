/**
 * Numbers that JavaScript would round or respell, such as `9007199254740993` and `1.10`. In plain
 * data each is an object that holds its text, so that it survives threads, the database and backups.
 * Only `parseJson` and `printJson` turn it from and into a number of JSON. Node 20 has no
 * `JSON.rawJSON`, and a class would not survive the structured clone or TypeORM.
 */

/** A noncharacter, which Unicode reserves for a program's own use. */
const DIGITS = '\uFDD0';

export type ExactNumber = {
  readonly [DIGITS]: string;
  /** This keeps a YAML spelling that JSON can't have, such as `0644`. */
  readonly yaml?: string;
};

const NUMBER = String.raw`-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?`;
export const JSON_NUMBER = new RegExp(`^${NUMBER}$`);
const INTEGER = /^-?\d+$/;

/** `text` is a number of JSON. The result is a plain number wherever that loses nothing. */
export function exactNumber(text: string, yaml = text): number | ExactNumber {
  if (yaml !== text) return { [DIGITS]: text, yaml };
  const value = Number(text);
  const isKept = String(value) === text && (Number.isSafeInteger(value) || !INTEGER.test(text));
  return isKept ? value : { [DIGITS]: text };
}

export function isExactNumber(value: unknown): value is ExactNumber {
  const text = (value as Partial<ExactNumber> | null | undefined)?.[DIGITS];
  return typeof text === 'string' && JSON_NUMBER.test(text);
}

/** Spells a number as JSON does. */
export function numberText(number: ExactNumber): string {
  return number[DIGITS];
}

/** The data with what `convert` makes of each exact number's text. */
export function mapNumbers(
  data: unknown,
  convert: (text: string, yaml?: string) => unknown,
): unknown {
  if (typeof data !== 'object' || data === null) return data;
  if (isExactNumber(data)) return convert(numberText(data), data.yaml);
  if (Array.isArray(data)) return data.map((each) => mapNumbers(each, convert));
  const entries = Object.entries(data).map(([key, value]) => [key, mapNumbers(value, convert)]);
  return Object.fromEntries(entries);
}

/** The data as `JSON.parse` would give it. */
export function approximate<Data>(data: Data): Data {
  return mapNumbers(data, Number) as Data;
}

/** The value of a number's text: an integer past 2^53 is a bigint. */
export function numberValue(text: string): number | bigint {
  return INTEGER.test(text) && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text);
}

/** Serves what Kubernetes reads and writes, where a float's spelling doesn't matter. */
export function exactIfInteger(text: string): number | ExactNumber {
  return INTEGER.test(text) ? exactNumber(text) : Number(text);
}

function stringEnd(json: string, start: number): number {
  for (let at = json.indexOf('"', start); ; at = json.indexOf('"', at + 1)) {
    let escapes = 0;
    while (json[at - escapes - 1] === '\\') escapes++;
    if (escapes % 2 === 0) return at + 1;
  }
}

/** Throws as `JSON.parse` does. With `convert`, each exact number is what that makes of its text. */
export function parseJson(json: string, convert?: (text: string) => unknown): unknown {
  const plain: unknown = JSON.parse(json);
  const token = new RegExp(`"|${NUMBER}`, 'g');
  let [marked, copied] = ['', 0];
  for (let found = token.exec(json); found; found = token.exec(json)) {
    if (found[0] === '"') token.lastIndex = stringEnd(json, token.lastIndex);
    else if (typeof exactNumber(found[0]) !== 'number') {
      marked += `${json.slice(copied, found.index)}{"${DIGITS}":"${found[0]}"}`;
      copied = token.lastIndex;
    }
  }
  if (copied === 0) return plain;
  const exact: unknown = JSON.parse(marked + json.slice(copied));
  return convert ? mapNumbers(exact, convert) : exact;
}

// A quote inside a string has a backslash before it, so this can't match there.
const PRINTED = new RegExp(
  String.raw`\{\s*"${DIGITS}": ?"(${NUMBER})"(?:,\s*"yaml": ?"([\w.+-]+)")?\s*\}`,
  'g',
);

/** Turns the exact numbers in text that `JSON.stringify` made into plain numbers of JSON. */
export function withBareNumbers(json: string): string {
  return json.includes(DIGITS) ? json.replace(PRINTED, '$1') : json;
}

export function printJson(data: unknown, indent?: number): string {
  return withBareNumbers(JSON.stringify(data, null, indent) ?? 'null');
}

/** Prints for people, with a number such as `0644` spelt as in its file. It is then no JSON. */
export function printAsSpelt(data: unknown): string {
  const json = JSON.stringify(data) ?? 'null';
  return json.replace(PRINTED, (_, digits: string, yaml?: string) => yaml ?? digits);
}

/** A client asks for the YAML spellings with this in its `Prefer` header. */
export const YAML_NUMBERS = 'yaml-numbers';

function bareUnlessSpelt(json: string): string {
  return json.replace(PRINTED, (object, digits: string, yaml?: string) => (yaml ? object : digits));
}

/** Prints as `printJson` does, but a number with a YAML spelling stays an object that holds it. */
export function printJsonWithSpellings(data: unknown): string {
  return bareUnlessSpelt(JSON.stringify(data) ?? 'null');
}

/** Prints as `printJsonWithSpellings` does, but more slowly, and takes bigints too. */
export function printJsonWithBigints(data: unknown): string {
  const marked = (_key: string, value: unknown): unknown =>
    typeof value === 'bigint' ? exactNumber(String(value)) : value;
  return bareUnlessSpelt(JSON.stringify(data, marked));
}
