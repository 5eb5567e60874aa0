/** Tells whether a blend of two texts has broken the format that both were in. */
import { LRUCache } from 'lru-cache';
import { parse as parseToml, TomlError } from 'smol-toml';
import { unlessRefused } from '../errors.js';
import type { ParsedYaml } from '../yaml/document.js';
import { parseYaml } from '../yaml/parse.js';

/** Counts how often a text sets each key in its section. A text in another format has no counts. */
type KeyCounts = ReadonlyMap<string, number> | undefined;

interface Format {
  readonly name: string;
  readonly keysOf: (text: string, name: string) => KeyCounts;
}

const NO_KEYS: KeyCounts = new Map();

/** Prose, scripts and these formats can look like YAML by chance. */
const NOT_YAML = /\.(md|txt|rst|sh|bash|py|lua|js|sql|toml|ini|properties|env)$/i;

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch (error) {
    if (error instanceof SyntaxError) return false;
    throw error;
  }
}

/** One merge reads a text several times, and the sites of a fleet share base's and upstream's. */
const parsedTexts = new LRUCache<string, { yaml: ParsedYaml | undefined }>({
  maxSize: 2 ** 20,
  sizeCalculation: (_, text) => text.length + 1,
  memoMethod: (text) => ({ yaml: unlessRefused(() => parseYaml(text, '')) }),
});

/** The documents of a text that holds YAML or JSON maps or lists, and nothing else. */
export function dataIn(text: string, name: string): ParsedYaml | undefined {
  if (NOT_YAML.test(name) || !(text.trim().includes('\n') || text.endsWith('\n') || isJson(text)))
    return undefined;
  const { yaml } = parsedTexts.memo(text);
  if (!yaml || yaml.documents.length === 0) return undefined;
  return yaml.documents.every(({ root }) => root.kind !== 'scalar') ? yaml : undefined;
}

/** The parser refuses a repeated key unless its value is the same, so only those are left to count. */
function yamlKeys(text: string, name: string): KeyCounts {
  const data = dataIn(text, name);
  return data && new Map([['', 1 + data.repeatedKeys]]);
}

function tomlKeys(text: string): KeyCounts {
  const keys = new Map<string, number>();
  const visit = (value: unknown, path: string): void => {
    keys.set(path, 1);
    if (Array.isArray(value)) for (const each of value) visit(each, path);
    else if (typeof value === 'object' && value !== null)
      for (const [key, each] of Object.entries(value)) visit(each, `${path}\0${key}`);
  };
  try {
    visit(parseToml(text, { integersAsBigInt: 'asNeeded' }), '');
    return keys;
  } catch (error) {
    if (error instanceof TomlError) return undefined;
    throw error;
  }
}

const ASSIGNMENT = /^\s*(?:export\s+)?([^\s=]+(?: [^\s=]+)*)\s*=/;
const PROPERTY = /^\s*((?:\\.|[^\s=:\\])+)/;
const INI_OPTION = /^\s*([^=:]*[^\s=:])/;

/** Without a name that says so, a text is in these formats only if each line assigns with `=`. */
function settingKeys(text: string, name: string): KeyCounts {
  const isNamed = /\.(ini|cnf)$/i.test(name);
  const pattern = /\.properties$/i.test(name) ? PROPERTY : isNamed ? INI_OPTION : ASSIGNMENT;
  const keys = new Map<string, number>();
  let section = '';
  for (const line of text.replace(/\\\r?\n/g, '').split(/\r?\n/)) {
    if (/^\s*([#;!]|$)/.test(line)) continue;
    const header = /^\s*(\[.*\])\s*([#;].*)?$/.exec(line)?.[1];
    const key = header === undefined ? pattern.exec(line)?.[1] : '';
    if (key === undefined) return undefined;
    section = header ?? section;
    keys.set(`${section}\0${key}`, (keys.get(`${section}\0${key}`) ?? 0) + 1);
  }
  return keys;
}

const FORMATS: readonly Format[] = [
  { name: 'JSON', keysOf: (text) => (isJson(text) ? NO_KEYS : undefined) },
  { name: 'YAML', keysOf: yamlKeys },
  { name: 'TOML', keysOf: tomlKeys },
  { name: 'INI or properties', keysOf: settingKeys },
];

/**
 * What is wrong with `merged`, where both `sides` are in one format. A key that a side repeats may
 * be repeated. One that neither side has went into another section.
 */
export function formatFault(
  name: string,
  sides: readonly [string, string],
  merged: string,
): string | undefined {
  if (merged.trim() === '') return undefined;
  for (const format of FORMATS) {
    const first = format.keysOf(sides[0], name);
    const second = first && format.keysOf(sides[1], name);
    if (!first || !second) continue;
    const keys = format.keysOf(merged, name);
    if (!keys) return `it would not parse as ${format.name}, or would repeat a key`;
    for (const [key, count] of keys) {
      const most = Math.max(first.get(key) ?? 0, second.get(key) ?? 0);
      if (most === 0) return 'a key would stand in another section';
      if (most === 1 && count > 1) return 'it would repeat a key';
    }
  }
  return undefined;
}
