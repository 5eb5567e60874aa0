import { builtInFunctions } from '#core/functions/built-in.js';
import type { FunctionRunner } from '#core/pipeline/function.js';

/** What can run on this machine. */
export function availableFunctions(): Promise<FunctionRunner> {
  return Promise.resolve(builtInFunctions);
}
