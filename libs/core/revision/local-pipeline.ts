/** What local's own functions write. It needs no history, so it holds for imported packages too. */
import { addedStep, kindSteps } from '../control/admission.js';
import type { Governance } from '../control/render.js';
import { mutatorsOnly } from '../control/schedule.js';
import { configFileOf, stepsIn } from '../control/steps.js';
import type { Rendering } from '../merge/options.js';
import { comparePaths } from '../package/files.js';
import type { Package } from '../package/package.js';
import { isKptfile, isLocalConfig, isPackageContext, type Resource } from '../package/resource.js';
import { schemasOf } from '../package/schemas.js';
import { renderPackage, type RenderOutcome } from '../pipeline/render.js';
import type { MapNode } from '../yaml/node.js';

export function runMutators(
  pkg: Package,
  { functions, definitions, admission }: Governance,
): Promise<RenderOutcome> {
  return renderPackage(pkg, {
    functions: mutatorsOnly(functions),
    schemas: schemasOf([pkg], definitions),
    first: kindSteps(pkg, admission),
    last: admission.mutators?.map((each) => addedStep(each, 'mutator')),
  });
}

/** Renders the resources of other sides with local's pipeline and configs. */
export async function renderingOf(
  others: readonly Package[],
  local: Package,
  governance: Governance,
): Promise<Rendering> {
  const steps = local.folders.flatMap((folder) => stepsIn(local, folder) ?? []);
  const configFiles = new Set(steps.map(({ step }) => configFileOf(step)));
  const isConfig = (each: Resource): boolean =>
    isKptfile(each) ||
    isLocalConfig(each.root) ||
    isPackageContext(each.root) ||
    configFiles.has(each.file);
  const rendered = new Map<Resource, MapNode | null>();
  for (const other of others) {
    const resources = [
      ...local.resources.filter(isConfig),
      ...other.resources.filter((each) => !isConfig(each)),
    ];
    resources.sort((a, b) => comparePaths(a.file, b.file));
    const { status, finalForms } = await runMutators(
      { ...local, resources, strays: [] },
      governance,
    );
    if (status === 'Failed') continue;
    resources.forEach((each, index) => {
      if (!isConfig(each)) rendered.set(each, finalForms[index]?.root ?? null);
    });
  }
  return (resource) => rendered.get(resource);
}
