/** Field paths: Kubernetes JSONPath without the leading dot, with keyed items named by key. */
import { EngineError } from '../errors.js';
import { LIMITS } from '../limits.js';

export type KeyValues = readonly (readonly [key: string, value: string])[];

/** A map's key, a list's item by position or by keys, or every item (`[*]`). */
export type PathStep =
  | string
  | { readonly kind: 'index'; readonly index: number }
  | { readonly kind: 'keys'; readonly keys: KeyValues }
  | typeof EVERY;
export type FieldPath = readonly PathStep[];

export const EVERY = { kind: 'every' } as const;

export function positionalPath(steps: readonly (string | number)[]): FieldPath {
  return steps.map((step) => (typeof step === 'string' ? step : { kind: 'index', index: step }));
}

const BARE_KEY = /^(?!\$$)[^\s.[\]'"\\*]+$/;
const BARE_VALUE = /^[^\s,[\]'"\\]+$/;
const BARE_NAME = /^[^\s,=[\]'"\\?]+$/;

function quote(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&').replaceAll('\n', '\\n').replaceAll('\r', '\\r')}'`;
}

function formatStep(step: PathStep, isFirst: boolean): string {
  if (typeof step === 'string') {
    return BARE_KEY.test(step) ? (isFirst ? step : `.${step}`) : `[${quote(step)}]`;
  }
  if (step.kind === 'index') return `[${step.index}]`;
  if (step.kind === 'every') return '[*]';
  const pairs = step.keys.map(
    ([key, value]) =>
      `${BARE_NAME.test(key) ? key : quote(key)}=${BARE_VALUE.test(value) ? value : quote(value)}`,
  );
  return `[${pairs.join()}]`;
}

export function formatPath(path: FieldPath): string {
  return path.map((step, index) => formatStep(step, index === 0)).join('');
}

const QUOTED = String.raw`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`;
const PAIR = String.raw`(${QUOTED}|[^,=[\]'"]+)=(${QUOTED}|[^,[\]'"]*)`;
const FILTER = String.raw`@\.([\w-]+)\s*==\s*(${QUOTED}|[\w.-]+)`;

function unquote(text: string): string {
  if (!/^['"]/.test(text)) return text.trim();
  const escapes: Record<string, string> = { n: '\n', r: '\r' };
  return text
    .slice(1, -1)
    .replace(/\\(.)/g, (_, character: string) => escapes[character] ?? character);
}

function keysIn(text: string, pattern: string): PathStep {
  const matches = [...text.matchAll(new RegExp(pattern, 'g'))];
  return {
    kind: 'keys',
    keys: matches.map(([, key = '', value = '']) => [unquote(key), unquote(value)]),
  };
}

const STEP_FORMS: readonly (readonly [RegExp, (match: RegExpExecArray) => PathStep])[] = [
  [/\.?\[\*\]/y, () => EVERY],
  [/\.?\[(\d{1,9})\]/y, ([, index]) => ({ kind: 'index', index: Number(index) })],
  [new RegExp(String.raw`\.?\[(${QUOTED})\]`, 'y'), ([, key = '']) => unquote(key)],
  [
    new RegExp(String.raw`\[\?\(\s*${FILTER}(?:\s*&&\s*${FILTER})*\s*\)\]`, 'y'),
    ([all]) => keysIn(all, FILTER),
  ],
  [
    new RegExp(String.raw`\[(?!\?)${PAIR}(?:,${PAIR})*\]`, 'y'),
    ([all]) => keysIn(all.slice(1), PAIR),
  ],
  [/(?:^|\.)((?:[^\s.[\]'"\\*]|\\\.)+)/y, ([, key = '']) => key.replaceAll('\\.', '.')],
];

/**
 * Splits a path of any syntax, and refuses one that is deeper than a resource can be. Code that
 * follows a path does so by recursion.
 */
export function boundedParts<Part>(
  text: string,
  split: (text: string) => Part[],
  refuse: (message: string) => Error,
): Part[] {
  const over = (limit: string): Error =>
    refuse(`the path ${JSON.stringify(text.slice(0, 40))}… is over the limit of ${limit}`);
  if (text.length > LIMITS.fieldPathCharacters)
    throw over(`${LIMITS.fieldPathCharacters} characters`);
  const parts = split(text);
  if (parts.length > LIMITS.nesting) throw over(`${LIMITS.nesting} steps`);
  return parts;
}

/** Also takes `[0]`, `[*]`, `[?(@.name=="web")]` and a leading dot. Throws `INVALID_FIELD_PATH`. */
export function parsePath(text: string): FieldPath {
  return boundedParts(text, readSteps, (message) => new EngineError('INVALID_FIELD_PATH', message));
}

function readSteps(input: string): PathStep[] {
  const text = input.trim().replace(/^\$(?=[.[])/, '');
  const path: PathStep[] = [];
  let at = 0;
  do {
    const found = readStep(text, at);
    if (!found) {
      const reason =
        text === '' ? 'it is empty' : `${JSON.stringify(text.slice(at))} is not a key or a [step]`;
      throw new EngineError(
        'INVALID_FIELD_PATH',
        `${JSON.stringify(input)} is not a field path: ${reason}`,
      );
    }
    path.push(found.step);
    at = found.end;
  } while (at < text.length);
  return path;
}

function readStep(text: string, at: number): { step: PathStep; end: number } | undefined {
  for (const [pattern, read] of STEP_FORMS) {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (match) return { step: read(match), end: at + match[0].length };
  }
  return undefined;
}

function sameStep(a: PathStep, b: PathStep | undefined): boolean {
  if (typeof a === 'string' || typeof b !== 'object') return a === b;
  return formatStep(a, false) === formatStep(b, false);
}

/** Tells whether `path` is `prefix` or lies below it. Both are as a diff or `locate` gives them. */
export function startsWith(path: FieldPath, prefix: FieldPath): boolean {
  return prefix.length <= path.length && prefix.every((step, index) => sameStep(step, path[index]));
}

export function overlaps(a: FieldPath, b: FieldPath): boolean {
  return a.length < b.length ? startsWith(b, a) : startsWith(a, b);
}

export function isIndex(step: FieldPath[number]): boolean {
  return typeof step === 'object' && step.kind === 'index';
}

/** An index holds for one form of a list, and may name another item in the next. */
export function hasIndex(path: FieldPath): boolean {
  return path.some(isIndex);
}
