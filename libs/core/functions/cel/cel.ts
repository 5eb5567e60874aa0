/** Checks resources against a team's own CEL rules. */
import { Budget } from '../../cel/cost.js';
import { ExpressionError } from '../../cel/errors.js';
import type { VariableValues } from '../../cel/expression.js';
import { listValue, nodeValue } from '../../cel/values.js';
import { isError, type Finding, type FindingPlace } from '../../findings.js';
import { isKptfile, isLocalConfig } from '../../package/resource.js';
import {
  FunctionError,
  placeOf,
  type FunctionInput,
  type FunctionOutput,
} from '../../pipeline/function.js';
import { mapOf, nodeAt } from '../../yaml/node.js';
import { lineOf } from '../../yaml/origin.js';
import { rulesOf, type CelRule, type RuleVariable } from './rules.js';

/** All the rules of a step, on all its resources, share this budget. */
const STEP_COST = 10_000_000;

export function cel({ resources, config }: FunctionInput): FunctionOutput {
  const budget = new Budget(STEP_COST);
  const shared = {
    object: null,
    resources: listValue(resources.map(({ root }) => root)),
    params: nodeValue(nodeAt(config, 'params') ?? mapOf([])),
  };
  const subjects = resources.filter(
    (each) => each.root !== config && !isKptfile(each) && !isLocalConfig(each.root),
  );
  const results = rulesOf(config).flatMap((rule) => {
    if (rule.scope === 'package') return judge(rule, shared, budget, () => ({}));
    return subjects.flatMap((resource) =>
      judge(rule, { ...shared, object: nodeValue(resource.root) }, budget, () => ({
        ...placeOf(resource, rule.path),
        line: lineOf(resource.root.entries[0], resource.frame),
      })),
    );
  });
  return { results, failed: results.some(isError) };
}

/** A rule that can't be evaluated has not passed. */
function judge(
  rule: CelRule,
  bindings: VariableValues<RuleVariable>,
  budget: Budget,
  place: () => FindingPlace,
): Finding[] {
  try {
    if (rule.when && !rule.when.test(bindings, budget)) return [];
    if (rule.expression.test(bindings, budget)) return [];
    const message = rule.messageExpression?.text(bindings, budget) ?? rule.message;
    return [{ severity: rule.severity, message, ...place() }];
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    const message = `the rule "${rule.source}" could not be evaluated: ${error.message}`;
    if (error.fault === 'too-costly')
      throw new FunctionError('FUNCTION_LIMIT_EXCEEDED', message, place());
    return [{ severity: rule.severity, message, ...place() }];
  }
}
