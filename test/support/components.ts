import { describe, it } from 'vitest';
import { findProgram } from '../../bench/support/programs.js';

/** Programs that .ci/run can't install, so that even there their suites may be skipped. */
const OPTIONAL = ['kpt'];

/**
 * A suite that needs real programs, such as `postgres`, `git` or `kpt`. Without them it is skipped
 * and named; under STEMMA_REQUIRE_COMPONENTS, which .ci/run sets, it fails.
 */
export function describeWith(programs: string | string[], name: string, suite: () => void): void {
  const missing = [programs].flat().filter((program) => findProgram(program) === undefined);
  if (missing.length === 0) {
    describe(name, suite);
    return;
  }
  const reason = `${missing.join(' and ')} not found`;
  if (process.env.STEMMA_REQUIRE_COMPONENTS && missing.some((it) => !OPTIONAL.includes(it))) {
    it(name, () => {
      throw new Error(reason);
    });
    return;
  }
  process.stderr.write(`Skipped "${name}": ${reason}.\n`);
  describe.skip(`${name} (${reason})`, suite);
}
