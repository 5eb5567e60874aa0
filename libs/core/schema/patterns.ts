import { createRequire } from 'node:module';
import type * as Re2 from 're2js';

let library: typeof Re2 | undefined;

/**
 * A schema's `pattern`, or the reason why it isn't one. Only CRDs have patterns and validation is
 * synchronous, so the library is required on first use, not imported at start-up.
 */
export function compilePattern(pattern: string): Re2.RE2JS | string {
  library ??= createRequire(import.meta.url)('re2js') as typeof Re2;
  try {
    return library.RE2JS.compile(pattern);
  } catch (error) {
    if (error instanceof library.RE2JSException) return error.message;
    throw error;
  }
}
