/** The functions that run in process. Each is loaded when a package first uses it. */
import { catalogName } from '../package/image.js';
import type { FunctionRunner, KrmFunction, StepEntry } from '../pipeline/function.js';
import type { JsonObject } from '../yaml/json.js';
import * as schemas from './config-schemas.js';
import { checkKnownFields } from './shared/known-fields.js';

export interface BuiltInFunction {
  readonly summary: string;
  /** This JSON Schema covers the whole config resource. A function with no config has none. */
  readonly configSchema?: JsonObject;
  /**
   * A function that has this only copies and compares words, but for those that it matches. So its
   * result for one site holds for another, with the other's words put in.
   */
  readonly heededWords?: RegExp;
  /** What it makes of a resource follows from that resource and the config alone. */
  readonly isLocal?: true;
  readonly load: () => Promise<KrmFunction>;
}

const NO_WORDS = /$^/;

const FUNCTIONS: Record<string, BuiltInFunction> = {
  'set-namespace': {
    summary: 'Moves resources, and references to them, into a namespace.',
    configSchema: schemas.SET_NAMESPACE,
    heededWords:
      /^(kube-|default$|svc$|system$)|namespace|service|secret|certificate|config-?map|claim|inject-ca/,
    load: async () => (await import('./namespace/set-namespace.js')).setNamespace,
  },
  'set-labels': {
    summary: 'Adds labels to resources, pod templates and selectors.',
    configSchema: schemas.SET_LABELS,
    isLocal: true,
    heededWords: NO_WORDS,
    load: async () => (await import('./set-labels.js')).setLabels,
  },
  'set-annotations': {
    summary: 'Adds annotations to resources and pod templates.',
    configSchema: schemas.SET_ANNOTATIONS,
    isLocal: true,
    heededWords: NO_WORDS,
    load: async () => (await import('./set-annotations.js')).setAnnotations,
  },
  'set-image': {
    summary: 'Changes the name, tag or digest of a container image.',
    configSchema: schemas.SET_IMAGE,
    isLocal: true,
    load: async () => (await import('./set-image.js')).setImage,
  },
  'apply-setters': {
    summary: 'Fills in the fields that carry a kpt-set comment.',
    configSchema: schemas.SETTERS,
    load: async () => (await import('./setters/apply.js')).applySetters,
  },
  'create-setters': {
    summary: 'Puts kpt-set comments on the fields that hold the given values.',
    configSchema: schemas.SETTERS,
    load: async () => (await import('./setters/create.js')).createSetters,
  },
  'list-setters': {
    summary: 'Reports each setter with its value, type and number of uses.',
    load: async () => (await import('./setters/list.js')).listSetters,
  },
  'search-replace': {
    summary: 'Finds fields by value or path, and sets their value or comment.',
    configSchema: schemas.SEARCH_REPLACE,
    load: async () => (await import('./search-replace.js')).searchReplace,
  },
  'apply-replacements': {
    summary: 'Copies a field of one resource into fields of others.',
    configSchema: schemas.APPLY_REPLACEMENTS,
    load: async () => (await import('./replacements/apply.js')).applyReplacements,
  },
  'ensure-name-substring': {
    summary: 'Gives names a prefix or suffix, and updates references to them.',
    configSchema: schemas.ENSURE_NAME_SUBSTRING,
    load: async () => (await import('./names/ensure-substring.js')).ensureNameSubstring,
  },
  'apply-overlay': {
    summary: 'Sets names, namespaces, labels and images as a kustomize overlay does.',
    configSchema: schemas.APPLY_OVERLAY,
    load: async () => (await import('./overlay/apply.js')).applyOverlay,
  },
  'upsert-resource': {
    summary: 'Adds the resource that is its config, or replaces its namesake.',
    configSchema: schemas.ANY_RESOURCE,
    load: async () => (await import('./upsert-resource.js')).upsertResource,
  },
  'remove-local-config-resources': {
    summary: 'Removes the resources that are marked as local config.',
    load: async () =>
      (await import('./remove-local-config-resources.js')).removeLocalConfigResources,
  },
  format: {
    summary: 'Puts keys in a standard order, and quotes scalars as their schema wants.',
    load: async () => (await import('./format.js')).format,
  },
  kubeval: {
    summary: 'Checks resources against their schemas, and fails a kind that has none.',
    configSchema: schemas.SCHEMA_CHECK,
    load: async () => (await import('./kubeconform.js')).kubeval,
  },
  kubeconform: {
    summary: 'Checks resources against their schemas.',
    configSchema: schemas.SCHEMA_CHECK,
    load: async () => (await import('./kubeconform.js')).kubeconform,
  },
  cel: {
    summary: 'Checks resources against rules written in CEL.',
    configSchema: schemas.CEL,
    load: async () => (await import('./cel/cel.js')).cel,
  },
  javascript: {
    summary: 'Runs a JavaScript script on the resources, in a sandbox.',
    configSchema: schemas.JAVASCRIPT,
    load: async () => (await import('./javascript/javascript.js')).javascript,
  },
  starlark: {
    summary: 'Runs a Starlark script over the resources.',
    configSchema: schemas.STARLARK,
    load: async () => (await import('./starlark/starlark.js')).starlark,
  },
  'no-op': {
    summary: 'Changes nothing.',
    isLocal: true,
    heededWords: NO_WORDS,
    load: () => Promise.resolve(() => ({})),
  },
};

export const CATALOG: ReadonlyMap<string, BuiltInFunction> = new Map(Object.entries(FUNCTIONS));

const loaded = new Map<BuiltInFunction, KrmFunction>();

function withCheckedConfig(run: KrmFunction, schema: JsonObject | undefined): KrmFunction {
  return (input) => {
    if (schema) checkKnownFields(input, schema);
    return run(input);
  };
}

function loadOnCall(builtIn: BuiltInFunction): KrmFunction {
  return async (input) => {
    const run = withCheckedConfig(await builtIn.load(), builtIn.configSchema);
    loaded.set(builtIn, run);
    return run(input);
  };
}

export function builtInFor({ image }: Pick<StepEntry, 'image'>): BuiltInFunction | undefined {
  return image === undefined ? undefined : CATALOG.get(catalogName(image) ?? '');
}

export const builtInFunctions: FunctionRunner = {
  find(step) {
    const builtIn = builtInFor(step);
    return builtIn && (loaded.get(builtIn) ?? loadOnCall(builtIn));
  },
};
