/** The limits that a schema sets on one value: choices, bounds, sizes and a pattern. */
import type { RE2JS } from 're2js';
import { sameValue } from '../yaml/equality.js';
import { fromJson, type Json } from '../yaml/json.js';
import type { Node } from '../yaml/node.js';
import { compilePattern } from './patterns.js';
import type { Constraints } from './schema.js';

const CHOICES_SHOWN = 12;

/** The first limit that the value breaks. */
export function constraintFault(node: Node, limits: Constraints): string | undefined {
  if (limits.enum && !limits.enum.some((choice) => isChoice(node, choice))) {
    return `must be one of ${listChoices(limits.enum)}`;
  }
  if (node.kind === 'map') {
    return sizeFault(node.entries.length, limits.minProperties, limits.maxProperties, 'field');
  }
  if (node.kind === 'list') {
    return sizeFault(node.items.length, limits.minItems, limits.maxItems, 'item');
  }
  const { value } = node;
  if (typeof value === 'string') return stringFault(value, limits);
  return typeof value === 'boolean' || value === null ? undefined : numberFault(value, limits);
}

function isChoice(node: Node, choice: Json): boolean {
  return node.kind === 'scalar' ? node.value === choice : sameValue(node, fromJson(choice));
}

function listChoices(choices: readonly Json[]): string {
  const shown = choices.slice(0, CHOICES_SHOWN).map((choice) => JSON.stringify(choice));
  const more = choices.length - shown.length;
  return shown.join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function sizeFault(size: number, min = 0, max = Infinity, unit = 'character'): string | undefined {
  if (size >= min && size <= max) return undefined;
  const [side, limit] = size < min ? ['least', min] : ['most', max];
  return `must have at ${side} ${limit} ${unit}${limit === 1 ? '' : 's'}`;
}

const patterns = new WeakMap<Constraints, RE2JS | string>();

function stringFault(value: string, limits: Constraints): string | undefined {
  const { minLength, maxLength, pattern } = limits;
  if (minLength !== undefined || maxLength !== undefined) {
    const fault = sizeFault([...value].length, minLength, maxLength);
    if (fault) return fault;
  }
  if (pattern === undefined) return undefined;
  let compiled = patterns.get(limits);
  if (!compiled) patterns.set(limits, (compiled = compilePattern(pattern)));
  // A pattern that doesn't compile is the CRD's fault, not this value's.
  return typeof compiled === 'string' || compiled.test(value) ? undefined : `must match ${pattern}`;
}

function numberFault(value: number | bigint, limits: Constraints): string | undefined {
  const { minimum = -Infinity, maximum = Infinity, multipleOf } = limits;
  if (limits.exclusiveMinimum && value <= minimum) return `must be more than ${minimum}`;
  if (limits.exclusiveMaximum && value >= maximum) return `must be less than ${maximum}`;
  if (value < minimum) return `must be at least ${minimum}`;
  if (value > maximum) return `must be at most ${maximum}`;
  if (!multipleOf) return undefined;
  // 0.3 / 0.1 is a little under 3.
  const times = Number(value) / multipleOf;
  return Math.abs(times - Math.round(times)) < 1e-9
    ? undefined
    : `must be a multiple of ${multipleOf}`;
}
