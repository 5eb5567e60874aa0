import { readFileSync } from 'node:fs';
import { builtInFunctions } from '#core/functions/built-in.js';
import { readPackage, writePackage } from '#core/package/package.js';
import { renderPackage } from '#core/pipeline/render.js';
import { builtInSchemas } from '#core/schema/registry.js';
import { textsOf, treeOf } from './packages.js';

/** Renders the files under a Kptfile that has this one mutator. */
export async function renderStep(step: object, texts: object, functions = builtInFunctions) {
  const Kptfile = JSON.stringify({
    apiVersion: 'kpt.dev/v1',
    kind: 'Kptfile',
    metadata: { name: 'app' },
    pipeline: { mutators: [step] },
  });
  const pkg = readPackage(treeOf({ Kptfile, ...texts }));
  const outcome = await renderPackage(pkg, { functions, schemas: builtInSchemas });
  const { Kptfile: _, ...files } = textsOf(writePackage(outcome.package));
  return { status: outcome.status, results: outcome.results, files };
}

/** The example config of this kind in the manual. */
export function documentedConfig(kind: string): string {
  const page = readFileSync(new URL('../../docs/custom-functions.md', import.meta.url), 'utf8');
  return page.split(/```(?:yaml)?\n/).find((block) => block.includes(`\nkind: ${kind}\n`)) ?? '';
}

export function deployment(name: string, spec: string): string {
  return `apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: ${name}\nspec:\n  ${spec}\n`;
}
