/** What a proposal and a publication will want to know, worked out while the package is parsed. */
import { holdsData } from '../cluster/kinds.js';
import { inputFaults } from '../control/inputs.js';
import type { ControlledOutcome, Governance } from '../control/render.js';
import { kptfileIn } from '../control/steps.js';
import { waivedFields, waivedPlaces } from '../control/waivers.js';
import { isError, type Finding } from '../findings.js';
import type { FileTree } from '../package/files.js';
import { readPackage, type Package } from '../package/package.js';
import { describeName, nameOf } from '../package/resource.js';
import { isDeployed } from '../package/roles.js';
import { itemsAt, textAt } from '../yaml/node.js';
import { changedPaths, UNKNOWN_CHANGES } from './changed-paths.js';
import { checkPackage } from './check.js';
import type { Finished, Rendered } from './tasks.js';

export function openGates(pkg: Package): string[] {
  const kptfile = kptfileIn(pkg, '')?.root;
  const conditions = itemsAt(kptfile, 'status', 'conditions');
  const isMet = (gate: string): boolean => {
    const own = conditions.filter((each) => textAt(each, 'type') === gate);
    return own.length > 0 && own.every((each) => textAt(each, 'status') === 'True');
  };
  const gates = itemsAt(kptfile, 'info', 'readinessGates').flatMap(
    (gate) => textAt(gate, 'conditionType') ?? [],
  );
  return [...new Set(gates)].filter((gate) => !isMet(gate));
}

function dropsData(before: Package, after: Package): boolean {
  const [had = [], has = []] = [before, after].map(({ resources }) =>
    resources.filter(isDeployed).map(({ root }) => nameOf(root)),
  );
  const kept = new Set(has.filter(holdsData).map(describeName));
  const isEmptied = had.length > 0 && has.length === 0;
  return isEmptied || had.filter(holdsData).some((each) => !kept.has(describeName(each)));
}

/** A step can succeed without doing its work, as `set-namespace` does when it has no namespace. */
function idleStepFaults({ results }: ControlledOutcome): Finding[] {
  return results
    .filter(({ code }) => code === 'INVALID_FUNCTION_CONFIG' || code === 'INVALID_RESOURCE')
    .filter(isError)
    .map((each) => ({ ...each, message: `the step changed nothing: ${each.message}` }));
}

export async function withReadiness(
  { files, render }: Finished,
  outcome: ControlledOutcome,
  governance: Governance,
  baseline: FileTree | undefined,
): Promise<Omit<Rendered, 'blame'>> {
  const pkg = readPackage(files);
  // A render that changed nothing has shown that the next one won't.
  const faults: readonly Finding[] =
    render.status === 'Succeeded' && outcome.written.length > 0
      ? await checkPackage(pkg, governance)
      : inputFaults(pkg, governance.inheritance.inputs, 'error');
  // A blueprint may leave a step's config for its copies to fill in.
  const mustWork = render.status === 'Succeeded' && governance.inheritance.upstream;
  const blockers = [...(mustWork ? idleStepFaults(outcome) : []), ...faults];
  const changes = baseline
    ? changedPaths(readPackage(baseline), pkg, outcome.schemas)
    : UNKNOWN_CHANGES;
  const { inheritance, waivers } = governance;
  const waived = waivedFields(waivedPlaces(pkg, inheritance, waivers, outcome.schemas));
  return {
    files,
    render: {
      ...render,
      blockers,
      openGates: openGates(pkg),
      changedPaths: changes,
      ...(baseline && dropsData(readPackage(baseline), pkg) && { dropsData: true }),
      ...(waived.length > 0 && { waived }),
    },
  };
}
