import { NO_EDITS, SubmittedEdits, type Edits } from '../control/edits.js';
import {
  describeOverruled,
  renderControlled,
  type ControlledOutcome,
  type Governance,
} from '../control/render.js';
import { refusal } from '../errors.js';
import { overrideLines } from '../package/overrides.js';
import type { Package } from '../package/package.js';

/** With nothing earlier there are no edits, but no override has been checked either. */
function firstEdits(pkg: Package): Edits {
  return { ...NO_EDITS, newOverrides: (id) => overrideLines(pkg.resources[id]?.root) };
}

/** Renders what a person submitted. Throws `POLICY_VIOLATION`, listing every violation. */
export async function renderWrite(
  pkg: Package,
  previous: Package | undefined,
  governance: Governance,
): Promise<ControlledOutcome> {
  return refusingViolations(
    await renderControlled(
      pkg,
      governance,
      previous ? new SubmittedEdits(previous, pkg) : firstEdits(pkg),
    ),
  );
}

export function refusingViolations(outcome: ControlledOutcome): ControlledOutcome {
  const violations = [
    ...outcome.overruled.map((each) => describeOverruled(each, outcome.schemas)),
    ...outcome.violations,
  ];
  if (violations.length > 0) throw refusal('POLICY_VIOLATION', violations);
  return outcome;
}
