/** The PackagePolicy resource, read strictly. */
import { EngineError, refusal } from '../errors.js';
import { parsePath, type FieldPath } from '../fields/path.js';
import type { Finding } from '../findings.js';
import { Memo } from '../memoise.js';
import { readSelector, type Selector } from '../package/kptfile.js';
import { notableAmong } from '../package/notable.js';
import { owningFolder, type Package } from '../package/package.js';
import { describeResource, isStemmaKind, type Resource } from '../package/resource.js';
import { schemaErrors } from '../package/schema-findings.js';
import { ANY, array, BOOLEAN, object, ownKind, SELECTOR, STRING } from '../schema/own-kinds.js';
import { compilePattern } from '../schema/patterns.js';
import { isTrueAt, mapOf, nodeAt, slotsOf, textAt, textsAt, type Node } from '../yaml/node.js';
import { lineOf } from '../yaml/origin.js';

export type Control = 'hard' | 'soft';

export interface FunctionRule {
  readonly name: string;
  readonly control: Control | undefined;
  readonly required: boolean;
  readonly line: number | undefined;
}

export interface Lock {
  readonly select: Selector;
  readonly path: FieldPath;
  readonly reason: string | undefined;
}

export interface InputRule {
  readonly key: string;
  readonly required: boolean;
  readonly description: string | undefined;
  readonly default: string | undefined;
  readonly pattern: string | undefined;
  readonly enum: readonly string[];
  readonly type: string;
}

export interface Rules {
  readonly functions: readonly FunctionRule[];
  readonly locks: readonly Lock[];
  readonly inputs: readonly InputRule[];
}

export interface Policy extends Rules {
  readonly resource: Resource;
  /** The policy belongs to the package in this folder. */
  readonly folder: string;
}

const SPEC = object({
  functions: array(
    object(
      { name: STRING, control: { ...STRING, enum: ['hard', 'soft'] }, required: BOOLEAN },
      'name',
    ),
  ),
  fields: array(
    object(
      {
        select: SELECTOR,
        path: STRING,
        reason: STRING,
      },
      'path',
    ),
  ),
  inputs: array(
    object(
      {
        key: STRING,
        required: BOOLEAN,
        description: STRING,
        default: ANY,
        pattern: STRING,
        enum: array(ANY),
        type: { ...STRING, enum: ['string', 'integer', 'boolean'] },
      },
      'key',
    ),
  ),
});

const SCHEMAS = ownKind('PackagePolicy', SPEC);

function readInput(node: Node): InputRule {
  return {
    key: textAt(node, 'key') ?? '',
    required: isTrueAt(node, 'required'),
    description: textAt(node, 'description'),
    default: textAt(node, 'default'),
    pattern: textAt(node, 'pattern'),
    enum: textsAt(node, 'enum'),
    type: textAt(node, 'type') ?? 'string',
  };
}

function decode(resource: Resource): Rules | Finding[] {
  const faults = schemaErrors(resource, SCHEMAS);
  if (faults.length > 0) return faults;
  const read = <T>(
    list: string,
    make: (node: Node, fault: (message: string) => void, line?: number) => T,
  ): T[] =>
    slotsOf(nodeAt(resource.root, 'spec', list)).map((slot, index) => {
      const place = {
        file: resource.file,
        line: lineOf(slot, resource.frame),
        resource: describeResource(resource.root),
      };
      const path = `spec.${list}[${index}]`;
      return make(
        slot.value,
        (message) => faults.push({ severity: 'error', ...place, path, message }),
        place.line,
      );
    });
  const rules: Rules = {
    functions: read('functions', (node, _, line) => ({
      name: textAt(node, 'name') ?? '',
      control: (['hard', 'soft'] as const).find((each) => each === textAt(node, 'control')),
      required: isTrueAt(node, 'required'),
      line,
    })),
    locks: read('fields', (node, fault) => {
      const select = readSelector(nodeAt(node, 'select') ?? mapOf([]));
      const lock = { select, path: [], reason: textAt(node, 'reason') };
      try {
        return { ...lock, path: parsePath(textAt(node, 'path') ?? '') };
      } catch (error) {
        if (!(error instanceof EngineError)) throw error;
        fault(error.message);
        return lock;
      }
    }),
    inputs: read('inputs', (node, fault) => {
      const input = readInput(node);
      const pattern = input.pattern === undefined ? undefined : compilePattern(input.pattern);
      if (typeof pattern === 'string') fault(`the pattern is not a regular expression: ${pattern}`);
      return input;
    }),
  };
  return faults.length > 0 ? faults : rules;
}

const decoded = new Memo<Resource, Rules>();

/** Throws `POLICY_VIOLATION` for a policy that can't be read: a rule that is ignored is worse than none. */
export function policiesOf(pkg: Pick<Package, 'resources' | 'folders'>): Policy[] {
  return notableAmong(pkg.resources)
    .filter(({ root }) => isStemmaKind(root, 'PackagePolicy'))
    .map((resource) => {
      const rules = decoded.get(resource) ?? decode(resource);
      if (Array.isArray(rules)) throw refusal('POLICY_VIOLATION', rules);
      decoded.set(resource, rules);
      const { functions, locks, inputs } = rules;
      return {
        functions,
        locks,
        inputs,
        resource,
        folder: owningFolder(pkg.folders, resource.file),
      };
    });
}
