/** What a clone must supply in its package context. */
import { formatPath } from '../fields/path.js';
import type { Finding } from '../findings.js';
import { memoise } from '../memoise.js';
import { owningFolder, type Package } from '../package/package.js';
import { describeResource, isPackageContext, type Resource } from '../package/resource.js';
import { compilePattern } from '../schema/patterns.js';
import { entryAt, nodeAt, textAt } from '../yaml/node.js';
import { lineOf } from '../yaml/origin.js';
import type { InputRule } from './policy.js';

export const CONTEXT_FILE = 'package-context.yaml';

export function contextOf(pkg: Package): Resource | undefined {
  return pkg.resources.find(
    ({ root, file }) => isPackageContext(root) && owningFolder(pkg.folders, file) === '',
  );
}

const TYPES: ReadonlyMap<string, RegExp> = new Map([
  ['integer', /^[-+]?\d+$/],
  ['boolean', /^(true|false)$/],
]);

const patternOf = memoise(({ pattern }: InputRule) =>
  pattern === undefined ? undefined : compilePattern(pattern),
);

function fault(input: InputRule, value: string | undefined): string | undefined {
  if (value === undefined || value === '') return input.required ? 'is required' : undefined;
  const is = `, and is ${JSON.stringify(value)}`;
  if (TYPES.get(input.type)?.test(value) === false) return `must be of type ${input.type}${is}`;
  if (input.enum.length > 0 && !input.enum.includes(value))
    return `must be one of ${input.enum.join(', ')}${is}`;
  const pattern = patternOf(input);
  const matches = typeof pattern !== 'object' || pattern.matcher(value).find();
  return matches ? undefined : `must match ${input.pattern}${is}`;
}

/** One finding for each input that is missing or wrong. */
export function inputFaults(
  pkg: Package,
  inputs: readonly InputRule[],
  severity: Finding['severity'],
): Finding[] {
  const context = inputs.length > 0 ? contextOf(pkg) : undefined;
  const data = nodeAt(context?.root, 'data');
  const findings = new Map<string, Finding>();
  for (const input of inputs) {
    const reason = fault(input, textAt(data, input.key));
    if (!reason || findings.has(input.key)) continue;
    findings.set(input.key, {
      severity,
      code: 'INVALID_CONTEXT',
      file: context?.file ?? CONTEXT_FILE,
      line: lineOf(entryAt(data, input.key), context?.frame),
      resource: context && describeResource(context.root),
      path: formatPath(['data', input.key]),
      message: `the input ${input.key} ${reason}${input.description ? ` (${input.description})` : ''}`,
    });
  }
  return [...findings.values()];
}

export interface AskedInput extends InputRule {
  /** What a clone gets if it gives none. */
  readonly value: string | undefined;
}

/** Lists each key once. Where several policies have a rule for it, all hold and the nearest shows. */
export function askedInputs(upstream: Package, inputs: readonly InputRule[]): AskedInput[] {
  const data = nodeAt(contextOf(upstream)?.root, 'data');
  const asked = new Map<string, AskedInput>();
  for (const input of inputs) {
    const { key } = input;
    const earlier = asked.get(key);
    const choices = [earlier?.enum ?? [], input.enum].filter(({ length }) => length > 0);
    asked.set(key, {
      ...input,
      required: input.required || (earlier?.required ?? false),
      description: input.description ?? earlier?.description,
      pattern: input.pattern ?? earlier?.pattern,
      enum: choices[0]?.filter((choice) => choices.every((each) => each.includes(choice))) ?? [],
      value: textAt(data, key) ?? input.default ?? earlier?.value,
    });
  }
  return [...asked.values()];
}
