/** The functions that run in process. Each is loaded when a package first uses it. */
import type { FunctionRunner, KrmFunction } from '../pipeline/function.js';
import { catalogName } from '../pipeline/image.js';
import type { JsonObject } from '../yaml/json.js';

export interface BuiltInFunction {
  readonly summary: string;
  /** JSON Schema of the whole config resource; nothing for a function that takes none. */
  readonly configSchema?: JsonObject;
  readonly load: () => Promise<KrmFunction>;
}

const FUNCTIONS: Record<string, BuiltInFunction> = {
  'no-op': {
    summary: 'Changes nothing.',
    load: () => Promise.resolve(() => ({})),
  },
};

export const CATALOG: ReadonlyMap<string, BuiltInFunction> = new Map(Object.entries(FUNCTIONS));

const loaded = new Map<BuiltInFunction, KrmFunction>();

function loadOnCall(builtIn: BuiltInFunction): KrmFunction {
  return async (input) => {
    const run = await builtIn.load();
    loaded.set(builtIn, run);
    return run(input);
  };
}

export const builtInFunctions: FunctionRunner = {
  find({ image }) {
    const builtIn = image === undefined ? undefined : CATALOG.get(catalogName(image) ?? '');
    return builtIn && (loaded.get(builtIn) ?? loadOnCall(builtIn));
  },
};
