import type { JsonObject } from '../yaml/json.js';
import { CATALOG } from './built-in.js';

/** Something that a step can name. */
export interface ListedFunction {
  readonly name: string;
  readonly field: 'image' | 'exec';
  readonly runtime: 'built-in' | 'program' | 'service' | 'container';
  readonly summary: string | null;
  readonly configSchema?: JsonObject;
}

export function listBuiltIns(): ListedFunction[] {
  return [...CATALOG].map(([name, { summary, configSchema }]) => ({
    name,
    field: 'image',
    runtime: 'built-in',
    summary,
    configSchema,
  }));
}
