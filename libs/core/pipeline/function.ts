/** The one shape of a function, whether it is built in, a script or an outside program. */
import type { Finding, FindingPlace, Severity } from '../findings.js';
import type { PipelineEntry } from '../package/kptfile.js';
import { describeResource, type Resource } from '../package/resource.js';
import type { SchemaRegistry } from '../schema/registry.js';
import type { Frame } from '../yaml/document.js';
import type { MapNode } from '../yaml/node.js';

/** A resource as a function returns it. It holds none of the bookkeeping annotations. */
export interface ReturnedResource extends Resource {
  /** This is the id of the input that the resource stands for. A new resource has none. */
  readonly id: number | undefined;
  /** The folder of the package that owns it: `''` for the top one. */
  readonly folder: string;
  /** This is the resource's position in its file. Without one, it goes last. */
  readonly index: number | undefined;
}

/** A resource on its way through a render. Its id stays through edits, renames and moves. */
export interface PipelineResource extends ReturnedResource {
  readonly id: number;
}

export type StepRole = 'mutator' | 'validator';

/** A pipeline entry, with where it stands in its package. */
export interface StepEntry extends PipelineEntry {
  /** The entry's name, else the short name of its image or program. */
  readonly name: string;
  readonly role: StepRole;
  /** The package that it runs on, and that its `configPath` is relative to. */
  readonly folder: string;
  /** The entry's `tag` (which may be a range), else the image's own. */
  readonly version: string | undefined;
  /** This Kptfile lists the step. A step that the caller added has none. */
  readonly file: string | undefined;
}

export interface FunctionInput {
  /** The function gets only the resources that the step selects. */
  readonly resources: readonly PipelineResource[];
  /** The whole config resource; inline config comes as a ConfigMap named `function-input`. */
  readonly config: MapNode | undefined;
  /** A config that is one of the package's resources has a frame, which tells its lines. */
  readonly configFrame?: Frame;
  readonly step: StepEntry;
  readonly schemas: SchemaRegistry;
  /** The resources of the revision that the package was made from, where that is known. */
  readonly upstream?: readonly Resource[];
  /** Under a hard policy, this tells which resources the function may still leave as they are. */
  readonly mayExempt?: (resource: Resource) => boolean;
}

export interface FunctionOutput {
  /** Without resources, nothing changes. An unchanged one should be the very object that came in. */
  readonly resources?: readonly ReturnedResource[];
  /** The renderer fills in `function`. A result of severity `error` doesn't fail the step. */
  readonly results?: readonly Finding[];
  readonly failed?: boolean;
  /** An alias keeps its value when the function changes the anchor's, as it does in kustomize. */
  readonly detachesAliases?: boolean;
  /** What the function printed for people to read. */
  readonly stderr?: string;
}

export type KrmFunction = (input: FunctionInput) => FunctionOutput | Promise<FunctionOutput>;

export interface FunctionRunner {
  /** The function for a step's `image` or `exec`, if this runner can run it. */
  find(step: StepEntry): KrmFunction | undefined;
}

export type FunctionErrorCode =
  | 'FUNCTION_FAILED'
  | 'FUNCTION_UNAVAILABLE'
  | 'FUNCTION_LIMIT_EXCEEDED'
  | 'INVALID_FUNCTION_CONFIG'
  | 'INVALID_FUNCTION_OUTPUT'
  | 'INVALID_RESOURCE';

/** Fails the step with this message. Any other exception is a fault of ours, and ends the call. */
export class FunctionError extends Error {
  constructor(
    readonly code: FunctionErrorCode,
    message: string,
    readonly place: FindingPlace = {},
  ) {
    super(message);
    this.name = 'FunctionError';
  }
}

/** Asks each runner in turn. */
export function firstOf(...runners: readonly FunctionRunner[]): FunctionRunner {
  return {
    find(step) {
      for (const runner of runners) {
        const found = runner.find(step);
        if (found) return found;
      }
      return undefined;
    },
  };
}

export function placeOf(resource: Resource, path?: string): FindingPlace {
  const place = { file: resource.file, resource: describeResource(resource.root) || undefined };
  return path === undefined ? place : { ...place, path };
}

export function resultAbout(
  resource: Resource,
  severity: Severity,
  message: string,
  path?: string,
): Finding {
  return { severity, message, ...placeOf(resource, path) };
}
