/** A gate says what must happen before a change goes on from where it is. */
import type { Gate, GateRule } from '#contract/bulk-updates.js';
import { parseDuration } from '#core/rollout/duration.js';
import { invalidInput } from '#platform/input.js';
import { soakOf } from './soak.js';

type GateCheck = Gate['checks'][number];

export function checkGateRule(path: string, rule: GateRule | undefined): void {
  if (rule?.healthyFor === undefined || parseDuration(rule.healthyFor)) return;
  throw invalidInput(`${path}.healthyFor`, 'must be a time such as 90s, 10m or 2h');
}

export function closedGate(rule: GateRule | undefined): Gate {
  return {
    manual: rule?.manual ?? false,
    openedBy: null,
    soak: soakOf(rule?.healthyFor),
    checks: [...new Set(rule?.checks)].map((name) => {
      return { name, status: 'Pending', message: null, by: null };
    }),
  };
}

/** Each follows the word "needs". An open gate has none. */
export function needsOf({ checks, manual, openedBy, soak }: Gate): string[] {
  const unmet = checks.filter(({ status }) => status !== 'Passed');
  const health = soak?.message ? `: ${soak.message}` : '';
  return [
    ...unmet.map(({ name, status }) => `the check ${name}, which is ${status}`),
    ...(manual && !openedBy ? ['its gate opened by hand'] : []),
    ...(soak && !soak.passed ? [`its rollouts healthy for ${soak.seconds}s${health}`] : []),
  ];
}

/** It gives nothing if the gate has no check of that name. */
export function withCheck<Of extends Gate>(gate: Of, check: GateCheck): Of | undefined {
  const index = gate.checks.findIndex(({ name }) => name === check.name);
  return index < 0 ? undefined : { ...gate, checks: gate.checks.with(index, check) };
}
