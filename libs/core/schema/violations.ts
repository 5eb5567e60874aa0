/** The one walk of a resource against its schema. */
import { memoiseAll } from '../memoise.js';
import { isWholeBlock } from '../yaml/blocks.js';
import {
  entryAt,
  isNull,
  isString,
  slotsOf,
  type ListNode,
  type MapNode,
  type Node,
} from '../yaml/node.js';
import { constraintFault } from './constraints.js';
import { withDefaults } from './defaults.js';
import type { Constraints, Schema } from './schema.js';
import { suggestion } from './suggestion.js';
import { typeFault } from './types.js';

export interface Violation {
  readonly code: 'UNKNOWN_FIELD' | 'MISSING_FIELD' | 'INVALID_VALUE';
  readonly message: string;
  /** Keys and list positions from the root. A missing field is reported on its parent. */
  readonly steps: readonly (string | number)[];
}

// A fleet's sites share most of their resources, and a rebase leaves most of them untouched.
export const violationsOf = memoiseAll(
  (node: Node, schema: Schema, ...keys: string[]): readonly Violation[] => {
    const walk = new Walk(keys, false);
    walk.visit(node, schema);
    return walk.violations;
  },
);

const FLUX_VARIABLE = /\$\{[A-Za-z_]\w*[}:=#%/^,-]/;
const RESOURCE_FIELDS = ['apiVersion', 'kind'];

function isVariable(node: Node): boolean {
  return isString(node) && FLUX_VARIABLE.test(node.value);
}

export function holdsVariable(node: Node): boolean {
  return isVariable(node) || slotsOf(node).some((slot) => holdsVariable(slot.value));
}

class Walk {
  readonly violations: Violation[] = [];
  /** The walk met a string whose `format` only the API server checks, so a pass proves less. */
  private isUnsure = false;

  constructor(
    private readonly steps: (string | number)[],
    /** The walk is inside `allOf` or the like, where a schema names only the fields that it limits. */
    private readonly isPartial: boolean,
  ) {}

  visit(node: Node, schema: Schema): void {
    const fault = typeFault(node, schema);
    if (fault !== undefined) return this.reject(node, fault);
    if (node.kind === 'map') this.visitMap(node, schema);
    else if (node.kind === 'list') this.visitList(node, schema);
    else if (this.isPartial && schema.format !== undefined) this.isUnsure = true;
    if (schema.constraints) this.constrain(withDefaults(node, schema), schema.constraints);
  }

  private visitMap(node: MapNode, schema: Schema): void {
    const { properties, additionalProperties } = schema;
    for (const { key, value } of node.entries) {
      const field = properties?.get(key) ?? additionalProperties;
      this.steps.push(key);
      if (!field) this.visitUnknown(key, schema);
      else if (this.steps.length === 1 && !this.isPartial && isWholeBlock(value))
        for (const each of violationsOf(value, field, key)) this.violations.push(each);
      // The server reads a null field as one that was left out.
      else if (!isNull(value)) this.visit(value, field);
      this.steps.pop();
    }
    if (schema.required) this.require(node, schema, schema.required);
    if (schema.isResource) this.require(node, schema, RESOURCE_FIELDS);
  }

  private visitUnknown(key: string, schema: Schema): void {
    if (this.isPartial || schema.keepsUnknownFields || FLUX_VARIABLE.test(key)) return;
    const known = [...(schema.properties?.keys() ?? [])];
    this.report('UNKNOWN_FIELD', `unknown field "${key}"${suggestion(key, known)}`);
  }

  private require(node: Node, schema: Schema, keys: readonly string[]): void {
    // Generators write an empty `status`, and the server discards it.
    if (this.steps[0] === 'status' && !this.isPartial) return;
    for (const key of keys) {
      const value = entryAt(node, key)?.value;
      if (value && !isNull(value)) continue;
      const field = schema.properties?.get(key);
      if (field?.default !== undefined || (value && field?.nullable)) continue;
      this.report('MISSING_FIELD', `the required field "${key}" is missing`);
    }
  }

  private visitList(node: ListNode, { items }: Schema): void {
    if (!items) return;
    let index = 0;
    for (const { value } of node.items) {
      this.steps.push(index++);
      if (!isNull(value)) this.visit(value, items);
      // Go reads a null as a built-in type with no field set.
      else if (items.name && items.type === 'object')
        this.require(value, items, items.required ?? []);
      else if (!items.nullable && items.default === undefined) this.visit(value, items);
      this.steps.pop();
    }
  }

  private constrain(node: Node, limits: Constraints): void {
    const fault = constraintFault(node, limits);
    if (fault !== undefined) this.reject(node, fault);
    const { allOf, anyOf, oneOf, not } = limits;
    if (allOf)
      this.violations.push(...this.attempt(node, allOf).flatMap((each) => each.violations));
    if (!(anyOf ?? oneOf ?? not) || holdsVariable(node)) return;
    if (anyOf) this.choose(node, this.attempt(node, anyOf), Infinity);
    if (oneOf) this.choose(node, this.attempt(node, oneOf), 1);
    if (not && this.attempt(node, [not]).some((each) => each.surelyPassed)) {
      this.reject(node, 'has a form that its schema rules out');
    }
  }

  private attempt(node: Node, options: readonly Schema[]): Walk[] {
    return options.map((option) => {
      const walk = new Walk(this.steps, true);
      walk.visit(node, option);
      this.isUnsure ||= walk.isUnsure;
      return walk;
    });
  }

  private get surelyPassed(): boolean {
    return this.violations.length === 0 && !this.isUnsure;
  }

  private choose(node: Node, attempts: readonly Walk[], most: number): void {
    const faults = attempts.flatMap(({ violations }) => violations.slice(0, 1));
    if (faults.length === attempts.length) {
      const reasons = faults.map(({ steps, message }) =>
        `${steps.slice(this.steps.length).join('.')} ${message}`.trim(),
      );
      this.reject(node, `fits none of the allowed forms: ${[...new Set(reasons)].join(', or ')}`);
    } else if (attempts.filter((each) => each.surelyPassed).length > most) {
      this.reject(node, 'fits several of the allowed forms, and must fit exactly one');
    }
  }

  private reject(node: Node, message: string): void {
    if (!isVariable(node)) this.report('INVALID_VALUE', message);
  }

  private report(code: Violation['code'], message: string): void {
    this.violations.push({ code, message, steps: [...this.steps] });
  }
}
