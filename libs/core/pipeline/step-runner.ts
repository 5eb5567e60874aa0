/** Runs one step at a time, and keeps the record of a render. */
import { isError, type Finding } from '../findings.js';
import { isInside } from '../package/files.js';
import { visibilityOf } from '../package/krmignore.js';
import { mayHoldResources, owningFolder } from '../package/package.js';
import { newResource, withRoot, type Resource } from '../package/resource.js';
import type { SchemaRegistry } from '../schema/registry.js';
import { messageMask } from '../secrets/messages.js';
import { withAliasesFollowing } from '../yaml/aliases.js';
import { mapOf, type MapNode } from '../yaml/node.js';
import { onlyWhen } from './condition.js';
import { configAmong, configRefFault } from './config-source.js';
import {
  FunctionError,
  type FunctionOutput,
  type FunctionRunner,
  type KrmFunction,
  type PipelineResource,
  type ReturnedResource,
} from './function.js';
import type { PlannedStep, RenderInput } from './plan.js';
import { checkResource } from './resource-check.js';
import { selectResources, type Selection } from './selectors.js';
import { changesBetween, settle, type ResourceChange } from './settle.js';
import type { Step } from './step.js';
import { withStringsKept } from './strings.js';

export interface StepRecord {
  readonly step: Step;
  /** The config came from this file, relative to the top package. An inline config has none. */
  readonly configFile: string | undefined;
  readonly results: readonly Finding[];
  /** The changes are as `afterMutator` left them. A validator, or a step that failed, has none. */
  readonly changes: readonly ResourceChange[];
}

/** A mutator has succeeded. `before` and `after` hold all that its pipeline works on. */
export interface Mutation extends StepRecord {
  readonly before: readonly PipelineResource[];
  readonly after: readonly PipelineResource[];
}

export interface StepOptions {
  readonly functions: FunctionRunner;
  readonly schemas: SchemaRegistry;
  /** By default, the step's own selectors decide. */
  readonly select?: Selection;
  /** May return resources to go on with in place of `after`, or throw a `FunctionError`. */
  readonly afterMutator?: (mutation: Mutation) => readonly ReturnedResource[] | undefined;
}

export class StepRunner {
  readonly records: StepRecord[] = [];
  private nextId: number;
  private readonly newId = (): number => this.nextId++;

  constructor(
    private readonly renderInput: RenderInput,
    private readonly options: StepOptions,
  ) {
    this.nextId = renderInput.resources.length;
  }

  /** Returns the resources after the step, or nothing if it failed. */
  async run(
    planned: PlannedStep,
    before: readonly PipelineResource[],
  ): Promise<readonly PipelineResource[] | undefined> {
    const { step } = planned;
    const results: Finding[] = [];
    const config = configResourceOf(planned, before);
    const configFile = config?.file;
    try {
      const selected = (this.options.select ?? selectResources)(step, before);
      this.checkInput(step, selected);
      const output = await this.call(step, selected, config, before);
      const told = discreet(resultsOf(output), step, before, output.resources);
      for (const result of told) results.push({ ...result, function: step.name });
      if (!output.failed) {
        const follow = output.detachesAliases ? asEdited : withAliasesFollowing;
        const returned = mapEdits(selected, output.resources ?? selected, (old, root) =>
          withStringsKept(old, old ? follow(old, root) : root, this.options.schemas),
        );
        // A validator's output is checked and thrown away, so where it puts things is no matter.
        if (step.role === 'validator') output.resources?.forEach(checkResource);
        const after =
          step.role === 'mutator' ? settle(before, selected, returned, this.newId) : before;
        const changes = changesBetween(before, after);
        return this.accept({ step, configFile, results, before, after, changes }, follow);
      }
    } catch (error) {
      if (!(error instanceof FunctionError)) throw error;
      results.push(...discreet([findingOf(error, step, configFile)], step, before));
    }
    this.records.push({ step, configFile, results, changes: [] });
    return undefined;
  }

  private checkInput(step: Step, selected: readonly PipelineResource[]): void {
    selected.forEach(checkResource);
    const { strays, folders } = this.renderInput.package;
    for (const { file = '', line, message } of strays) {
      const folder = owningFolder(folders, file);
      const nameless = { ...newResource(file, mapOf([])), id: -1, folder, index: 0 };
      if (isInside(file, step.folder) && selectResources(step, [nameless]).length > 0) {
        throw new FunctionError('INVALID_RESOURCE', message, { file, line });
      }
    }
  }

  private call(
    step: Step,
    resources: readonly PipelineResource[],
    configResource: Resource | undefined,
    all: readonly PipelineResource[],
  ): FunctionOutput | Promise<FunctionOutput> {
    const { root: config = step.config, frame: configFrame } = configResource ?? {};
    const call: KrmFunction = (input) => {
      if (step.configRef && !config) throw configRefFault(step, all);
      const run = step.run ?? this.options.functions.find(step);
      if (run) return run(input);
      throw new FunctionError('FUNCTION_UNAVAILABLE', howToProvide(step));
    };
    return onlyWhen(
      step.when,
      call,
    )({ resources, config, configFrame, step, schemas: this.options.schemas });
  }

  private accept(mutation: Mutation, follow: typeof asEdited): readonly PipelineResource[] {
    const { step, configFile, results, before, after: returned } = mutation;
    const held = step.role === 'mutator' && this.options.afterMutator?.(mutation);
    // An anchored value that the hook put back takes its aliases back with it.
    const amended =
      held && mapEdits(returned, held, (old, root) => (old ? follow(old, root) : root));
    // The hook may bring back what the function removed.
    const known = amended
      ? [...new Map([...before, ...returned].map((each) => [each.id, each])).values()]
      : [];
    const after = amended ? settle(known, known, amended, this.newId) : returned;
    const changes = amended ? changesBetween(before, after) : mutation.changes;
    for (const change of changes) this.checkDestination(change);
    this.records.push({ step, configFile, results, changes });
    return after;
  }

  /** A file that the render never read must not be written over. */
  private checkDestination({ before, after }: ResourceChange): void {
    if (!after || after.file === before?.file || this.renderInput.byFile.has(after.file)) return;
    const { files, strays } = this.renderInput.package;
    if (!files.has(after.file)) return;
    const wasRead = mayHoldResources(after.file) && !visibilityOf(files).isHidden(after.file);
    if (wasRead && !strays.some(({ file }) => file === after.file)) return;
    const message =
      'a resource was given the path of a file that is hidden or holds something else';
    throw new FunctionError('INVALID_FUNCTION_OUTPUT', message, { file: after.file });
  }
}

function asEdited(_before: MapNode, after: MapNode): MapNode {
  return after;
}

/** Passes each output that isn't its input through `finish`. A new resource has no `before`. */
function mapEdits(
  inputs: readonly PipelineResource[],
  outputs: readonly ReturnedResource[],
  finish: (before: MapNode | undefined, after: MapNode) => MapNode,
): readonly ReturnedResource[] {
  if (outputs === inputs) return inputs;
  const roots = new Map<number | undefined, MapNode>(inputs.map(({ id, root }) => [id, root]));
  return outputs.map((resource) => {
    const before = roots.get(resource.id);
    return before === resource.root ? resource : withRoot(resource, finish(before, resource.root));
  });
}

function howToProvide({ image, exec }: Step): string {
  if (!image)
    return `the program "${exec}" is not allowed to run. The operator can list it in STEMMA_FUNCTION_PROGRAMS`;
  return (
    `nothing here can run the image ${image}: it is not built in (see \`stemma fn list\`). ` +
    'The operator can provide it as a program (STEMMA_FUNCTION_IMAGE_PROGRAMS), a container ' +
    '(STEMMA_FUNCTION_CONTAINER_ENGINE, STEMMA_FUNCTION_CONTAINER_IMAGES) or an HTTP service ' +
    '(STEMMA_FUNCTION_SERVICES, or STEMMA_FUNCTION_REGISTERED_SERVICES=on and then ' +
    '`stemma function register-service`)'
  );
}

/** A config is seen as earlier steps left it. A config file that they removed is seen as it was. */
function configResourceOf(
  { step, configFile }: PlannedStep,
  current: readonly PipelineResource[],
): Resource | undefined {
  return configAmong(step, current, ({ folder }) => folder) ?? configFile;
}

/** What a function printed is the reason for its failure only where it gave no other. */
function resultsOf({ results = [], failed, stderr }: FunctionOutput): readonly Finding[] {
  const printed = stderr?.trim();
  if (failed && !results.some(isError)) {
    const message = printed || 'the function reported a failure';
    return [...results, { severity: 'error', code: 'FUNCTION_FAILED', message }];
  }
  return printed ? [...results, { severity: 'info', message: printed }] : results;
}

/** Masks Secrets' values, since a function may quote anything that it was given or has made. */
function discreet(
  findings: readonly Finding[],
  { config }: Step,
  given: readonly ReturnedResource[],
  made: readonly ReturnedResource[] = [],
): readonly Finding[] {
  if (findings.length === 0) return findings;
  const mask = messageMask([config, ...[...given, ...made].map(({ root }) => root)]);
  return findings.map((finding) => ({ ...finding, message: mask(finding.message) }));
}

/** An error that names no place of its own is put where the step, or its config, is written. */
function findingOf(
  { code, message, place }: FunctionError,
  step: Step,
  configFile: string | undefined,
): Finding {
  const home =
    code === 'INVALID_FUNCTION_CONFIG' && configFile
      ? { file: configFile }
      : { file: step.file, line: step.line };
  const where = place.file || place.resource ? place : { ...place, ...home };
  return { severity: 'error', code, message, function: step.name, ...where };
}
