/** What a render will run, fixed before the first step: later edits to a Kptfile don't count. */
import { posix } from 'node:path';
import { refusal, type EngineError } from '../errors.js';
import { memoise } from '../memoise.js';
import { folderOf, joinPath, KPTFILE } from '../package/files.js';
import { decodeKptfile } from '../package/kptfile.js';
import { owningFolder, type Package } from '../package/package.js';
import { annotationOf, withRoot, type Resource } from '../package/resource.js';
import type { MapNode } from '../yaml/node.js';
import { withoutFileAnnotations } from './bookkeeping.js';
import type { PipelineResource } from './function.js';
import { missingField } from './resource-check.js';
import { stepOf, type Step } from './step.js';

export interface PlannedStep {
  readonly step: Step;
  /** The config file as it was when the render began. */
  readonly configFile: Resource | undefined;
}

export interface Pipeline {
  readonly folder: string;
  readonly steps: readonly PlannedStep[];
  readonly children: Pipeline[];
}

export interface RenderPlan {
  readonly top: Pipeline;
  readonly parentsFirst: boolean;
  readonly savesOnFailure: boolean;
}

/** A package's resources as a render takes them up. Each one's id is its place in the package. */
export interface RenderInput {
  readonly package: Package;
  readonly resources: readonly PipelineResource[];
  readonly byFile: ReadonlyMap<string, readonly PipelineResource[]>;
}

export function renderInputOf(pkg: Package): RenderInput {
  const byFile = new Map<string, PipelineResource[]>();
  const folders = new Set(pkg.folders);
  const resources = pkg.resources.map(({ file, root, frame }, id) => {
    let siblings = byFile.get(file);
    if (!siblings) byFile.set(file, (siblings = []));
    const folder = siblings[0]?.folder ?? owningFolder(folders, file);
    const resource = { file, root, frame, id, folder, index: siblings.length };
    siblings.push(resource);
    return resource;
  });
  return { package: pkg, resources, byFile };
}

/** Files that were saved with bookkeeping in them lose it to the first function. */
export function withoutSavedBookkeeping(resource: PipelineResource): PipelineResource {
  return withRoot(resource, withoutSaved(resource.root));
}

const withoutSaved = memoise((root: MapNode) => withoutFileAnnotations(root));

function kptfileIn(renderInput: RenderInput, folder: string): Resource {
  const file = joinPath(folder, KPTFILE);
  const [kptfile, extra] = renderInput.byFile.get(file) ?? [];
  if (kptfile && !extra) return kptfile;
  const message = renderInput.package.files.has(file)
    ? 'a Kptfile must hold exactly one resource'
    : 'the package has no Kptfile in its top folder';
  throw refusal('INVALID_PACKAGE', [{ severity: 'error', file, message }]);
}

export function planStep(renderInput: RenderInput, step: Step): PlannedStep {
  const { configPath, folder } = step;
  if (!configPath) return { step, configFile: undefined };
  const refuse = (fault: string): EngineError => {
    const message = `the configPath "${configPath}" ${fault}`;
    const { name, file, line } = step;
    const code = 'INVALID_FUNCTION_CONFIG';
    return refusal('INVALID_PACKAGE', [
      { severity: 'error', code, function: name, file, line, message },
    ]);
  };
  const path = posix.normalize(configPath);
  if (posix.isAbsolute(path)) throw refuse('must be relative to the package');
  if (path.split('/').includes('..')) throw refuse('leaves the package');
  const file = joinPath(folder, path);
  const [configFile, extra] = renderInput.byFile.get(file) ?? [];
  if (!configFile) {
    const exists = renderInput.package.files.has(file);
    throw refuse(exists ? 'holds no resource, or is hidden by .krmignore' : "doesn't exist");
  }
  if (configFile.folder !== folder) throw refuse('is inside a subpackage');
  if (extra) throw refuse('holds more than one document');
  const missing = missingField(configFile);
  if (missing) throw refuse(`holds a resource with no ${missing}`);
  return { step, configFile };
}

function pipelineOf(renderInput: RenderInput, folder: string): Pipeline {
  const kptfile = kptfileIn(renderInput, folder);
  const { mutators, validators } = decodeKptfile(kptfile);
  const steps = [
    ...mutators.map((entry) => stepOf(entry, 'mutator', folder, kptfile.file)),
    ...validators.map((entry) => stepOf(entry, 'validator', folder, kptfile.file)),
  ];
  return { folder, steps: steps.map((step) => planStep(renderInput, step)), children: [] };
}

function isOn(root: MapNode, annotation: string): boolean {
  return annotationOf(root, annotation)?.toLowerCase() === 'true';
}

/** Throws `INVALID_PACKAGE` for a Kptfile or a config file that can't be used. */
export function planRender(renderInput: RenderInput): RenderPlan {
  const { folders } = renderInput.package;
  const top = pipelineOf(renderInput, '');
  const pipelines = new Map([['', top]]);
  for (const folder of folders.filter(Boolean).sort()) {
    const pipeline = pipelineOf(renderInput, folder);
    let above = folderOf(folder);
    while (!pipelines.has(above)) above = folderOf(above);
    pipelines.get(above)?.children.push(pipeline);
    pipelines.set(folder, pipeline);
  }
  const { root } = kptfileIn(renderInput, '');
  return {
    top,
    parentsFirst: isOn(root, 'kpt.dev/bfs-rendering'),
    savesOnFailure: isOn(root, 'kpt.dev/save-on-render-failure'),
  };
}
