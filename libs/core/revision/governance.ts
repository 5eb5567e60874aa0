/** Turns a task's plain input into what the engine works with, and a render back into files. */
import { handedDown } from '../control/handed-down.js';
import { inheritanceFrom } from '../control/inheritance.js';
import type { ControlledOutcome, Governance } from '../control/render.js';
import { isError, type Finding } from '../findings.js';
import { checkTree, type FileTree } from '../package/files.js';
import { layoutWarnings, readPackage, writePackage } from '../package/package.js';
import type { FunctionRunner } from '../pipeline/function.js';
import { fromJson, type JsonObject } from '../yaml/json.js';
import type { MapNode } from '../yaml/node.js';
import type { Finished, TaskContext } from './tasks.js';
import { validateResources } from './validate.js';

const definitionNodes = new WeakMap<JsonObject, MapNode>();

export function definitionsOf({ definitions }: Pick<TaskContext, 'definitions'>): MapNode[] {
  return definitions.flatMap((definition) => {
    const root = definitionNodes.get(definition) ?? fromJson(definition);
    if (root.kind !== 'map') return [];
    definitionNodes.set(definition, root);
    return root;
  });
}

export function governanceOf(setting: TaskContext, functions: FunctionRunner): Governance {
  const inheritance = inheritanceFrom(handedDown(setting.ancestors));
  return {
    functions,
    inheritance,
    waivers: setting.waivers,
    admission: setting.admission ?? {},
    definitions: definitionsOf(setting),
  };
}

/** Writes a render's files and validates them. Errors that one of `baselines` has too only warn. */
export function finish(
  outcome: ControlledOutcome,
  baselines: readonly (FileTree | undefined)[],
  faults: readonly Finding[] = [],
): Finished {
  const files = writePackage(outcome.package);
  checkTree(files);
  let invalid: Finding[] = [];
  if (outcome.status === 'Succeeded') {
    // The files are read again, so that findings give the lines as they are stored.
    const { resources } = readPackage(files);
    invalid = validateResources(resources, outcome.schemas);
    if (invalid.some(isError)) {
      const earlier = baselines.flatMap((tree) => (tree ? readPackage(tree).resources : []));
      invalid = validateResources(resources, outcome.schemas, earlier);
    }
  }
  const hasFailed = outcome.status === 'Failed' || faults.length > 0 || invalid.some(isError);
  return {
    files,
    render: {
      status: hasFailed ? 'Failed' : 'Succeeded',
      results: [...faults, ...outcome.results, ...invalid, ...layoutWarnings(files)],
    },
  };
}
